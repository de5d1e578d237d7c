package plan_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"stageload/stage/ledger"
	"stageload/transform"
	tt "stageload/transform/transformtest"
	"stageload/transform/withdraw"
)

func TestAnExportThatChangesAtItsPathStops(t *testing.T) {
	old := tt.Prices(1, 2000)
	for name, text := range map[string]string{
		"a price is shorter":       strings.Replace(old, "1900.50", "19.50", 1),
		"row 3 is corrected":       strings.Replace(old, "sku-3,103", "sku-3,104", 1),
		"row 1 is corrected":       strings.Replace(old, "sku-1,101", "sku-1,102", 1) + "sku-0,1\n",
		"it is cut":                tt.Prices(1, 1500),
		"its window slides":        tt.Prices(1990, 4000),
		"it has other line ending": strings.ReplaceAll(old, "\n", "\r\n"),
	} {
		t.Run(name, func(t *testing.T) {
			site := tt.NewCSVSite(t)
			path := site.Write(t, "orders.csv", old)
			tt.WantRun(t, site, 2000, 0)
			site.Write(t, "orders.csv", text)
			tt.WantSetAside(t, site, "give it a new name")
			tt.Check(t, os.Rename(path, path+".new"))
			loadAlone(t, site, path+".new", ledger.ByPath, int64(strings.Count(text, "\n")-1))
		})
	}
}

func TestALastValueThatGrowsIsAChange(t *testing.T) {
	site := tt.NewCSVSite(t)
	tt.Age(t, site.Write(t, "orders.csv", "sku,price\na,1\nb,10"))
	tt.WantRun(t, site, 2, 0)
	tt.Age(t, site.Write(t, "orders.csv", "sku,price\na,1\nb,100"))
	tt.WantSetAside(t, site, "differs")
}

func TestDeliveriesThatShareRowsLoadWholeAndInOrder(t *testing.T) {
	for _, together := range []bool{false, true} {
		site := tt.NewCSVSite(t)
		site.Write(t, "1-mon.csv", tt.Prices(1, 400))
		if !together {
			tt.WantRun(t, site, 400, 0)
		}
		site.Write(t, "2-tue.csv", tt.Prices(1, 2))
		site.Write(t, "3-wed.csv", "sku,price\n")
		site.Write(t, "4-thu.csv", "sku,price\n")
		site.Write(t, "5-fri.csv", tt.Prices(1, 1)+"z,1\n")
		site.MustRun(t)
		if got := site.Column(t, "sku")[399:]; !slices.Equal(got, []string{"sku-400", "sku-1", "sku-2", "sku-1", "z"}) {
			t.Errorf("got %q", got)
		}
	}
}

func TestADeliveryThatEqualsAnEarlierOneStops(t *testing.T) {
	for name, names := range map[string][3]string{
		"names":   {"a.csv", "b.csv", "c.csv"},
		"folders": {"day1/delta.csv", "day2/delta.csv", "day3/delta.csv"},
		"path":    {"delta.csv", "delta.csv", "delta.csv"},
	} {
		t.Run(name, func(t *testing.T) {
			site := tt.NewCSVSite(t)
			for i, price := range []string{"100", "80"} {
				path := site.Write(t, names[i], "sku,price\na,"+price+"\n")
				tt.WantRun(t, site, 1, 0)
				tt.Check(t, os.Remove(path))
			}
			path := site.Write(t, names[2], "sku,price\na,100\n")
			tt.Age(t, path)
			tt.WantSetAside(t, site, "new delivery")
			tt.Check(t, os.Rename(path, path+".new"))
			loadAlone(t, site, path+".new", ledger.ByPath, 1)
			tt.WantColumn(t, site, "price", "100", "80", "100")
		})
	}
}

func TestARunningTotalStopsUntilItIsSettled(t *testing.T) {
	site := tt.NewCSVSite(t)
	site.Write(t, "mon.csv", tt.Prices(1, 500))
	total := site.Write(t, "tue.csv", tt.Prices(1, 700))
	tt.WantRun(t, site, 500, 0, ledger.SetAside)
	tt.WantSetAside(t, site, "running total")
	loadAlone(t, site, total, ledger.ByContent, 200)

	copied := site.Write(t, "wed.csv", tt.Prices(1, 700))
	tt.WantSetAside(t, site, "If it is a copy, withdraw it")
	tt.Withdraw(t, site, withdraw.Request{Names: []string{copied}})
	tt.WantRun(t, site, 0, 0)
	tt.Check(t, os.Rename(copied, filepath.Join(site.Logs, "moved.csv")))
	tt.WantRun(t, site, 0, 0)
}

