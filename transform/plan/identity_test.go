package plan_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"stageload/stage/ledger"
	"stageload/transform"
	"stageload/transform/filename"
	tt "stageload/transform/transformtest"
)

func TestCopiesAreSkippedAndLookAlikesSetAside(t *testing.T) {
	site, log := tt.NewSite(t), tt.Lines("a", 1, 200)
	site.Write(t, "shorter", tt.Lines("a", 1, 100))
	site.Write(t, "whole", log)
	site.Write(t, "whole, packed", tt.Gzipped(log))
	site.Write(t, "tiny", tt.Lines("a", 1, 2))
	tt.WantRun(t, site, 200, 0, ledger.Copy, ledger.Copy, ledger.Copy)
	tt.WantRun(t, site, 0, 0)

	changed := strings.Replace(log, "/a/150 ", "/b/150 ", 1)
	earlier := site.Write(t, "same size", changed)
	info, err := os.Stat(filepath.Join(site.Logs, "whole"))
	tt.Check(t, errors.Join(err, os.Chtimes(earlier, info.ModTime(), info.ModTime())))
	site.Write(t, "longer", changed+tt.Lines("a", 201, 201))
	site.Write(t, "other end", tt.Lines("a", 1, 100)+tt.Lines("b", 1, 1))
	site.Write(t, "other middle", tt.Lines("a", 1, 20)+tt.Lines("c", 1, 1))
	tt.WantRun(t, site, 0, 0, ledger.SetAside, ledger.SetAside, ledger.SetAside, ledger.SetAside)
	site.Job.Identity = ledger.ByPath
	tt.WantRun(t, site, 523, 0)
}

func TestFilesThatShareOnlyAHeaderAreDifferent(t *testing.T) {
	site, header := tt.NewSite(t), strings.Repeat("# "+strings.Repeat("-", 2000)+"\n", 5)
	site.Write(t, "a", header+tt.Lines("a", 1, 3))
	tt.WantRun(t, site, 3, 5)
	site.Write(t, "b", header+tt.Lines("b", 1, 2))
	tt.WantRun(t, site, 2, 5)
}

func TestStandardInputIsKnownByContent(t *testing.T) {
	if testing.Short() {
		t.Skip("it stages 100,000 lines four times")
	}
	site, log := tt.NewSite(t), tt.Lines("a", 1, 100_000)
	site.Write(t, "b", tt.Lines("b", 1, 1))
	site.Job.Inputs.Patterns = []string{filename.Stdin, site.Logs}
	pipe := func(text string) { site.Job.Stdin = strings.NewReader(text) }

	pipe(log + strings.Repeat("junk\n", 2000))
	tt.WantRun(t, site, 1, 0, ledger.SetAside)
	pipe(strings.TrimSuffix(log, "\n"))
	tt.WantRun(t, site, 100_000, 0)
	pipe(tt.Gzipped(strings.TrimSuffix(log, "\n")))
	tt.WantRun(t, site, 0, 0, ledger.Copy)
	pipe(log + tt.Lines("a", 0, 0))
	tt.WantRun(t, site, 1, 0)
}

func TestByPathAChangedFileIsSetAsideAndACopyIsNew(t *testing.T) {
	site := tt.NewSite(t)
	site.Job.Identity = ledger.ByPath
	site.Write(t, "a", tt.Lines("a", 1, 1))
	site.Write(t, "copy", tt.Lines("a", 1, 1))
	site.MustRun(t)
	site.Write(t, "a", tt.Lines("b", 1, 2))
	for range 2 {
		_, err := site.Run(t)
		tt.WantError(t, err, transform.ErrSetAside, "")
		tt.WantColumn(t, site, "url", "/a/1", "/a/1")
	}
	if _, sum := site.Open(t); len(sum.SetAside()) != 1 || sum.Batches != 2 {
		t.Errorf("%d batches, with %+v set aside", sum.Batches, sum.SetAside())
	}
}
