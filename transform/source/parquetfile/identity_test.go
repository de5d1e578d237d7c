package parquetfile_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"stageload/stage/ledger"
	tt "stageload/transform/transformtest"
	"stageload/transform/withdraw"
)

func TestAFileIsKnownByItsBytes(t *testing.T) {
	files := export(t, orders(1, 3000), orders(1, 3001), orders(5001, 5010), orders(1, 0))
	first, longer, other, empty := files[0], files[1], files[2], files[3]
	// The edit leaves the footer as it is, and is in a column that is not read.
	edited := strings.Replace(first, "item 2500", "item 2501", 1)
	start := func(t *testing.T) *tt.Site {
		site := newSite(t, "n")
		tt.Age(t, site.Write(t, "orders.parquet", first))
		tt.WantRun(t, site, 3000, 0)
		return site
	}

	t.Run("put again, read in more columns, and moved", func(t *testing.T) {
		site := start(t)
		site.Job.Settings.Columns = newSite(t, "n", "item").Job.Settings.Columns
		path := site.Write(t, "orders.parquet", first)
		tt.WantRun(t, site, 0, 0)
		tt.Check(t, os.Rename(path, filepath.Join(site.Logs, "renamed")))
		tt.WantRun(t, site, 0, 0)
	})
	t.Run("copied", func(t *testing.T) {
		site := start(t)
		site.Write(t, "second.parquet", first)
		site.Write(t, "third.parquet", edited)
		tt.WantRun(t, site, 3000, 0, ledger.SetAside)
		tt.WantSetAside(t, site, "it is the same as")
	})
	t.Run("copied before its first run", func(t *testing.T) {
		site := newSite(t)
		site.Write(t, "orders.parquet", first)
		site.Write(t, "second.parquet", first)
		tt.WantRun(t, site, 3000, 0, ledger.SetAside)
	})
	for name, c := range map[string]struct {
		file string
		rows int64
	}{"edited": {edited, 3000}, "longer": {longer, 3001}, "other rows": {other, 10}} {
		for _, choice := range []ledger.OnChange{ledger.AddOnChange, ledger.ReplaceOnChange} {
			t.Run(name+", then "+string(choice), func(t *testing.T) {
				site := start(t)
				site.Write(t, "orders.parquet", c.file)
				tt.WantSetAside(t, site, "--on-change add")
				site.Job.OnChange = choice
				if result := tt.WantRun(t, site, c.rows, 0); (len(result.Replaced) > 0) != (choice == ledger.ReplaceOnChange) {
					t.Errorf("it has replaced %+v", result.Replaced)
				}
				site.Write(t, "orders.parquet", c.file)
				tt.WantRun(t, site, 0, 0)
			})
		}
	}
	t.Run("withdrawn, and corrected", func(t *testing.T) {
		site := start(t)
		tt.Withdraw(t, site, withdraw.Request{Files: []int{1}})
		site.Write(t, "orders.parquet", first)
		tt.WantRun(t, site, 0, 0)
		site.Write(t, "orders.parquet", longer)
		tt.WantRun(t, site, 3001, 0)
	})
	t.Run("emptied, and written anew", func(t *testing.T) {
		site := start(t)
		site.Write(t, "orders.parquet", empty)
		tt.WantRun(t, site, 0, 0)
		site.Write(t, "orders.parquet", longer)
		tt.WantSetAside(t, site, "--on-change add")
	})
	t.Run("no rows, and then some", func(t *testing.T) {
		site := newSite(t)
		site.Write(t, "orders.parquet", empty)
		site.Write(t, "second.parquet", empty)
		tt.WantRun(t, site, 0, 0)
		site.Write(t, "orders.parquet", other)
		tt.WantRun(t, site, 10, 0)
		site.Write(t, "orders.parquet", other)
		tt.WantRun(t, site, 0, 0)
	})
}
