package loaddata_test

import (
	"testing"

	"stageload/stage/specs"
	"stageload/transform/setup"
	tt "stageload/transform/transformtest"
)

func TestRowWithTheFieldsNames(t *testing.T) {
	for lines, want := range [][]string{{"B", "y"}, {"y"}} {
		site := tt.NewSiteWith(t, setup.Settings{Format: "mysql", Fields: []string{"a", "b"}})
		site.Write(t, "rows", "a\tB\nx\ty\n")
		tt.WantStop(t, site, "--ignore-lines 1")
		site.Job.Settings.Dialect = specs.Dialect{IgnoreLines: &lines}
		site.MustRun(t)
		tt.WantColumn(t, site, "b", want...)
	}
}

func TestSampleWithCRLF(t *testing.T) {
	site := tt.NewSiteWith(t, setup.Settings{Format: "mysql"})
	site.Write(t, "rows", "1\tx\r\n2\t\\N\r\n")
	tt.WantStop(t, site, `--lines-terminated-by '\r\n'`)
	site.Job.Settings.Dialect.LinesTerminatedBy = new("\r\n")
	site.MustRun(t)
	tt.WantColumn(t, site, "c2", "x", "")
}
