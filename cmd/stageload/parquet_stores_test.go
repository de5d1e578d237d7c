package main

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"testing"

	"stageload/stage"
	"stageload/stage/ledger"
	"stageload/stage/specs"
	"stageload/stage/store"
	"stageload/stage/store/storetest"
	"stageload/transform/logformat/parquet/parquettest"
	"stageload/transform/setup"
	tt "stageload/transform/transformtest"
)

// rangeCounter counts what is fetched by ranges.
type rangeCounter struct {
	store.Store
	requests, bytes atomic.Int64
}

func (c *rangeCounter) ReadRange(ctx context.Context, file store.File, offset int64, buf []byte) error {
	c.requests.Add(1)
	c.bytes.Add(int64(len(buf)))
	return c.Store.ReadRange(ctx, file, offset, buf)
}

func TestOnlyTheNeededColumnsOfParquetAreFetched(t *testing.T) {
	storetest.HDFS(t).Setenv(t)
	dir := t.TempDir()
	parquettest.DuckDB(t, dir, "COPY (SELECT n, repeat(md5(n::TEXT), 20) AS pad FROM range(8192) t(n)) TO 'wide' "+
		"(FORMAT parquet, ROW_GROUP_SIZE 2048, COMPRESSION uncompressed)")
	file, err := os.ReadFile(filepath.Join(dir, "wide"))
	tt.Check(t, err)
	for name, folder := range map[string]string{"s3": storetest.S3(t).Folder(t), "hdfs": storetest.HDFS(t).Folder()} {
		t.Run(name, func(t *testing.T) {
			site := tt.NewSiteWith(t, setup.Settings{Columns: []specs.Column{tt.Column(t, "n", "", specs.Source{})}})
			files, url := &rangeCounter{Store: store.New()}, store.Join(folder, "orders", "part-0.parquet")
			site.Job.Store, site.Job.Inputs.Patterns = files, []string{folder}
			storetest.Put(t, files, url, file)
			tt.WantRun(t, site, 8192, 0)
			for i, n := range site.Column(t, "n") {
				if n != strconv.Itoa(i) {
					t.Fatalf("row %d has %s", i+1, n)
				}
			}
			if requests, bytes := files.requests.Load(), files.bytes.Load(); requests > 12 || bytes > int64(len(file))/50 {
				t.Errorf("%d requests fetched %d of %d bytes", requests, bytes, len(file))
			}

			// S3 has an ETag to prove the column that was never fetched, and HDFS has not.
			tt.Check(t, files.Remove(t.Context(), url))
			storetest.Put(t, files, store.Join(folder, "archive", "part-0.parquet"), file)
			if name == "hdfs" {
				tt.WantSetAside(t, site, "the others were never fetched")
				site.Job.Identity = ledger.ByContent
			}
			tt.WantRun(t, site, 0, 0)
			site.Job.Identity = ledger.Auto
			tt.WantRun(t, site, 0, 0)

			storetest.Put(t, files, store.Join(folder, "lake", "_delta_log", "0.json"), []byte("{}\n"))
			storetest.Put(t, files, store.Join(folder, "lake", "part-1.parquet"), file)
			_, err := site.Run(t)
			tt.WantError(t, err, stage.ErrRefused, "is a Delta Lake table")
		})
	}
}
