package upload_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/inspect"
	"stageload/loadinfile/loadtest"
	"stageload/loadinfile/markers"
	"stageload/loadinfile/mysqltest"
	"stageload/shards"
	"stageload/stage/ledger"
	"stageload/stage/specs"
	tt "stageload/transform/transformtest"
)

func refusedRows(f *loadtest.Fixture, t *testing.T) (rows []markers.RefusedRow) {
	t.Helper()
	_, sum := f.Open(t)
	tt.Check(t, inspect.Refused(t.Context(), sum.Spec, sum.Removals, f.Databases(t), func(r markers.RefusedRow) error {
		rows = append(rows, r)
		return nil
	}))
	return rows
}

// wantRefused checks which lines of a.log are refused, and that all others are in the table once.
func wantRefused(f *loadtest.Fixture, t *testing.T, reason string, lines ...int64) {
	t.Helper()
	var got []int64
	var sum int64
	for _, r := range refusedRows(f, t) {
		got, sum = append(got, r.Line()), sum+r.Line()
		if !strings.Contains(r.Error, reason) || !strings.HasSuffix(r.Input, "a.log") || !strings.Contains(string(r.Text), fmt.Sprintf("/a/%d", r.Line())) {
			t.Errorf("%s: %s", r, r.Text)
		}
	}
	slices.Sort(got)
	if !slices.Equal(got, lines) {
		t.Errorf("the lines %v are refused, want %v", got, lines)
	}
	f.WantInt(t, 300-int64(len(lines)), "SELECT COUNT(*) FROM access_log")
	f.WantInt(t, 300*301/2-sum, "SELECT SUM(bytes) FROM access_log WHERE url = CONCAT('/a/', bytes)")
}

func TestRefusedRowsAreNamedOrSetApart(t *testing.T) {
	guards := map[string][]string{
		"small": {"ALTER TABLE access_log ADD CONSTRAINT small CHECK (bytes NOT IN (7, 8, 300))"},
		"foreign key": {
			"CREATE TABLE sizes (n BIGINT UNSIGNED PRIMARY KEY)",
			"INSERT INTO sizes WITH RECURSIVE s (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < 299) SELECT n FROM s WHERE n NOT IN (7, 8)",
			"ALTER TABLE access_log ADD FOREIGN KEY (bytes) REFERENCES sizes (n)",
		},
		"Duplicate entry": {"ALTER TABLE access_log ADD twin BIGINT AS (IF(bytes IN (7, 8, 300), 6, bytes)) STORED UNIQUE"},
		"not that one": {"CREATE TRIGGER picky BEFORE INSERT ON access_log FOR EACH ROW" +
			" IF NEW.bytes IN (7, 8, 300) THEN SIGNAL SQLSTATE 'HY000' SET MESSAGE_TEXT = 'not that one'; END IF"},
	}
	mysqltest.Each(t, func(t *testing.T, server *mysqltest.Server) {
		for reason, statements := range guards {
			t.Run(reason, func(t *testing.T) {
				f := loadtest.New(t, server, 1)
				f.Options.RetryFor = 0
				f.CreateTable(t, "access_log", "ENGINE=InnoDB")
				for _, statement := range statements {
					f.DB.Exec(t, statement)
				}
				f.MustFail(t, conn.ErrBadRows, "a.log line 7: ", "a.log line 8: ", reason, "--skip-bad-rows")
				f.WantInt(t, 0, "SELECT (SELECT COUNT(*) FROM access_log) + (SELECT COUNT(*) FROM stageload_rejects)")

				f.Options.SkipBadRows, f.Options.MaxRejects = true, ledger.RejectLimit{Count: 2}
				f.MustFail(t, conn.ErrBadRows, "the 2 that --max-rejects allows", "a.log line 300: ")
				f.Options.MaxRejects.Count = 3
				if _, err := f.Load(t); err != nil || f.Status(t)[0].Refused != 3 || len(f.Status(t)[0].Failures) > 0 {
					t.Fatalf("%v; the status is %+v", err, f.Status(t))
				}
				f.MustLoad(t, 0)
				wantRefused(f, t, reason, 7, 8, 300)
			})
		}
	})
}

func TestRefusedRowsOfASortedStageWithoutIDs(t *testing.T) {
	mysqltest.Each(t, func(t *testing.T, server *mysqltest.Server) {
		f := loadtest.Empty(t, server, 1)
		f.Job.Settings.PrimaryKey = []string{"url"}
		f.Job.Settings.Columns = []specs.Column{{Column: shards.Column{Name: "url"}}, {Column: shards.Column{Name: "bytes"}}}
		f.Add(t, "a", 1, 300)
		f.CreateTable(t, "access_log", "ADD CONSTRAINT small CHECK (bytes NOT IN (9, 100))")
		f.Options.SkipBadRows, f.Options.MaxRejects, f.Options.OnDuplicate = true, ledger.DefaultRejectLimit, markers.ReplaceOnDuplicate
		f.MustLoad(t, 300)
		wantRefused(f, t, "small", 9, 100)
	})
}

func TestTheLimitOfRefusedRowsSpansDatabases(t *testing.T) {
	f := loadtest.Empty(t, mysqltest.One(t), 2)
	f.AddDatabase(t)
	f.Add(t, "a", 1, 300)
	f.CreateTable(t, "access_log_0", "ADD CHECK (bytes > 12)")
	f.DB = f.Dbs[1]
	f.CreateTable(t, "access_log_1", "ADD CHECK (bytes > 12)")
	f.Options.SkipBadRows, f.Options.MaxRejects = true, ledger.DefaultRejectLimit
	f.MustFail(t, conn.ErrBadRows, "the 10 that --max-rejects allows")
	if n := len(refusedRows(f, t)); n == 0 || n > 10 {
		t.Errorf("%d rows are refused", n)
	}
}

func TestATableWhoseRowsWereAllRefusedIsNotEmptied(t *testing.T) {
	f := loadtest.Empty(t, mysqltest.One(t), 1)
	f.Add(t, "a", 1, 5)
	f.CreateTable(t, "access_log", "ADD CHECK (bytes > 5)")
	f.Options.SkipBadRows, f.Options.MaxRejects = true, ledger.DefaultRejectLimit
	f.MustLoad(t, 5)
	f.Add(t, "b", 6, 9)
	f.MustLoad(t, 4)
	f.WantInt(t, 4, "SELECT COUNT(*) FROM access_log")
}
