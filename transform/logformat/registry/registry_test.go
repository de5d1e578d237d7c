package registry_test

import (
	"bytes"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"stageload/scripts/loggen"
	"stageload/stage/specs"
	"stageload/transform/logformat"
	"stageload/transform/logformat/accesslog"
	"stageload/transform/logformat/formattest"
	"stageload/transform/logformat/registry"
)

func generated(format string, lines int) []byte {
	var text []byte
	for g := loggen.New(loggen.Wide, 1).In(format); lines > 0; lines-- {
		text = g.AppendLine(text)
	}
	return text
}

// generatedLogs returns a way to read each log that loggen writes, with lines of the same requests.
func generatedLogs(lines int) (readings []specs.InputFormat, logs [][]byte) {
	for _, name := range loggen.Formats() {
		if !registry.NamesItsFields(name) {
			readings, logs = append(readings, specs.InputFormat{Format: name}), append(logs, generated(name, lines))
		}
	}
	template := specs.InputFormat{Format: specs.FormatTemplate, LogFormat: loggen.NginxLogFormat}
	return append(readings, template), append(logs, generated("combined", lines))
}

func TestLogFormatsAgreeAndDoNotAllocate(t *testing.T) {
	var want []string
	readings, logs := generatedLogs(300)
	for i, reading := range readings {
		format, err := registry.New(reading)
		if err != nil {
			t.Fatal(err)
		}
		reader := format.NewReader()
		each := func(use func(logformat.Record)) {
			for line := range bytes.Lines(logs[i]) {
				if record, err := reader.Parse(line); err == nil {
					use(record)
				} else if !errors.Is(err, logformat.ErrSkipped) {
					t.Fatalf("%s: %s: %v", reading.Format, line, err)
				}
			}
		}
		var got []string
		each(func(r logformat.Record) {
			url := bytes.TrimPrefix(r[accesslog.ColURL], []byte("https://www.example.com:443"))
			got = append(got, string(slices.Concat(r[accesslog.ColTS][:len(time.DateTime)], r[accesslog.ColClient], r[accesslog.ColMethod], url, r[accesslog.ColStatus])))
		})
		if want == nil {
			want = got
		}
		if diff := cmp.Diff(want, got); diff != "" || len(got) != 300 {
			t.Errorf("%s has other requests than %s: %.400s", reading.Format, readings[0].Format, diff)
		}
		if allocations := testing.AllocsPerRun(3, func() { each(func(logformat.Record) {}) }); allocations > 0 {
			t.Errorf("%s allocates %v times in 300 lines", reading.Format, allocations)
		}
	}
}

func TestDataRowsAllocateNothing(t *testing.T) {
	for name, lines := range map[string][2]string{
		"csv":   {"Title\n\na,b\n", "\"x\"\"\ny\",a\n"},
		"json":  {`{"a":{"b":"x"},"c":[]}` + "\n", `{"a":{"b":"\u00e9\n","z":1},"c":["\x22"],"d\t":{}}` + "\n"},
		"mysql": {"1\t2\n", "a\\\nb\t\\N\n"},
	} {
		format, err := formattest.InferData(specs.InputFormat{Format: name}, lines[0]+lines[1])
		if err != nil {
			t.Fatal(err)
		}
		r, row := format.NewReader(), []byte(lines[1])
		for line := range bytes.Lines([]byte(lines[0])) {
			_, err = r.Parse(line)
		}
		allocations := testing.AllocsPerRun(10, func() {
			record, _ := r.Next(row)
			_, err = r.Parse(record)
			err = r.Review(record, err)
		})
		if allocations > 0 || err != nil {
			t.Errorf("%s: %v allocations, and %v", name, allocations, err)
		}
	}
}

// The chunks of a stage of format 1 can be repaired only if its lines give what they gave then.
func TestTheFirstRevisionKeepsItsMeaning(t *testing.T) {
	const request = ` "GET / HTTP/1.1" 200 5`
	for format, cases := range map[string][]formattest.LogCase{
		"combined": {
			{Lines: "::1 - - " + formattest.Time + request + ` - "a"`, Want: `user_agent=NULL | extra=- "a"`},
			{Lines: "::1 - - " + formattest.Time + ` "h"` + request, Want: `vhost=NULL | url=h" "GET / HTTP/1.1`},
			{Lines: "::1 - " + formattest.Time + request, Want: "the client, identity and user are not all there before the time"},
		},
		"s3":  {{Lines: formattest.S3Start + `"GET / HTTP/1.1" 200 - 1 2 3 4 "-" "a"`, Want: "the referer, user agent and version are not all there; the line may be cut off"}},
		"w3c": {{Lines: "#Fields: date time cs-uri cs-uri-query\n2024-03-05 10:00:00 /p a=1", Want: "url=/p | extra=cs-uri-query=a=1"}},
		"csv": {{Lines: "a,b\n\"\",\"\"", Want: logformat.ErrSkipped.Error()}},
	} {
		for _, c := range cases {
			c.Check(t, specs.InputFormat{Format: format, Fields: []string{"a", "b"}})
		}
	}
}
