package plan_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"stageload/stage/ledger"
	tt "stageload/transform/transformtest"
	"stageload/transform/withdraw"
)

func TestManyHostsWithTheSameHealthChecks(t *testing.T) {
	site, health := tt.NewSite(t), tt.Lines("health", 1, 100)
	write := func(host int, pages int) {
		site.Write(t, fmt.Sprint("host-", host, "/access.log"), health+tt.Lines(fmt.Sprint("h", host), 1, pages))
	}
	for host := range 12 {
		write(host, host)
	}
	tt.WantRun(t, site, 11*100+66, 0, ledger.Waiting)
	write(0, 1)
	tt.WantRun(t, site, 101, 0)
	for host := range 12 {
		write(host, 20)
		folder := filepath.Join(site.Logs, fmt.Sprint("host-", host))
		tt.Check(t, os.Rename(folder+"/access.log", folder+"/access.log.1"))
	}
	tt.WantRun(t, site, 12*20-67, 0)
}

func TestJoinedAndSplitLogsStop(t *testing.T) {
	first, second := tt.Lines("w", 1, 3000), tt.Lines("w", 3001, 3002)
	for name, files := range map[string]map[string]string{
		"joined":           {"all.log": first + second},
		"joined backwards": {"all.log": second + first},
		"joined elsewhere": {"tmp/all.log": tt.Lines("w", 3003, 3005) + first},
		"sorted":           {"sorted.log": strings.Join(slices.Sorted(strings.Lines(first)), "")},
		"a part":           {"part.log": tt.Lines("w", 1000, 1100)},
		"split":            splitEvery(10, first),
	} {
		t.Run(name, func(t *testing.T) {
			site := tt.NewSite(t)
			originals := []string{site.Write(t, "access.log.2", first), site.Write(t, "access.log.1", second)}
			tt.WantRun(t, site, 3002, 0)
			for name, text := range files {
				site.Write(t, name, text)
			}
			for _, original := range originals {
				tt.Check(t, os.Remove(original))
			}
			for range 2 {
				tt.WantRun(t, site, 0, 0, slices.Repeat([]ledger.Verdict{ledger.SetAside}, len(files))...)
			}
			tt.Withdraw(t, site, withdraw.Request{Names: []string{site.Logs}})
			tt.WantRun(t, site, 0, 0)
		})
	}
}

func splitEvery(lines int, text string) map[string]string {
	files := map[string]string{}
	for piece := range slices.Chunk(slices.Collect(strings.Lines(text)), lines) {
		files[fmt.Sprintf("x%03d", len(files))] = strings.Join(piece, "")
	}
	return files
}

func TestALineThatComesAgainAfterARotationIsNoDoubt(t *testing.T) {
	site := tt.NewSite(t)
	site.Write(t, "access.log", tt.Lines("a", 1, 200))
	tt.WantRun(t, site, 200, 0)
	site.Write(t, "access.log.1", tt.Lines("a", 1, 200))
	site.Write(t, "access.log", tt.Lines("a", 200, 300))
	tt.WantRun(t, site, 101, 0)
}

func TestStandardInputThatRepeatsSomeLinesStops(t *testing.T) {
	site := tt.NewSite(t)
	site.Job.Inputs.Patterns = []string{"-"}
	pipe := func(text string) { site.Job.Stdin = strings.NewReader(text) }
	pipe(tt.Lines("w", 101, 200) + tt.Lines("w", 1, 100))
	tt.WantRun(t, site, 200, 0)
	pipe(tt.Lines("w", 201, 300) + tt.Lines("w", 101, 200))
	tt.WantRun(t, site, 0, 0, ledger.SetAside)
	pipe(tt.Lines("w", 101, 200) + tt.Lines("w", 1, 100)) // which settles nothing
	tt.WantRun(t, site, 0, 0, ledger.Copy, ledger.SetAside)
	tt.Withdraw(t, site, withdraw.Request{Names: []string{"-"}})
	pipe(tt.Lines("w", 201, 300))
	tt.WantRun(t, site, 100, 0)
	tt.WantEachLineOnce(t, site, 300)
}

