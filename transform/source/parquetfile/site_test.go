package parquetfile_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"stageload/stage/specs"
	"stageload/transform/logformat/parquet/parquettest"
	"stageload/transform/setup"
	tt "stageload/transform/transformtest"
)

// orders selects the orders from first to last.
func orders(first, last int) string {
	return fmt.Sprintf("SELECT n::INT AS n, 'item ' || n AS item, (n * 1.25)::DECIMAL(9,2) AS price FROM range(%d, %d) t(n)", first, last+1)
}

// export returns a Parquet file for each query, uncompressed and in row groups of 2,048 rows.
func export(t *testing.T, queries ...string) (files []string) {
	t.Helper()
	dir, sql := t.TempDir(), ""
	for i, query := range queries {
		sql += fmt.Sprintf("COPY (%s) TO '%d' (FORMAT parquet, ROW_GROUP_SIZE 2048, COMPRESSION uncompressed);", query, i)
	}
	parquettest.DuckDB(t, dir, sql)
	for i := range queries {
		data, err := os.ReadFile(filepath.Join(dir, strconv.Itoa(i)))
		tt.Check(t, err)
		files = append(files, string(data))
	}
	return files
}

// newSite returns a site that detects its format, and reads some columns or else all.
func newSite(t *testing.T, columns ...string) *tt.Site {
	site := tt.NewSiteWith(t, setup.Settings{})
	for _, name := range columns {
		site.Job.Settings.Columns = append(site.Job.Settings.Columns, tt.Column(t, name, "", specs.Source{}))
	}
	return site
}

// wantNumbered checks that the stage has the orders from 1 to last of one file, each under its row number.
func wantNumbered(t *testing.T, site *tt.Site, last int) {
	t.Helper()
	rows := site.Rows(t)
	for i, row := range rows {
		if row["n"] != strconv.Itoa(i+1) || row["id"] != strconv.Itoa(1_000_000_001+i) {
			t.Fatalf("row %d is %v", i+1, row)
		}
	}
	if len(rows) != last {
		t.Errorf("the stage has %d rows, want %d", len(rows), last)
	}
}
