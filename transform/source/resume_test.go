package source_test

import (
	"os"
	"strings"
	"testing"

	"stageload/stage/specs"
	"stageload/transform/setup"
	tt "stageload/transform/transformtest"
)

func TestALogGoesOnWithItsTrueLineNumbers(t *testing.T) {
	site := tt.NewSite(t)
	live := site.Write(t, "access.log", tt.Lines("a", 1, 2))
	tt.WantRun(t, site, 2, 0)
	site.Write(t, "access.log", tt.Lines("a", 1, 2)+"junk\n")
	tt.WantRun(t, site, 0, 1)

	site.Write(t, "access.log.1.gz", tt.Gzipped(tt.Lines("a", 1, 2)+"junk\n"+tt.Lines("a", 4, 4)))
	site.Write(t, "access.log", strings.Repeat("\x00", 100_000)+tt.Lines("b", 1, 1))
	tt.WantRun(t, site, 2, 0)
	tt.Check(t, os.Rename(live, live+".1"))
	tt.WantRun(t, site, 0, 0)
	tt.WantColumn(t, site, "id", "1000000001", "1000000002", "3000000004", "4000000001")
}

func TestGrowingDataFilesResume(t *testing.T) {
	for name, c := range map[string]struct {
		settings setup.Settings
		pieces   []string
	}{
		"csv":    {setup.Settings{Format: "csv"}, []string{"c2;c1\r\nx;1\r\n", "\"y\n\";2", "\r\n", "z;3\r\n"}},
		"CR":     {setup.Settings{}, []string{"c2,c1\rx,1\r", "\"y\n\",2", "\r\r", "z,3\r"}},
		"UTF-16": {setup.Settings{Format: "csv"}, []string{"\xff\xfe" + wide("c2,c1\nx,1\n"), wide("\"y\n\",2\n"), wide("z,3\n")}},
		"mysql": {
			setup.Settings{Format: "mysql", Dialect: specs.Dialect{LinesTerminatedBy: new("##"), IgnoreLines: new(1)}},
			[]string{"head##1\tx##", "2\ty\n", "#", "###3\tz##"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			site, text := tt.NewSiteWith(t, c.settings), ""
			for _, piece := range c.pieces {
				text += piece
				tt.Age(t, site.Write(t, "a", text))
				site.Job.MaxRejects.Percent = 100
				site.MustRun(t)
			}
			tt.WantColumn(t, site, "c1", "1", "2", "3")
			tt.WantColumn(t, site, "c2", "x", "y\n", "z")
			for i, id := range site.Column(t, "id") {
				if want := []string{"002", "003", "005"}[i]; !strings.HasSuffix(id, want) {
					t.Errorf("row %d has the id %s, want line %s", i+1, id, want)
				}
			}
		})
	}
}

// wide returns ASCII text as UTF-16LE.
func wide(text string) string { return strings.Join(strings.Split(text, ""), "\x00") + "\x00" }
