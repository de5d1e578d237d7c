package transform_test

import (
	"os"
	"strings"
	"testing"

	"stageload/stage"
	"stageload/stage/ledger"
	tt "stageload/transform/transformtest"
	"stageload/transform/withdraw"
)

func tryWithdraw(t *testing.T, site *tt.Site, names ...string) error {
	t.Helper()
	job := site.Job
	job.Stage, _ = site.Open(t)
	_, err := withdraw.Job{Stage: job.Stage, Store: job.Store, Check: job.CheckWithdrawal}.Run(t.Context(), withdraw.Request{Names: names})
	return err
}

func TestWithdrawTakesTheLogThatANameMeansNow(t *testing.T) {
	site := tt.NewSite(t)
	live := site.Write(t, "access.log", tt.Lines("a", 1, 100)+"junk\n")
	tt.WantRun(t, site, 100, 1)
	site.Write(t, "other.log", tt.Lines("o", 1, 5))
	tt.WantRun(t, site, 5, 0)
	old := tt.Lines("a", 1, 100) + "junk\n" + tt.Lines("a", 101, 110)
	site.Write(t, "access.log", old)
	tt.WantRun(t, site, 10, 0)

	tt.Check(t, os.Rename(live, live+".1")) // no run has seen this rotation
	site.Write(t, "access.log", tt.Lines("b", 1, 7))
	tt.WantError(t, tryWithdraw(t, site, live), stage.ErrRefused, "--file 1 for the 110 rows")
	tt.Check(t, tryWithdraw(t, site, live+".1"))
	tt.WantWithdrawn(t, site, 1, 3)
	if _, sum := site.Open(t); sum.Rejects != 0 || len(site.Rejects(t)) != 0 {
		t.Errorf("%d rejects are left", sum.Rejects)
	}
	tt.WantRun(t, site, 7, 0)
	tt.Check(t, tryWithdraw(t, site, live+".1"))
	tt.WantWithdrawn(t, site, 1, 3)

	tt.Check(t, os.Remove(live+".1"))
	site.Write(t, "access.log.2.gz", tt.Gzipped(old+tt.Lines("a", 111, 112)))
	tt.WantRun(t, site, 2, 0)
	site.Write(t, "fixed.log", tt.Lines("a", 1, 110))
	tt.WantRun(t, site, 110, 0)
}

func TestWithdrawingANewVersionKeepsTheOld(t *testing.T) {
	site := tt.NewCSVSite(t)
	path := site.Write(t, "prices.csv", tt.Prices(1, 20))
	site.Write(t, "more.csv", tt.Prices(50, 52))
	tt.WantRun(t, site, 23, 0)
	site.Write(t, "prices.csv", tt.Prices(2, 21))
	tt.WantSetAside(t, site, "--on-change replace")
	tt.Check(t, tryWithdraw(t, site, site.Logs+"/*.csv"))
	for _, name := range []string{path, site.Logs + "/*.csv", site.Logs} {
		tt.WantError(t, tryWithdraw(t, site, name), stage.ErrRefused, "--file 2 for the 20 rows")
	}
	tt.WantWithdrawn(t, site)

	// Taking the old version back ends the doubt about a new one.
	site.Write(t, "prices.csv", tt.Prices(3, 22))
	tt.WantRun(t, site, 0, 0, ledger.SetAside)
	tt.Withdraw(t, site, withdraw.Request{Files: []int{2}})
	tt.WantWithdrawn(t, site, 2)
	tt.WantRun(t, site, 20, 0)
	site.Write(t, "unrelated.csv", tt.Prices(1, 20))
	tt.WantRun(t, site, 0, 0, ledger.Copy)
}