func TestAShorterFileIsSkippedOnlyOnProof(t *testing.T) {
	for name, c := range map[string]struct {
		lines     int
		keepWhole bool
		verdict   ledger.Verdict
	}{
		"beside the whole":  {500, true, ledger.Copy},
		"near the end":      {990, false, ledger.Copy},
		"far from the end":  {500, false, ledger.SetAside},
		"within the head's": {3, false, ledger.SetAside},
	} {
		t.Run(name, func(t *testing.T) {
			site := tt.NewSite(t)
			whole := site.Write(t, "access.log", tt.Lines("a", 1, 1000))
			tt.WantRun(t, site, 1000, 0)
			site.Write(t, "start.txt", tt.Lines("a", 1, c.lines))
			if !c.keepWhole {
				tt.Check(t, os.Remove(whole))
			}
			site.Job.Identity = ledger.ByContent
			tt.WantRun(t, site, 0, 0, c.verdict)
		})
	}
}

func withoutEveryThird(first, last int) (text string) {
	for n := first; n <= last; n++ {
		if n%3 != 1 {
			text += tt.Lines("w", n, n)
		}
	}
	return text
}

func TestAFilteredLogIsNotLoadedAgain(t *testing.T) {
	for name, c := range map[string]struct{ staged, backup, filtered string }{
		"sed -i.bak":      {"access.log", "access.log.bak", "access.log"},
		"grep -v to gzip": {"access.log.1", "", "access.log.1.gz"},
	} {
		t.Run(name, func(t *testing.T) {
			site := tt.NewSite(t)
			path := site.Write(t, c.staged, tt.Lines("w", 1, 3000))
			tt.WantRun(t, site, 3000, 0)
			text := withoutEveryThird(1, 3000)
			if c.backup != "" {
				tt.Check(t, os.Rename(path, filepath.Join(site.Logs, c.backup)))
			} else {
				tt.Check(t, os.Remove(path))
				text = tt.Gzipped(text)
			}
			site.Write(t, c.filtered, text)
			rightOrStops(t, site, 3000)
		})
	}
}

func TestManyWaitingHostsAreFollowedThroughARotation(t *testing.T) {
	site, health := tt.NewSite(t), tt.Lines("health", 1, 10)
	site.Write(t, "web0/access.log", health+tt.Lines("h0", 1, 5))
	for host := 1; host <= 6; host++ {
		site.Write(t, fmt.Sprint("web", host, "/access.log"), health)
	}
	site.MustRun(t)
	for host := 1; host <= 6; host++ {
		site.Write(t, fmt.Sprint("web", host, "/access.log.1"), health+tt.Lines(fmt.Sprint("h", host), 1, 5))
		site.Write(t, fmt.Sprint("web", host, "/access.log"), "")
	}
	tt.WantRun(t, site, 6*15, 0)
}

func TestAHostWithADatedLiveLogWaits(t *testing.T) {
	site, health := tt.NewSite(t), tt.Lines("health", 1, 10)
	site.Write(t, "web1/access_log.2024-03-05.txt", health+tt.Lines("h", 1, 5))
	site.Write(t, "web2/access_log.2024-03-05.txt", health)
	tt.WantRun(t, site, 15, 0, ledger.Waiting)
}

func TestABackupIsNoSplit(t *testing.T) {
	site := tt.NewSite(t)
	path := site.Write(t, "access.log", tt.Lines("w", 1, 100))
	tt.WantRun(t, site, 100, 0)
	site.Write(t, "access.bak", tt.Lines("w", 1, 90))
	tt.Check(t, os.Rename(path, path+".1"))
	site.Write(t, "access.log", tt.Lines("w", 101, 120))
	tt.WantRun(t, site, 20, 0, ledger.Copy)
}

func TestAJoinBesideItsPartsStops(t *testing.T) {
	for _, mode := range []string{"plain", "pieces"} {
		t.Run(mode, func(t *testing.T) {
			site := tt.NewSite(t)
			first, second := tt.Lines("w", 1, 3000), tt.Lines("w", 3001, 6000)
			site.Write(t, "access.log.2", first)
			site.Write(t, "access.log.1", second)
			site.Write(t, "all.log", tt.Lines("w", 6001, 6010)+second+first)
			if mode == "pieces" {
				site.Job.MaxStageSize = 600 << 10
			}
			rightOrStops(t, site, 6010)
		})
	}
}

