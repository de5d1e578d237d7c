package verify_test

import (
	"testing"

	"stageload/loadinfile/loadtest"
	"stageload/loadinfile/markers"
	"stageload/loadinfile/mysqltest"
	"stageload/loadinfile/verify"
	"stageload/shards"
	"stageload/stage/specs"
	"stageload/transform/setup"
	tt "stageload/transform/transformtest"
)

func TestOnlyAnUpdateThatRespellsAKeyExplainsAnAbsentOne(t *testing.T) {
	mysqltest.Each(t, func(t *testing.T, server *mysqltest.Server) {
		f := loadtest.Empty(t, server, 1)
		f.DB.Exec(t, "CREATE TABLE t (k VARCHAR(9) PRIMARY KEY) COLLATE utf8mb4_general_ci")
		f.DB.Exec(t, "INSERT INTO t VALUES ('a'), ('b'), ('c')")
		f.Options.OnDuplicate = markers.UpdateOnDuplicate
		f.Job.Settings = setup.Settings{Format: "csv", Table: "t", PrimaryKey: shards.Index{"k"},
			Columns: []specs.Column{tt.Column(t, "k", "VARCHAR(9)", specs.Source{Field: "k"})}}
		for _, file := range [][2]string{{"1.csv", "k\na\nb\nc\n"}, {"2.csv", "k\nC\n"}} {
			f.Write(t, file[0], file[1])
			f.MustRun(t)
		}
		f.MustLoad(t, 4)
		wantFindings := func(want int) {
			t.Helper()
			st, sum := f.Open(t)
			tables, err := f.NewLoader(t, st).Verify(t.Context(), sum, sum.Spec, verify.Scope{FirstBatch: 1})
			if err != nil || len(tables[0].Findings) != want {
				t.Errorf("got %+v, %v, want %d findings", tables, err, want)
			}
		}
		wantFindings(0)
		f.DB.Exec(t, "DELETE FROM t WHERE k = 'b'")
		wantFindings(1)
	})
}
