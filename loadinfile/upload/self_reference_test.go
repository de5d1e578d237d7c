package upload_test

import (
	"testing"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/markers"
	"stageload/loadinfile/mysqltest"
	"stageload/stage/ledger"
)

// tree makes a table whose column a refers to its k, and whose b refers to another table.
var tree = []string{
	"CREATE TABLE kinds (b INT PRIMARY KEY)", "INSERT INTO kinds VALUES (0), (1)",
	"CREATE TABLE t (k INT PRIMARY KEY, a INT, b INT, FOREIGN KEY (a) REFERENCES t (k) ON DELETE CASCADE, FOREIGN KEY (b) REFERENCES kinds (b))",
}

func TestChildrenMayComeBeforeTheirParents(t *testing.T) {
	mysqltest.Each(t, func(t *testing.T, server *mysqltest.Server) {
		for _, on := range []markers.OnDuplicate{markers.FailOnDuplicate, markers.SkipOnDuplicate, markers.ReplaceOnDuplicate, markers.UpdateOnDuplicate} {
			f := withTable(t, server, on, tree...)
			deliver(t, f, "1.csv", "1,2,0", "2,4,0")
			f.MustFail(t, conn.ErrBadRows, "1.csv line 3", `a is "4"`)
			wantRows(t, f)
			deliver(t, f, "2.csv", "3,3,0", "4,1,0")
			f.MustLoad(t, 4)
			wantRows(t, f, "1,2,0", "2,4,0", "3,3,0", "4,1,0")
			if on.KeepsLast() { // and no child goes with its parent
				deliver(t, f, "3.csv", "2,5,1", "5,,1")
				f.MustLoad(t, 2)
				wantRows(t, f, "1,2,0", "2,5,1", "3,3,0", "4,1,0", "5,,1")
			}
		}
	})
}

func TestOnlyOrphansAndTheirDescendantsAreSetApart(t *testing.T) {
	f := withTable(t, mysqltest.One(t), markers.FailOnDuplicate, tree...)
	f.DB.Exec(t, "INSERT /*+ SET_VAR(foreign_key_checks = 0) */ INTO t VALUES (0, 99, 0)")
	deliver(t, f, "1.csv", "1,6,0", "2,3,0", "3,99,0")
	deliver(t, f, "2.csv", "4,5,0", "5,,7", "6,,0")
	f.Options.SkipBadRows = true
	if refused := f.MustLoad(t, 6).Refused; refused != 4 {
		t.Errorf("%d rows were refused", refused)
	}
	wantRows(t, f, "0,99,0", "1,6,0", "6,,0")
	f.WantInt(t, 4, "SELECT COUNT(*) FROM stageload_rejects")
}

func TestOrphansWaitWhileTheStageGrows(t *testing.T) {
	f := withTable(t, mysqltest.One(t), markers.FailOnDuplicate, tree...)
	deliver(t, f, "1.csv", "1,2,0")
	f.Options.Growing, f.Options.SkipBadRows = true, true
	f.MustFail(t, ledger.ErrUnfinished)
	f.WantInt(t, 0, "SELECT COUNT(*) FROM stageload_chunks")
}

func TestAReplacedRowLeavesNoOrphanInAnotherTable(t *testing.T) {
	f := withTable(t, mysqltest.One(t), markers.ReplaceOnDuplicate,
		"CREATE TABLE t (k INT PRIMARY KEY, a INT, b INT UNIQUE, FOREIGN KEY (a) REFERENCES t (k))", "INSERT INTO t VALUES (1, NULL, 7)",
		"CREATE TABLE child (k INT, FOREIGN KEY (k) REFERENCES t (k))", "INSERT INTO child VALUES (1)")
	deliver(t, f, "1.csv", "2,,7")
	f.MustFail(t, conn.ErrBadRows, "`child` would be left", `k is "1"`)
	wantRows(t, f, "1,,7")
}
