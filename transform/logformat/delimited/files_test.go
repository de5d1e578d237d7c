package delimited_test

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"stageload/stage/ledger"
	"stageload/transform/setup"
	tt "stageload/transform/transformtest"
)

func TestCSVSpectrum(t *testing.T) {
	dir := os.Getenv("STAGELOAD_REAL_LOGS")
	if dir == "" {
		t.Skip("STAGELOAD_REAL_LOGS is not set")
	}
	paths, _ := filepath.Glob(filepath.Join(dir, "csv-spectrum", "csvs", "*.csv"))
	if len(paths) == 0 {
		t.Fatal("csv-spectrum is not there")
	}
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".csv")
		answer, err := os.ReadFile(filepath.Join(dir, "csv-spectrum", "json", name+".json"))
		tt.Check(t, err)
		var want []tt.Row
		tt.Check(t, json.Unmarshal(answer, &want))
		site := tt.NewSiteWith(t, setup.Settings{Format: "csv"})
		site.Job.Inputs.Patterns = []string{path}
		site.MustRun(t)
		got := site.Rows(t)
		for _, row := range got {
			delete(row, "id")
		}
		if !slices.EqualFunc(got, want, maps.Equal) {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestFaultyDataFilesAreSetAside(t *testing.T) {
	for want, text := range map[string]string{
		"line 3: a quote":             "a,b\n5,6\n7,\"x\n8,y\n",
		"line 1: the header has":      "a,b,c\n5,6,7\n",
		"line 3: this looks like":     "a,b\n5,6\nb,a\n",
		"no header with the columns ": "Title\n",
	} {
		site := tt.NewSiteWith(t, setup.Settings{Format: "csv"})
		site.Write(t, "a", "a,b\n1,2\n")
		site.MustRun(t)
		tt.Age(t, site.Write(t, "b", text))
		site.Write(t, "c", "b,a\n4,3\n")
		result, _ := site.Run(t)
		if aside := result.Having(ledger.SetAside); len(aside) != 1 || !strings.HasPrefix(aside[0].Note, want) {
			t.Errorf("got %+v, want %q", result, want)
		}
		tt.WantColumn(t, site, "a", "1", "3")
	}
}

func TestASpaceAfterEachSeparatorIsNoData(t *testing.T) {
	site := tt.NewSite(t)
	site.Job.Settings.Format = "csv"
	site.Write(t, "a", "a, b, c\n1, x, \" y\"\n")
	site.Write(t, "b", "a,b,c\n1, x,y\n")
	site.MustRun(t)
	tt.WantColumn(t, site, "b", "x", " x")
	tt.WantColumn(t, site, "c", " y", "y")
}
