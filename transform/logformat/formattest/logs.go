// Package formattest holds the checks that the tests of all formats share.
package formattest

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"stageload/stage/specs"
	"stageload/transform/logformat"
	"stageload/transform/logformat/registry"
	"stageload/transform/logformat/w3c"
)

// Pieces of lines.
const (
	Time         = "[05/Mar/2024:10:00:00 +0000]"
	Tail         = ` "GET / HTTP/1.1" 200 5 "-" "t/1"`
	CombinedLine = "192.0.2.1 - - " + Time + Tail
	S3Start      = "0a1b bucket " + Time + " 192.0.2.1 me REQ1 REST.GET.OBJECT a%20b "
	IISLine      = "2024-03-05 10:00:00 10.0.0.1 GET /p a=1 443 - 192.0.2.1 a+b - 200 1 2 30"
)

// MustFormat returns the latest revision of a format.
func MustFormat(t *testing.T, name, zone string) logformat.Format {
	t.Helper()
	format, err := registry.New(specs.InputFormat{Format: name, Timezone: zone, Revision: specs.LatestRevision})
	if err != nil {
		t.Fatal(err)
	}
	return format
}

// LogCase is some lines, and what the last gives: "column=value" for some columns, with bars
// between, or else the start of an error.
type LogCase struct{ Lines, Want string }

// Check reads the lines, and compares the last with what is wanted.
func (c LogCase) Check(t *testing.T, r specs.InputFormat) {
	t.Helper()
	format, err := registry.New(r)
	var record logformat.Record
	if err == nil {
		reader := format.NewReader()
		for line := range strings.Lines(c.Lines) {
			record, err = reader.Parse([]byte(line))
		}
	}
	if err != nil {
		if !strings.HasPrefix(err.Error(), c.Want) {
			t.Errorf("%s\n got %v\nwant %s", c.Lines, err, c.Want)
		}
		return
	}
	for pair := range strings.SplitSeq(c.Want, " | ") {
		name, want, _ := strings.Cut(pair, "=")
		got := "absent"
		if i := logformat.IndexOfColumn(format.Columns, name); i >= 0 {
			got = string(record[i])
			if record[i] == nil {
				got = "NULL"
			}
		}
		if got != want {
			t.Errorf("%s\n got %s=%s, want %s", c.Lines, name, got, want)
		}
	}
}

// CheckLogs checks the cases of each format, for a server in Berlin.
func CheckLogs(t *testing.T, byFormat map[string][]LogCase) {
	for name, cases := range byFormat {
		t.Run(name, func(t *testing.T) {
			for _, c := range cases {
				c.Check(t, specs.InputFormat{Format: name, Timezone: "Europe/Berlin", Revision: specs.LatestRevision})
			}
		})
	}
}

// CheckAnyLine checks what holds for every format: a line is left alone, and its result does
// not depend on the line before.
func CheckAnyLine(t *testing.T, format logformat.Format, line []byte) {
	original := bytes.Clone(line)
	fresh, freshErr := format.NewParser().Parse(line)
	used := format.NewParser()
	_, _ = used.Parse([]byte(`v 192.0.2.1, ::1 i u [2024-03-05T10:00:00+05:30] "GET /\t HTTP/1.1" 200 5 "r" "a" x`))
	again, againErr := used.Parse(line)
	if !bytes.Equal(line, original) || (freshErr == nil) != (againErr == nil) || !cmp.Equal(fresh, again) {
		t.Fatalf("%q gave %q (%v), and after another line %q (%v)", original, fresh, freshErr, again, againErr)
	}
	if freshErr != nil {
		return
	}
	if len(fresh) != len(format.Columns) {
		t.Fatalf("%q gave %q", line, fresh)
	}
	if ts := logformat.IndexOfColumn(format.Columns, "ts"); ts >= 0 {
		if _, err := time.Parse(time.DateTime, string(fresh[ts])); err != nil {
			t.Fatalf("%q gave the time %q", line, fresh[ts])
		}
	}
}

// CheckAnyLog runs CheckAnyLine on a format, from any state.
func CheckAnyLog(f *testing.F, name string, seeds []LogCase) {
	for _, c := range seeds {
		header, line, found := strings.Cut(c.Lines, "\n")
		if !found {
			header, line = "", header
		}
		f.Add(strings.TrimPrefix(header, w3c.FieldsDirective+" "), []byte(line))
	}
	f.Fuzz(func(t *testing.T, state string, line []byte) {
		format := MustFormat(t, name, "UTC")
		newParser := format.NewParser
		format.NewParser = func() logformat.Parser {
			parser := newParser()
			if stateful, ok := parser.(logformat.Stateful); ok {
				stateful.SetState(state)
			}
			return parser
		}
		CheckAnyLine(t, format, line)
	})
}
