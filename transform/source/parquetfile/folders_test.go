package parquetfile_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"stageload/stage"
	"stageload/stage/specs"
	tt "stageload/transform/transformtest"
)

func TestHivesFoldersGiveColumns(t *testing.T) {
	files := export(t, "SELECT 1 AS n", "SELECT 2 AS n", "SELECT 3 AS n")
	site := newSite(t)
	site.Write(t, "n=9/Day=2024-03-05/_src=a%2Fb/part-0.parquet", files[0])
	site.Write(t, "n=9/Day=2024-03-06/_src=__HIVE_DEFAULT_PARTITION__/part-0.parquet", files[0])
	for _, clutter := range []string{"_SUCCESS", "n=9/.part-0.parquet.crc", "_temporary/0/part-1.parquet"} {
		site.Write(t, clutter, files[1])
	}
	site.Job.Settings.Columns = []specs.Column{tt.Column(t, "*", "", specs.Source{}), tt.Column(t, "day", "DATE", specs.Source{})}
	tt.WantRun(t, site, 2, 0)
	site.Write(t, "n=9/Day=2024-03-07/_src=c/part-0.parquet", files[1])
	tt.WantRun(t, site, 1, 0)
	site.Job.Settings.Columns = nil
	site.Write(t, "n=9/Day=2024-03-08/_src=c/part-0.parquet", files[1])
	tt.WantRun(t, site, 1, 0)
	want := []tt.Row{
		{"id": "1000000001", "n": "1", "day": "2024-03-05", "_src": "a/b"},
		{"id": "2000000001", "n": "1", "day": "2024-03-06"},
		{"id": "3000000001", "n": "2", "day": "2024-03-07", "_src": "c"},
		{"id": "4000000001", "n": "2", "day": "2024-03-08", "_src": "c"},
	}
	if diff := cmp.Diff(want, site.Rows(t)); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}

	site.Write(t, "n=9/Day=2024-03-09/_src=c/hour=1/part-0.parquet", files[2])
	tt.WantSetAside(t, site, `its folders give "hour", which the table lacks`)
	site.Job.Settings.Columns = []specs.Column{tt.Column(t, "*", "", specs.Source{}), tt.Column(t, "hour", "", specs.Source{})}
	tt.WantRun(t, site, 1, 0)
	tt.WantColumn(t, site, "hour", "", "", "", "", "1")
}

func TestTablesWithALogAreRefused(t *testing.T) {
	file := export(t, orders(1, 3))[0]
	for log, kind := range map[string]string{
		"_delta_log/00000000000000000000.json": "a Delta Lake",
		".hoodie/hoodie.properties":            "a Hudi",
		"metadata/v1.metadata.json":            "an Iceberg",
		"metadata/notes.txt":                   "",
	} {
		site := newSite(t)
		site.Write(t, "orders/"+log, "{}\n")
		site.Job.Inputs.Patterns = []string{site.Write(t, "orders/data/day=1/part-0.parquet", file)}
		if kind == "" {
			tt.WantRun(t, site, 3, 0)
			continue
		}
		_, err := site.Run(t)
		tt.WantError(t, err, stage.ErrRefused, "/orders/ is "+kind+" table")
	}
}