func TestADeltaIsNeverTakenForACopy(t *testing.T) {
	delta := func(price string) string { return "sku,price\na," + price + "\n" }
	t.Run("gz in named folders", func(t *testing.T) {
		site := tt.NewCSVSite(t)
		site.Write(t, "mon/delta.csv.gz", tt.Gzipped(delta("100")))
		tt.WantRun(t, site, 1, 0)
		site.Write(t, "tue/delta.csv.gz", tt.Gzipped(delta("80")))
		tt.WantRun(t, site, 1, 0)
		tt.Age(t, site.Write(t, "wed/delta.csv.gz", tt.Gzipped(delta("100"))))
		rightOrStops(t, site, 3)
	})
	t.Run("plain in named folders, deleted", func(t *testing.T) {
		site := tt.NewCSVSite(t)
		path := site.Write(t, "mon/delta.csv", delta("100"))
		tt.WantRun(t, site, 1, 0)
		tt.Check(t, os.Remove(path))
		site.Write(t, "tue/delta.csv", delta("80"))
		tt.WantRun(t, site, 1, 0)
		tt.Age(t, site.Write(t, "wed/delta.csv", delta("100")))
		rightOrStops(t, site, 3)
	})
	t.Run("gz at one path, archived", func(t *testing.T) {
		site := tt.NewCSVSite(t)
		tt.Check(t, os.Mkdir(site.Logs+"/done", 0o700))
		for i, price := range []string{"100", "80"} {
			path := site.Write(t, "in/delta.csv.gz", tt.Gzipped(delta(price)))
			tt.WantRun(t, site, 1, 0)
			tt.Check(t, os.Rename(path, fmt.Sprintf("%s/done/delta-2024-03-0%d.csv.gz", site.Logs, i+1)))
		}
		tt.Age(t, site.Write(t, "in/delta.csv.gz", tt.Gzipped(delta("100"))))
		rightOrStops(t, site, 3)
	})
	t.Run("two shops", func(t *testing.T) {
		site := tt.NewCSVSite(t)
		site.Write(t, "berlin/sales-2024-03-05.csv", tt.Prices(1, 2))
		site.Write(t, "paris/sales-2024-03-05.csv", tt.Prices(1, 5))
		rightOrStops(t, site, 7)
	})
}

func TestEarlierCopiesOfADataFileAddNothing(t *testing.T) {
	for _, name := range []string{"orders.csv.bak", "archive/orders.csv", "archive/orders.csv.gz", "archive/orders-2025-03-04.csv"} {
		site := tt.NewCSVSite(t)
		site.Write(t, "orders.csv", tt.Prices(1, 2))
		tt.WantRun(t, site, 2, 0)
		if strings.HasSuffix(name, ".gz") {
			site.Write(t, name, tt.Gzipped(tt.Prices(1, 2)))
		} else {
			site.Write(t, name, tt.Prices(1, 2))
		}
		site.Write(t, "orders.csv", tt.Prices(1, 3))
		tt.WantRun(t, site, 1, 0, ledger.Copy)
	}
}

func TestTheStartOfARunningTotalStaysKnown(t *testing.T) {
	site := tt.NewCSVSite(t)
	monday := site.Write(t, "mon.csv", tt.Prices(1, 3))
	tt.WantRun(t, site, 3, 0)
	loadAlone(t, site, site.Write(t, "tue.csv", tt.Prices(1, 5)), ledger.ByContent, 2)
	tt.Age(t, monday)
	tt.WantRun(t, site, 0, 0)
	tt.Check(t, os.Remove(monday))
	site.Write(t, "archive/mon.csv.gz", tt.Gzipped(tt.Prices(1, 3)))
	tt.WantRun(t, site, 0, 0)
}

func TestAnExportInAnotherFormStops(t *testing.T) {
	for format, texts := range map[string][2]string{
		"csv":  {"sku,price\na,1\nb,2\n", "\"price\",\"sku\"\n\"1\",\"a\"\n\"2\",\"b\"\n"},
		"json": {`{"id":1,"n":2}` + "\n", `{"n": 2, "id": 1}` + "\n"},
	} {
		site := tt.NewSite(t)
		site.Job.Settings.Format = format
		site.Write(t, "export", texts[0])
		site.MustRun(t)
		site.Write(t, "export", texts[1])
		tt.WantSetAside(t, site, "keeps lines")
	}
}

func TestEqualDeliveriesWithRelatedNamesStop(t *testing.T) {
	for _, names := range [][2]string{{"eu/stock.csv", "us/stock.csv"}, {"delta.csv.1", "delta.csv.3"}, {"delta.1.csv", "delta.3.csv"}} {
		site := tt.NewCSVSite(t)
		first := site.Write(t, names[0], tt.Prices(1, 1))
		tt.WantRun(t, site, 1, 0)
		tt.Check(t, os.Remove(first))
		tt.Age(t, site.Write(t, names[1], tt.Prices(1, 1)))
		tt.WantSetAside(t, site, "new delivery")
	}
}

func TestADataFileIsKnownUnderTheNamesThatArchivingGives(t *testing.T) {
	for _, name := range []string{"archive/20250304_events.json", "done/events.json.done", "in/events.1.json", "processed/2025/events.json"} {
		site := tt.NewSite(t)
		site.Job.Settings.Format = "json"
		first := site.Write(t, "in/events.json", `{"id":1}`+"\n")
		tt.WantRun(t, site, 1, 0)
		tt.Check(t, os.Remove(first))
		tt.Age(t, site.Write(t, name, `{"id":1}`+"\n"+`{"id":2}`+"\n"))
		tt.WantRun(t, site, 1, 0)
	}
}

// loadAlone follows the remedy that a doubt offers.
func loadAlone(t *testing.T, site *tt.Site, path string, identity ledger.Identity, rows int64) {
	t.Helper()
	alone := *site
	alone.Job.Inputs.Patterns, alone.Job.Identity = []string{path}, identity
	if result := alone.MustRun(t); result.Rows != rows {
		t.Fatalf("--identity %s gave %d rows, want %d", identity, result.Rows, rows)
	}
	tt.WantRun(t, site, 0, 0)
}

// rightOrStops checks that a run leaves so many rows in the stage, or fewer and stops.
func rightOrStops(t *testing.T, site *tt.Site, rows int) {
	t.Helper()
	result, err := site.Run(t)
	if got := len(site.Rows(t)); got > rows || got < rows && !errors.Is(err, transform.ErrSetAside) {
		t.Errorf("got %d rows, %v and %q; want %d or a stop", got, err, tt.Notes(result), rows)
	}
}
