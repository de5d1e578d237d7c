package repair_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"stageload/stage"
	"stageload/stage/specs"
	"stageload/transform"
	"stageload/transform/setup"
	tt "stageload/transform/transformtest"
)

func TestRepairRewritesOnlyWhatIsDamaged(t *testing.T) {
	id := setup.Settings{Format: "combined", Shards: 3}
	sorted := setup.Settings{Format: "combined", Shards: 2, PrimaryKey: []string{"client", "id"}}
	natural := setup.Settings{Format: "combined", PrimaryKey: []string{"url"}, Columns: []specs.Column{
		tt.Column(t, "url", "VARCHAR(50)", specs.Source{}), tt.Column(t, "bytes", "INT", specs.Source{}),
	}}
	for name, settings := range map[string]setup.Settings{"id": id, "sorted": sorted, "natural": natural} {
		t.Run(name, func(t *testing.T) {
			site, random := tt.NewSite(t), rand.New(rand.NewPCG(1, 2))
			site.Job.Settings, site.Job.ChunkSize, site.Job.Memory = settings, 8000, 1<<20
			site.Write(t, "a", tt.Lines("a", 1, 900)+"junk\n")
			site.Write(t, "b.gz", tt.Gzipped(tt.Lines("b", 1, 900)))
			site.Write(t, "c", "set aside\n")
			_, err := site.Run(t)
			tt.WantError(t, err, transform.ErrSetAside, "1 of the inputs")
			before, spared := tt.StageFiles(t, site, "parts"), map[string]os.FileInfo{}
			for path, data := range before {
				switch random.IntN(4) {
				case 0:
					tt.Check(t, os.Remove(path))
				case 1:
					tt.Check(t, os.WriteFile(path, []byte(data[:len(data)-1]), 0o600))
				default:
					spared[path], _ = os.Stat(path)
				}
			}
			_, err = tt.Repair(t, site)
			tt.Check(t, err)
			if !cmp.Equal(before, tt.StageFiles(t, site, "parts")) {
				t.Error("the files are not as they were")
			}
			for path, was := range spared {
				if now, _ := os.Stat(path); !os.SameFile(was, now) {
					t.Errorf("%s was sound, and was written again", path)
				}
			}
			tt.WantAllBack(t, site)
		})
	}
}

func TestRepairFollowsALogThatGrewAndWasRotated(t *testing.T) {
	site := tt.NewSite(t)
	text := tt.Lines("a", 1, 3) + strings.Replace(tt.Line(4, "/more"), "\n", " extra\n", 1) + tt.Lines("a", 5, 300)
	lineEnd := func(n int) int { return len(strings.Join(strings.SplitAfter(text, "\n")[:n], "")) }
	for _, cut := range []struct {
		size    int
		stopped bool
	}{
		{lineEnd(1) - 1, true},     // whole but for its newline
		{lineEnd(3) - 11, true},    // it parses, and looks cut
		{lineEnd(4) - 7, true},     // a row, whose line goes on
		{lineEnd(100) + 20, false}, // left for later
		{lineEnd(200) + 20, true},  // it does not parse
	} {
		path := site.Write(t, "access.log", text[:cut.size])
		if cut.stopped {
			tt.Age(t, path)
		}
		site.MustRun(t)
	}
	if rejects := site.Rejects(t); len(rejects) != 3 {
		t.Fatalf("the rejects are %+v", rejects)
	}
	site.Write(t, "access.log", text)
	tt.WantAllBack(t, site)
	site.Write(t, "access.log", tt.Lines("new", 1, 400))
	site.Write(t, "access.log.1", tt.Lines("other", 1, 400))
	site.Write(t, "access.log.2.gz", tt.Gzipped(text))
	tt.WantAllBack(t, site)
}

func TestRepairGoesOnPastInputsThatAreLost(t *testing.T) {
	site := tt.NewSite(t)
	site.Job.PartSize = 1
	gone, changed := site.Write(t, "a", tt.Lines("a", 1, 100)), site.Write(t, "b", tt.Lines("b", 1, 100))
	disguised := site.Write(t, "c", tt.Lines("c", 1, 100))
	site.Write(t, "d", tt.Lines("d", 1, 100))
	site.MustRun(t)
	tt.Check(t, os.RemoveAll(filepath.Join(site.StagePath, "parts")))
	tt.Check(t, os.Remove(gone))
	site.Write(t, "b", strings.Replace(tt.Lines("b", 1, 100), "/b/99", "/B/99", 1))
	was, _ := os.Stat(disguised)
	site.Write(t, "c", strings.Replace(tt.Lines("c", 1, 100), "/c/99", "/C/99", 1))
	tt.Check(t, os.Chtimes(disguised, was.ModTime(), was.ModTime()))

	done, err := tt.Repair(t, site)
	tt.WantError(t, err, stage.ErrDamaged, "3 of its files")
	for i, want := range []string{gone + " is gone", changed + ": it does not hold the lines", "no longer give the recorded rows"} {
		if got := fmt.Sprint(done.Failed[i].Cause); !strings.Contains(got, want) {
			t.Errorf("cause %d is %q, want %q", i, got, want)
		}
	}
	if files := tt.StageFiles(t, site, "parts"); len(files) != 1 || done.Rebuilt.Rows != 100 {
		t.Errorf("the stage has %d files, after %+v", len(files), done.Rebuilt)
	}
}
