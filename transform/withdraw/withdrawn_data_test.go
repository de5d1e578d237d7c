package withdraw_test

import (
	"os"
	"testing"

	"stageload/stage/ledger"
	tt "stageload/transform/transformtest"
	"stageload/transform/withdraw"
)

// withdrawnPrices returns a site that has staged and withdrawn a file of some rows.
func withdrawnPrices(t *testing.T, rows int) *tt.Site {
	t.Helper()
	site := tt.NewCSVSite(t)
	path := site.Write(t, "prices.csv", tt.Prices(1, rows))
	tt.WantRun(t, site, int64(rows), 0)
	tt.Withdraw(t, site, withdraw.Request{Names: []string{path}})
	return site
}

func TestALongerVersionOfAWithdrawnDataFile(t *testing.T) {
	for name, c := range map[string]struct {
		onChange ledger.OnChange
		identity ledger.Identity
		rows     int64
	}{
		"replace": {onChange: ledger.ReplaceOnChange, rows: 12},
		"add":     {onChange: ledger.AddOnChange, rows: 12},
		"content": {identity: ledger.ByContent, rows: 2},
	} {
		t.Run(name, func(t *testing.T) {
			site := withdrawnPrices(t, 10)
			site.Write(t, "prices.csv", tt.Prices(1, 12))
			tt.WantSetAside(t, site, "If it is a corrected version")
			site.Job.OnChange, site.Job.Identity = c.onChange, c.identity
			tt.WantRun(t, site, c.rows, 0)
			site.Write(t, "prices.csv", tt.Prices(1, 13))
			tt.WantRun(t, site, 1, 0)
		})
	}
	t.Run("compressed", func(t *testing.T) {
		site := withdrawnPrices(t, 10)
		site.Write(t, "prices.csv.gz", tt.Gzipped(tt.Prices(1, 12)))
		tt.WantSetAside(t, site, "If it is a corrected version")
	})
	t.Run("that differs late", func(t *testing.T) {
		site := withdrawnPrices(t, 2000)
		site.Write(t, "prices.csv", tt.Prices(1, 1990)+tt.Prices(3001, 3020)[len(tt.Prices(1, 0)):])
		tt.WantRun(t, site, 2010, 0)
	})
	t.Run("that was given up", func(t *testing.T) {
		site := tt.NewCSVSite(t)
		path := site.Write(t, "prices.csv", tt.Prices(1, 20))
		tt.WantRun(t, site, 20, 0)
		site.Write(t, "prices.csv", tt.Prices(2, 10))
		tt.WantRun(t, site, 0, 0, ledger.SetAside)
		tt.Withdraw(t, site, withdraw.Request{Names: []string{path}})
		site.Write(t, "prices.csv", tt.Prices(2, 21))
		tt.WantSetAside(t, site, "If it is a corrected version")
		site.Job.OnChange = ledger.ReplaceOnChange
		tt.WantRun(t, site, 20, 0)
		tt.WantWithdrawn(t, site, 1)
	})
}

func TestAReplacedVersionIsPutBack(t *testing.T) {
	for _, rule := range []ledger.OnChange{ledger.FailOnChange, ledger.ReplaceOnChange} {
		site := tt.NewCSVSite(t)
		site.Job.OnChange = ledger.ReplaceOnChange
		path := site.Write(t, "prices.csv", tt.Prices(1, 2000))
		tt.WantRun(t, site, 2000, 0)
		tt.Check(t, os.Rename(path, path+".bak"))
		site.Write(t, "prices.csv", tt.Prices(3001, 3005))
		tt.WantRun(t, site, 5, 0)
		tt.WantWithdrawn(t, site, 1)

		site.Job.OnChange = rule
		tt.Check(t, os.Rename(path+".bak", path))
		if rule == ledger.FailOnChange {
			tt.WantSetAside(t, site, "which a later version has replaced")
		}
		tt.Withdraw(t, site, withdraw.Request{Files: []int{2}})
		tt.WantRun(t, site, 2000, 0)

		tt.Withdraw(t, site, withdraw.Request{Names: []string{path}}) // Now the user has withdrawn these rows.
		site.Write(t, "prices.csv", tt.Prices(1, 2000))
		tt.WantRun(t, site, 0, 0)
	}
}

func TestAWithdrawalIsUndoneByACopy(t *testing.T) {
	site := withdrawnPrices(t, 10)
	site.Write(t, "again.csv", tt.Prices(1, 10))
	site.Job.Identity = ledger.ByPath
	tt.WantRun(t, site, 10, 0)
	site.Job.Identity = ledger.Auto
	tt.WantRun(t, site, 0, 0)
}

func TestReplacingADataFileThatHasASpareCopy(t *testing.T) {
	for _, isSeenFirst := range []bool{false, true} {
		site := tt.NewCSVSite(t)
		site.Job.OnChange = ledger.ReplaceOnChange
		path := site.Write(t, "prices.csv", tt.Prices(1, 10))
		tt.WantRun(t, site, 10, 0)
		tt.Check(t, os.Rename(path, site.Logs+"/prices-old.csv"))
		if isSeenFirst {
			tt.WantRun(t, site, 0, 0)
		}
		site.Write(t, "prices.csv", tt.Prices(10, 16))
		tt.WantSetAside(t, site, "withdraw --file 1 first")
		if isSeenFirst {
			tt.Withdraw(t, site, withdraw.Request{Files: []int{1}})
		} else {
			site.Job.OnChange = ledger.AddOnChange
		}
		tt.WantRun(t, site, 7, 0)
	}
}