func TestWithdrawAPlannedInput(t *testing.T) {
	site := tt.NewSite(t)
	path := site.Write(t, "a.log", tt.Lines("a", 1, 5))
	site.Write(t, "b.log", tt.Lines("b", 1, 3))
	job := site.Job
	job.Stage, _ = site.Open(t)
	_, err := job.Register(t.Context())
	tt.Check(t, err)
	tt.Check(t, tryWithdraw(t, site, path))
	tt.WantRun(t, site, 3, 0)
	site.Write(t, "a.log", tt.Lines("a", 1, 6))
	tt.WantRun(t, site, 1, 0)
	tt.WantWithdrawn(t, site, 1)
}

func TestOnChangeForLogs(t *testing.T) {
	edited := strings.Replace(tt.Lines("a", 1, 210), "/a/150 ", "/fixed ", 1)
	for _, rule := range []ledger.OnChange{ledger.AddOnChange, ledger.ReplaceOnChange} {
		t.Run(string(rule), func(t *testing.T) {
			site := tt.NewSite(t)
			site.Job.OnChange = rule
			live := site.Write(t, "access.log", tt.Lines("a", 1, 100))
			tt.WantRun(t, site, 100, 0)
			site.Write(t, "access.log", tt.Lines("a", 1, 200))
			tt.WantRun(t, site, 100, 0)
			site.Write(t, "access.log", edited) // it looks grown until it is read
			tt.WantRun(t, site, 210, 0)
			var replaced []int
			if rule == ledger.ReplaceOnChange {
				replaced = []int{1, 2}
			}
			tt.WantWithdrawn(t, site, replaced...)

			site.Write(t, "access.log.1", edited+tt.Lines("a", 211, 212))
			site.Write(t, "access.log", tt.Lines("b", 1, 30))
			tt.WantRun(t, site, 32, 0)
			tt.Check(t, os.Remove(live)) // it is rotated out of sight
			site.Write(t, "access.log", tt.Lines("c", 1, 20))
			tt.WantRun(t, site, 20, 0)
			site.Write(t, "access.log", tt.Lines("c", 20, 20)+tt.Lines("d", 1, 9)) // again, with a line on both sides
			if rule == ledger.ReplaceOnChange {
				tt.WantSetAside(t, site, "keeps too few lines")
				site.Job.OnChange = ledger.AddOnChange
			}
			tt.WantRun(t, site, 10, 0)
			tt.WantWithdrawn(t, site, replaced...)
		})
	}
}

func TestOnlyAWholeVersionReplacesADataFile(t *testing.T) {
	site := tt.NewCSVSite(t)
	site.Write(t, "prices.csv", tt.Prices(1, 20))
	tt.WantRun(t, site, 20, 0)
	site.Job.OnChange = ledger.ReplaceOnChange
	whole := tt.Prices(101, 130)
	for _, text := range []string{"", tt.Prices(1, 0), tt.Gzipped(whole)[:60], whole[:strings.LastIndexByte(whole, ',')-1]} {
		tt.Age(t, site.Write(t, "prices.csv", text))
		if result, err := site.Run(t); result.Rows != 0 || err == nil {
			t.Errorf("%q gives %d rows, and %v", text, result.Rows, err)
		}
		tt.WantWithdrawn(t, site)
	}
	site.Write(t, "prices.csv", whole)
	tt.WantRun(t, site, 30, 0)
	tt.WantWithdrawn(t, site, 1)
	site.Write(t, "prices.csv", tt.Prices(1, 20)) // back to the first version
	tt.WantRun(t, site, 20, 0)
	tt.WantWithdrawn(t, site, 1, 2)

	site.Write(t, "prices.csv.1", tt.Prices(1, 20)) // rotated, as a log in this format would be
	site.Write(t, "prices.csv", tt.Prices(201, 205))
	tt.WantRun(t, site, 5, 0)
	tt.WantWithdrawn(t, site, 1, 2)

	site.Job.MaxStageSize = 10_000
	site.Write(t, "prices.csv", tt.Prices(1000, 3000))
	tt.WantSetAside(t, site, "Raise --max-stage-size")
	tt.WantWithdrawn(t, site, 1, 2)
}
