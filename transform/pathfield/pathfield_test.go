package pathfield

import (
	"strings"
	"testing"

	"stageload/stage/specs"
)

func TestValues(t *testing.T) {
	for _, c := range []struct{ pattern, field, url, want string }{
		{`(?P<host>web\d+)/`, "host", "/logs/web12/access.log", `"web12"`},
		{`(?P<host>web\d+)/`, "path_host", "/web1/logs/web1/access.log", `"web1"`},
		{`(?P<host>web\d+)/`, "host", "/web1/logs/web2/access.log", `both "web1" and "web2"`},
		{`/(?P<host>web\d+)/`, "host", "/web1/web2/access.log", `both "web1" and "web2"`},
		{`(?P<host>web\d+)/[^/]*$`, "host", "/web1/web2/access.log", `"web2"`},
		{`(?P<host>web\d+)/`, "host", "/logs/access.log", "does not match"},
		{`/(?P<site>[a-z]+\.)?access`, "site", "/access.log", "NULL"},
		{`(?P<dt>\d{4})/`, "dt", "/dt=x/2025/a", `"2025"`},
		{"", "file_name", "s3://bucket/a/b.csv.gz", `"b.csv.gz"`},
		{"", "at", "hdfs://c/t/at=2025-03-04 10%3A00%2f+50%/a", `"2025-03-04 10:00/+50%"`},
		{"", "event_date", "/Event%20Date=a=%C3%A9/a", `"a=é"`},
		{"", "dt", "/dt=/a", `""`},
		{"", "path_dt", "/dt=__HIVE_DEFAULT_PARTITION__/a", "NULL"},
		{"", "dt", "/dt=1/dt=2/a", `both "1" and "2"`},
		{"", "dt", "/day=1/dt=1", "no folder dt=VALUE"},
		{"", "dt", "/dt=%FF/a", "not UTF-8"},
		{`web\d`, "host", "/web1/a", "no named group"},
	} {
		values, err := NewReader(specs.PathFields{Pattern: c.pattern, Used: []string{c.field}}).Values(c.url)
		if err != nil && (!strings.Contains(err.Error(), c.want) || c.want[0] == '"') || err == nil && quote(values[0]) != c.want {
			t.Errorf("%s of %s under %s: got %v, %v; want %s", c.field, c.url, c.pattern, values, err, c.want)
		}
	}
}

func FuzzValues(f *testing.F) {
	f.Add(`/(?P<a>web\d+)/`, "/web1/web2/b=%41/c")
	f.Fuzz(func(t *testing.T, pattern, url string) {
		values, err := NewReader(specs.PathFields{Pattern: pattern, Used: []string{"a", "b", FileName}}).Values(url)
		if err == nil && len(values) != 3 {
			t.Errorf("got %v", values)
		}
	})
}
