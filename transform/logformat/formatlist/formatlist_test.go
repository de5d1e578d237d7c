package formatlist_test

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	"stageload/shards"
	"stageload/stage/specs"
	"stageload/transform/logformat"
	"stageload/transform/logformat/custom"
	"stageload/transform/logformat/formattest"
	"stageload/transform/logformat/registry"
)

const combined = custom.CombinedTemplate

// logged writes a line as nginx would.
var logged = strings.NewReplacer("$remote_addr", "192.0.2.1", "$remote_user", "-", "$time_local", "05/Mar/2024:10:00:00 +0000",
	"$time_iso8601", "2024-03-05T10:00:00+00:00", "$msec", "1709632800.250", "$request_time", "0.012", "$request_length", "321",
	"$request", "GET /a HTTP/1.1", "$status", "200", "$body_bytes_sent", "5", "$http_referer", "-", "$http_user_agent", "Mozilla/5.0 (X11; a)",
	"$host", "example.com", "$scheme", "https", "$http_x_forwarded_for", "10.0.0.1, 10.0.0.2", "$upstream_addr", "10.0.0.3:80, 10.0.0.4:80").Replace

func edited(from, to string) string { return strings.Replace(combined, from, to, 1) }

// edits append, insert, remove and change fields.
var edits = []string{
	combined,
	combined + ` $request_time`,
	combined + ` $host`,
	combined + ` $host $scheme`,
	combined + ` $host $request_time`,
	combined + ` "$http_x_forwarded_for"`,
	combined + ` $upstream_addr rt=$request_time`,
	combined + `,"$host"`,
	`$host ` + combined,
	edited(`$remote_user`, `$remote_user $host`),
	edited(`$status`, `$status $request_length`),
	edited(`"$request"`, `"$host" "$request"`),
	edited(`$body_bytes_sent`, `$body_bytes_sent $request_time`),
	edited(` "$http_referer" "$http_user_agent"`, ``),
	edited(` "$http_referer" "$http_user_agent"`, ` "$host"`),
	edited(` "$http_referer"`, ``),
	edited(`"$http_referer"`, `"$host" "$http_referer"`),
	edited(` $body_bytes_sent`, ``),
	edited(`$time_local`, `$time_iso8601`),
	edited(`[$time_local]`, `$msec`),
	`{"t":"$time_iso8601","r":"$request","s":$status}`,
}

func listOf(templates ...string) specs.InputFormat {
	r := specs.InputFormat{Format: specs.FormatTemplate, LogFormat: templates[0], FurtherLogFormats: templates[1:], Revision: specs.LatestRevision}
	if templates[0] == "combined" {
		r.Format, r.LogFormat = "combined", ""
	}
	return r
}

func mustNew(t testing.TB, templates ...string) logformat.Format {
	t.Helper()
	format, err := registry.New(listOf(templates...))
	if err != nil {
		t.Fatal(err)
	}
	return format
}

// valuesOf returns the values that are not NULL.
func valuesOf(format logformat.Format, line string) (map[string]string, error) {
	record, err := format.NewParser().Parse([]byte(line))
	values := map[string]string{}
	for i, value := range record {
		if value != nil {
			values[format.Columns[i].Name] = string(value)
		}
	}
	return values, err
}

func TestEachLineIsReadByTheFormatThatWroteIt(t *testing.T) {
	lists := [][]string{{"combined", edits[1], edits[4], edits[8]}, {edits[4], edits[2], combined}, {edits[1], edits[4], edits[10], combined}}
	for _, edit := range edits[1:] {
		lists = append(lists, []string{combined, edit}, []string{edit, combined}, []string{"combined", edit})
	}
	for _, list := range lists {
		format := mustNew(t, list...)
		if _, err := registry.AddLogFormats(listOf(list[0]), list[1:]); err != nil {
			t.Error(err)
		}
		for _, template := range list {
			if template == "combined" {
				template = combined
			}
			want, _ := valuesOf(mustNew(t, template), logged(template))
			if got, err := valuesOf(format, logged(template)); err != nil || len(want) < 4 || !maps.Equal(got, want) {
				t.Errorf("%s\nin a list of %d from %s\n got %v, %v\nwant %v", logged(template), len(list), list[0], got, err, want)
			}
		}
	}
}

func TestLinesThatNoOneFormatSuits(t *testing.T) {
	const start = `[$time_local] $status `
	for _, c := range []struct {
		list []string
		formattest.LogCase
	}{
		{[]string{start + `$http_user_agent`, start + `$host $http_user_agent`}, formattest.LogCase{Lines: formattest.Time + " 200 a b", Want: "user_agent=a b | host=NULL"}},
		{edits, formattest.LogCase{Lines: "garbage", Want: "none of the 21 formats reads the line"}},
		{edits[2:3], formattest.LogCase{Lines: logged(edits[3]), Want: "host=example.com | extra=https"}},
		{[]string{start + `$server_protocol`}, formattest.LogCase{Lines: formattest.Time + " 200 HTTP/1.1 0.1", Want: "protocol=HTTP/1.1 | extra=0.1"}},
		{[]string{start + `$https`}, formattest.LogCase{Lines: formattest.Time + " 200 on 0.1", Want: "https=on | extra=0.1"}},
		{[]string{start + `$upstream_addr`}, formattest.LogCase{Lines: logged(start + `$upstream_addr $host`), Want: "upstream_addr=10.0.0.3:80, 10.0.0.4:80 | extra=example.com"}},
		{edits[:2], formattest.LogCase{Lines: logged(combined + " $request_time a b"), Want: "request_time=NULL | extra=0.012 a b"}},
		{[]string{"combined", edits[1]}, formattest.LogCase{Lines: "example.com " + logged(combined), Want: "vhost=example.com | request_time=NULL"}},
	} {
		c.Check(t, listOf(c.list...))
	}
}