// stageWithoutSamples stages the logs, and keeps as little of them as format 1 does.
func stageWithoutSamples(t *testing.T, site *tt.Site) {
	t.Helper()
	site.MustRun(t)
	sample := regexp.MustCompile(`(?s),\s*"sample": \{.*?\}`)
	for path, text := range tt.StageFiles(t, site, "manifests") {
		tt.Check(t, os.WriteFile(path, []byte(sample.ReplaceAllString(text, "")), 0o600))
	}
	if _, sum := site.Open(t); sum.AllInputs()[0].Sample.Records > 0 {
		t.Fatal("a sample is left")
	}
}

func TestLogsWithoutASampleAreNotLoadedAgain(t *testing.T) {
	t.Run("trimmed beside its backup", func(t *testing.T) {
		site := tt.NewSite(t)
		path := site.Write(t, "access.log", tt.Lines("w", 1, 500))
		stageWithoutSamples(t, site)
		tt.Check(t, os.Rename(path, path+".bak"))
		site.Write(t, "access.log", tt.Lines("w", 400, 500))
		rightOrStops(t, site, 500)
	})
	t.Run("joined", func(t *testing.T) {
		site := tt.NewSite(t)
		site.Write(t, "access.log.2", tt.Lines("w", 1, 500))
		site.Write(t, "access.log.1", tt.Lines("w", 501, 900))
		stageWithoutSamples(t, site)
		tt.Check(t, os.Remove(site.Logs+"/access.log.2"))
		tt.Check(t, os.Remove(site.Logs+"/access.log.1"))
		site.Write(t, "all.log", tt.Lines("w", 1, 900))
		rightOrStops(t, site, 900)
	})
	t.Run("piped in after newer lines", func(t *testing.T) {
		site := tt.NewSite(t)
		site.Job.Inputs.Patterns, site.Job.Stdin = []string{"-"}, strings.NewReader(tt.Lines("w", 1, 300))
		stageWithoutSamples(t, site)
		site.Job.Stdin = strings.NewReader(tt.Lines("w", 301, 303) + tt.Lines("w", 1, 300))
		rightOrStops(t, site, 303)
	})
}

func TestALogAppendedToAnEarlierOneStops(t *testing.T) {
	site := tt.NewSite(t)
	site.Write(t, "old/access.log", tt.Lines("w", 1, 500))
	tt.WantRun(t, site, 500, 0)
	site.Write(t, "access.log", tt.Lines("w", 501, 900))
	tt.WantRun(t, site, 400, 0)
	site.Write(t, "old/access.log", tt.Lines("w", 1, 900)) // cat access.log >> old/access.log
	site.Write(t, "access.log", "")
	rightOrStops(t, site, 900)
}

func TestLogsJoinedInAnArchiveFolderStop(t *testing.T) {
	site := tt.NewSite(t)
	a := site.Write(t, "access.log.2", tt.Lines("w", 1, 500))
	b := site.Write(t, "access.log.1", tt.Lines("w", 501, 900))
	tt.WantRun(t, site, 900, 0)
	tt.Check(t, os.Remove(a))
	tt.Check(t, os.Remove(b))
	site.Write(t, "archive/access.log-20240305.gz", tt.Gzipped(tt.Lines("w", 1, 900)))
	rightOrStops(t, site, 900)
}

func TestAnIdleHostLoadsOnceItsLogIsRotated(t *testing.T) {
	for _, busy := range []string{"web1", "web2"} {
		site, health := tt.NewSite(t), tt.Lines("health", 1, 5)
		site.Write(t, "web1/access.log", health)
		site.Write(t, "web2/access.log", health)
		tt.WantRun(t, site, 5, 0, ledger.Copy)
		site.Write(t, busy+"/access.log", health+tt.Lines("page", 1, 3))
		for _, host := range []string{"/web1", "/web2"} {
			tt.Check(t, os.Rename(site.Logs+host+"/access.log", site.Logs+host+"/access.log.1"))
		}
		tt.WantRun(t, site, 8, 0)
	}
}
