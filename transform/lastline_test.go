package transform_test

import (
	"os"
	"runtime"
	"strings"
	"testing"

	"stageload/stage/ledger"
	"stageload/transform/setup"
	tt "stageload/transform/transformtest"
)

func TestALastLineWithNoNewline(t *testing.T) {
	start, line := tt.Lines("a", 1, 2), tt.Lines("a", 3, 3)
	whole, looksCommon := strings.TrimSuffix(line, "\n"), strings.TrimSuffix(line, ` "-" "t/1"`+"\n")
	type step struct {
		tail          string
		stopped       bool
		rows, rejects int64
	}
	for name, steps := range map[string][]step{
		"half a line waits":        {{line[:20], false, 2, 0}, {looksCommon, false, 0, 0}, {line, false, 1, 0}},
		"half a line is no row":    {{looksCommon, true, 2, 1}, {looksCommon, true, 0, 0}, {line, false, 1, 0}},
		"junk is one reject":       {{"junk", true, 2, 1}, {"junk\n" + line, false, 1, 0}},
		"a whole line is one row":  {{whole, true, 3, 0}, {whole + "\r", true, 0, 0}, {whole + "\r\n" + line, false, 1, 0}},
		"a late end is told":       {{whole, true, 3, 0}, {whole + " 0.004\n" + line, false, 1, 1}},
		"a short line may be told": {{looksCommon, true, 2, 1}, {looksCommon + "\n", false, 1, 0}},
	} {
		t.Run(name, func(t *testing.T) {
			site := tt.NewSite(t)
			for _, s := range steps {
				path := site.Write(t, "a", start+s.tail)
				if s.stopped {
					tt.Age(t, path)
				}
				if result := site.MustRun(t); result.Rows != s.rows || result.Rejects != s.rejects {
					t.Fatalf("after %q: %+v", s.tail, result)
				}
			}
		})
	}
}

func TestAWholeLookingLastLineWaitsForItsWriter(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits for a file to be still")
	}
	if runtime.GOOS != "linux" {
		t.Skip("only Linux tells whether a file is open")
	}
	site := tt.NewSite(t)
	path := site.Write(t, "a", strings.TrimSuffix(tt.Lines("a", 1, 2), "\n"))
	writer, err := os.OpenFile(path, os.O_WRONLY, 0)
	tt.Check(t, err)
	tt.WantRun(t, site, 1, 0, ledger.Partial)
	tt.Check(t, writer.Close())
	tt.WantRun(t, site, 1, 0)
	tt.WantRun(t, site, 0, 0)
}

func TestASoleLineThatMayGoOnWaits(t *testing.T) {
	site, line := tt.NewSite(t), tt.Line(5120, "/")
	site.Write(t, "a", strings.TrimSuffix(line, `20 "-" "t/1"`+"\n"))
	tt.WantRun(t, site, 0, 0, ledger.Partial)
	site.Write(t, "a", line)
	tt.WantRun(t, site, 1, 0)
	tt.WantColumn(t, site, "bytes", "5120")
}

func TestASoleLineThatIsCompletedLateIsNotLoadedTwice(t *testing.T) {
	site, line := tt.NewSite(t), tt.Line(5120, "/")
	tt.Age(t, site.Write(t, "a", strings.TrimSuffix(line, `20 "-" "t/1"`+"\n")))
	tt.WantRun(t, site, 1, 0)
	site.Write(t, "a", line+tt.Line(1, "/next"))
	tt.WantRun(t, site, 1, 1)
}

func TestAnOpenQuoteWaitsWhileTheFileGrows(t *testing.T) {
	site := tt.NewSiteWith(t, setup.Settings{Format: "csv"})
	site.Write(t, "a", "a,b\n1,x\n2,\"y\n")
	if result := site.MustRun(t); result.Rows != 1 || len(result.Having(ledger.Partial)) != 1 {
		t.Errorf("got %+v", result)
	}
	site.Write(t, "a", "a,b\n1,x\n2,\"y\nz\"\n")
	site.MustRun(t)
	tt.WantColumn(t, site, "b", "x", "y\nz")
}