func TestAFurtherFormatMakesNoRowOfWhatTheFirstLeavesOut(t *testing.T) {
	const caddyError = `{"ts":1709632800.25,"logger":"http.log.error","request":{"uri":"/a"},"status":502}`
	for name, c := range map[string]struct {
		line string
		want []string
	}{
		"caddy":    {line: caddyError},
		"combined": {line: "nginx: " + logged(combined), want: []string{"reject"}},
	} {
		for _, further := range [][]string{nil, {edits[1]}} {
			format, err := registry.New(specs.InputFormat{Format: name, FurtherLogFormats: further, Revision: specs.LatestRevision})
			if err != nil {
				t.Fatal(err)
			}
			if got, err := formattest.ReadData(format, c.line+"\n"); err != nil || !slices.Equal(got, c.want) {
				t.Errorf("%s with %q gives %q and %v, want %q", name, further, got, err, c.want)
			}
		}
	}
}

func TestColumnsHoldEveryFormatsValues(t *testing.T) {
	ts := func(templates ...string) shards.Column {
		columns := mustNew(t, templates...).Columns
		return columns[logformat.IndexOfColumn(columns, "ts")]
	}
	if got := ts(combined, `$msec $status`); got.Type != shards.DateTimeOf(3) || !got.NotNull {
		t.Errorf("beside $msec, ts is %s", got.Definition())
	}
	if got := ts(`$status`, combined); got.NotNull {
		t.Errorf("beside a format with no time, ts is %s", got.Definition())
	}
}

func TestFormatsThatLookAlikeAreRefused(t *testing.T) {
	swapped := edited(`"$http_referer" "$http_user_agent"`, `"$http_user_agent" "$http_referer"`)
	for _, pair := range [][2]string{
		{edits[2], edits[1]}, {edits[2], combined + ` h=$host`}, {`$status $http_user_agent`, `$status $host $http_user_agent`},
	} {
		if _, err := registry.AddLogFormats(listOf(pair[0]), pair[1:]); !errors.Is(err, registry.ErrLookAlike) {
			t.Errorf("%q: got %v", pair, err)
		}
	}
	const ingress = combined + ` $request_length $request_time [$proxy_upstream_name] [$proxy_alternative_upstream_name] ` +
		`$upstream_addr $upstream_response_length $upstream_response_time $upstream_status $req_id`
	if _, err := registry.AddLogFormats(specs.InputFormat{Format: "ingress-nginx"}, []string{ingress, ingress + " $host"}); err != nil {
		t.Error(err)
	}
	for _, first := range []string{"combined", combined} {
		if _, err := registry.AddLogFormats(listOf(first), []string{swapped}); !errors.Is(err, registry.ErrLookAlike) {
			t.Errorf("%s: got %v", first, err)
		}
		if r, err := registry.AddLogFormats(listOf(first), []string{"log_format main '" + combined + "';"}); err != nil || len(r.FurtherLogFormats) > 0 {
			t.Errorf("%s: another spelling gave %q, %v", first, r.FurtherLogFormats, err)
		}
	}
}

func TestListAllocatesNothing(t *testing.T) {
	parser := mustNew(t, "combined", edits[1], edits[10]).NewParser()
	for _, template := range []string{combined, edits[1], edits[10]} {
		line := []byte(logged(template))
		if n := testing.AllocsPerRun(10, func() { _, _ = parser.Parse(line) }); n > 0 {
			t.Errorf("%s takes %v allocations", line, n)
		}
	}
}

// FuzzList checks that a list gives a line what one of its formats does.
func FuzzList(f *testing.F) {
	for _, edit := range edits {
		f.Add(combined, edit, logged(edit))
	}
	f.Fuzz(func(t *testing.T, a, b, line string) {
		list, err := registry.New(listOf(a, b))
		if err != nil || a == "combined" || b == "combined" {
			return
		}
		got, err := valuesOf(list, line)
		byA, errA := valuesOf(mustNew(t, a), line)
		byB, errB := valuesOf(mustNew(t, b), line)
		if err == nil && (errA != nil || !maps.Equal(got, byA)) && (errB != nil || !maps.Equal(got, byB)) {
			t.Fatalf("got %q; alone they give %q and %q", got, byA, byB)
		}
		if err != nil && (errA == nil || errB == nil) {
			t.Fatalf("got %v; alone they give %v and %v", err, errA, errB)
		}
	})
}
