package setup_test

import (
	"testing"

	gocmp "github.com/google/go-cmp/cmp"

	"stageload/stage"
	"stageload/stage/specs"
	tt "stageload/transform/transformtest"
)

func TestTheUsersColumns(t *testing.T) {
	site := tt.NewSite(t)
	site.Job.Settings.Columns = []specs.Column{
		tt.Column(t, "TS", "", specs.Source{}),
		tt.Column(t, "path", "VARCHAR(4)", specs.Source{Field: "url", Cut: true}),
		tt.Column(t, "verb", "VARBINARY(8)", specs.Source{Field: "method"}),
		tt.Column(t, "bytes", "TINYINT", specs.Source{Nulls: []string{"2"}}),
		tt.Column(t, "referer", "", specs.Source{Default: new("direct")}),
		tt.Column(t, "site", "INT", specs.Source{Constant: new("7")}),
	}
	site.Write(t, "a", tt.Line(1, "/a")+tt.Line(2, "/abcdef")+tt.Line(300, "/b"))
	result := site.MustRun(t)
	want := []tt.Row{
		{"id": "1000000001", "TS": "2024-03-05 10:00:01", "path": "/a", "verb": "474554", "bytes": "1", "referer": "direct", "site": "7"},
		{"id": "1000000002", "TS": "2024-03-05 10:00:02", "path": "/abc", "verb": "474554", "referer": "direct", "site": "7"},
	}
	if diff := gocmp.Diff(want, site.Rows(t)); diff != "" || result.Altered != 1 || result.Rejects != 1 {
		t.Errorf("%+v\n%s", result, diff)
	}
}

func TestOnlyNullableColumnsMayBeAppended(t *testing.T) {
	site := tt.NewSite(t)
	url, status := tt.Column(t, "url", "", specs.Source{}), tt.Column(t, "status", "", specs.Source{})
	site.Job.Settings.Columns = []specs.Column{url}
	site.Write(t, "a", tt.Lines("a", 1, 1))
	site.MustRun(t)

	required := status
	required.NotNull = true
	for want, columns := range map[string][]specs.Column{
		"as column 2":      {tt.Column(t, "url", "TEXT", specs.Source{})},
		"no column":        {url, required},
		`the source "url"`: {tt.Column(t, "url", "", specs.Source{Field: "referer"})},
	} {
		site.Job.Settings.Columns = columns
		_, err := site.Run(t)
		tt.WantError(t, err, stage.ErrRefused, want)
	}

	site.Job.Settings.Columns = []specs.Column{status, url} // a new one goes last, wherever it stands
	site.MustRun(t)
	site.Job.Settings.Columns = nil // the stage remembers
	site.Write(t, "b", tt.Lines("b", 1, 1))
	site.MustRun(t)
	tt.WantColumn(t, site, "status", "", "200")
}
