package plan_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	tt "stageload/transform/transformtest"
)

// TestDormantInputsAreRecognised holds each run beside the same run on a stage with no checkpoint, in which no input is dormant.
func TestDormantInputsAreRecognised(t *testing.T) {
	site := tt.NewSite(t)
	site.Job.Inputs.AllowEmpty, site.Job.PartSize = true, 8<<10
	name := func(n int) string { return fmt.Sprintf("web%03d.log", n) }
	lines := func(n, first, last int) string { return tt.Lines(name(n), first, last) }
	for n := range 330 {
		site.Write(t, name(n), lines(n, 1, 8))
	}
	site.MustRun(t)
	if _, sum := site.Open(t); len(sum.AllInputs()) != 330 || len(sum.Inputs) > 100 {
		t.Fatalf("%d of %d inputs are not dormant", len(sum.Inputs), len(sum.AllInputs()))
	}
	tt.WantRun(t, site, 0, 0)
	staged := site.StagePath

	type files map[string]string
	for story, c := range map[string]struct {
		runs []files
		rows int64 // of the last run
	}{
		"new":              {[]files{{"other.log": tt.Lines("other", 1, 3)}}, 3},
		"put again":        {[]files{{name(1): lines(1, 1, 8)}}, 0},
		"grown":            {[]files{{name(2): lines(2, 1, 10)}}, 2},
		"compressed":       {[]files{{"done/" + name(3) + ".gz": tt.Gzipped(lines(3, 1, 8))}}, 0},
		"copied":           {[]files{{"other.log": lines(4, 1, 8)}}, 0},
		"its start":        {[]files{{"other.log": lines(5, 1, 4)}}, 0},
		"edited":           {[]files{{name(6): lines(6, 2, 9)}}, 0},
		"joined":           {[]files{{"other.log": tt.Lines("other", 1, 3) + lines(7, 1, 8)}}, 0},
		"replaced":         {[]files{{name(8): tt.Lines("other", 1, 3)}}, 3},
		"moved, and grown": {[]files{{name(9) + ".1": lines(9, 1, 8)}, {name(9) + ".1": lines(9, 1, 9)}}, 1},
		"moved, and replaced by its end": {
			[]files{{name(10) + ".1": lines(10, 1, 8)}, {name(10) + ".1": tt.Lines("other", 1, 3) + lines(10, 8, 8)}}, 0,
		},
	} {
		play := func(hasCheckpoint bool) (told []string) {
			site.StagePath = filepath.Join(t.TempDir(), "stage")
			tt.Check(t, os.CopyFS(site.StagePath, os.DirFS(staged)))
			for i, files := range c.runs {
				tt.Check(t, os.RemoveAll(site.Logs))
				for name, text := range files {
					tt.Age(t, site.Write(t, name, text))
				}
				if !hasCheckpoint {
					tt.Check(t, os.RemoveAll(filepath.Join(site.StagePath, "checkpoint-2")))
				}
				result, err := site.Run(t)
				told = append(append(told, fmt.Sprint(result.Rows, err)), tt.Notes(result)...)
				if i == len(c.runs)-1 && result.Rows != c.rows {
					t.Errorf("%s: got %q, want %d rows", story, told, c.rows)
				}
			}
			return told
		}
		if got, want := play(true), play(false); !slices.Equal(got, want) {
			t.Errorf("%s: got\n%s\nwant\n%s", story, strings.Join(got, "\n"), strings.Join(want, "\n"))
		}
	}
}
