package upload_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/loadtest"
	"stageload/loadinfile/markers"
	"stageload/loadinfile/mysqltest"
	"stageload/stage"
	"stageload/stage/ledger"
	"stageload/stage/specs"
	"stageload/transform/setup"
	tt "stageload/transform/transformtest"
)

// withTable returns a fixture for CSV files with the columns k, a and b, after some statements have made its table t.
func withTable(t *testing.T, server *mysqltest.Server, on markers.OnDuplicate, statements ...string) *loadtest.Fixture {
	t.Helper()
	f := loadtest.Empty(t, server, 1)
	f.Job.Settings = setup.Settings{Format: "csv", Table: "t"}
	for _, name := range []string{"k", "a", "b"} {
		f.Job.Settings.Columns = append(f.Job.Settings.Columns, tt.Column(t, name, "INT", specs.Source{Field: name, Nulls: []string{""}}))
	}
	f.Options.OnDuplicate, f.Options.MaxRejects = on, ledger.DefaultRejectLimit
	for _, statement := range statements {
		f.DB.Exec(t, statement)
	}
	return f
}

// deliver stages a file, which is a chunk of its own.
func deliver(t *testing.T, f *loadtest.Fixture, name string, rows ...string) {
	t.Helper()
	f.Write(t, name, "k,a,b\n"+strings.Join(rows, "\n")+"\n")
	f.MustRun(t)
}

func wantRows(t *testing.T, f *loadtest.Fixture, want ...string) {
	t.Helper()
	if got := f.DB.Strings(t, "SELECT CONCAT(k, ',', COALESCE(a, ''), ',', COALESCE(b, '')) FROM t ORDER BY k"); !slices.Equal(got, want) {
		t.Errorf("the table has %q, want %q", got, want)
	}
}

func TestAnUpdateRefusesARowThatMeetsTheWrongOne(t *testing.T) {
	const rows = "INSERT INTO t (k, a, b) VALUES (1, 10, 0), (2, 20, 0)"
	mysqltest.Each(t, func(t *testing.T, server *mysqltest.Server) {
		for _, c := range []struct {
			setUp     []string
			row, want string
		}{
			{[]string{"CREATE TABLE t (k INT PRIMARY KEY, a INT UNIQUE, b INT)", rows}, "3,10,7", "never changes a primary key"},
			{[]string{"CREATE TABLE t (n SERIAL PRIMARY KEY, k INT UNIQUE, a INT UNIQUE, b INT)", rows}, "1,20,7", "keys of two rows"},
			{[]string{
				"CREATE TABLE t (k INT PRIMARY KEY, a INT UNIQUE, b INT)", rows,
				"CREATE TABLE child (a INT, FOREIGN KEY (a) REFERENCES t (a) ON UPDATE CASCADE)", "INSERT INTO child VALUES (10)",
			}, "1,11,7", "it would change a, which the foreign key"},
			{[]string{
				"CREATE TABLE t (k INT UNIQUE, a INT, b INT, code INT DEFAULT 0 UNIQUE)", "INSERT INTO t VALUES (1, 10, 0, 0), (2, 20, 0, 2)",
			}, "3,30,7", "defaults collide with another row in the unique key (code)"},
		} {
			f := withTable(t, server, markers.UpdateOnDuplicate, c.setUp...)
			deliver(t, f, "1.csv", "2,20,5", c.row, "1,10,6")
			f.MustFail(t, conn.ErrBadRows, c.want, "1.csv line 3")
			wantRows(t, f, "1,10,0", "2,20,0")
			f.Options.SkipBadRows = true
			if got := f.MustLoad(t, 3).Outcome; got != (markers.Outcome{Duplicates: markers.Duplicates{Updated: 2}, Refused: 1}) {
				t.Errorf("%s: the outcome is %+v", c.row, got)
			}
			wantRows(t, f, "1,10,6", "2,20,5")
		}
	})
}

func TestAnUpdateKeepsAColumnThatAFileLacks(t *testing.T) {
	for format, files := range map[string][2]string{
		"csv":  {"k,a,b\n1,11,\n", "k,a\n3,30\n2,21\n"},
		"json": {`{"k":1,"a":11,"b":null}` + "\n", `{"k":3,"a":30}` + "\n" + `{"k":2,"a":21}` + "\n"},
	} {
		f := withTable(t, mysqltest.One(t), markers.UpdateOnDuplicate, "CREATE TABLE t (k INT PRIMARY KEY, a INT, b INT)", "INSERT INTO t VALUES (1, 10, 5), (2, 20, 5)")
		f.Job.Settings.Format = format
		f.Write(t, "1.data", files[0])
		f.Write(t, "2.data", files[1])
		f.MustRun(t)
		f.MustFail(t, conn.ErrBadRows, "refuses rows: "+filepath.Join(f.Logs, "2.data"), "lacks the column b", "--overwrite-absent")
		wantRows(t, f, "1,10,5", "2,20,5")
		f.Options.OverwriteAbsent = true
		f.MustLoad(t, 3)
		wantRows(t, f, "1,11,", "2,21,", "3,30,")
	}
}

func TestAnUpdateNamesThePrivilegesAndTheKeyThatItNeeds(t *testing.T) {
	mysqltest.Each(t, func(t *testing.T, server *mysqltest.Server) {
		f := withTable(t, server, markers.UpdateOnDuplicate, "CREATE TABLE t (k INT, a INT, b INT) PARTITION BY HASH (k) PARTITIONS 2", "INSERT INTO t VALUES (1, 0, 0)")
		f.Dsns[0] = loadtest.Grant(t, f, "CREATE, INSERT, SELECT")
		deliver(t, f, "1.csv", "1,1,", "2,2,2")
		f.MustFail(t, stage.ErrRefused, "lacks UPDATE, CREATE TEMPORARY TABLES;")
		loadtest.Follow(t, f)
		f.MustFail(t, stage.ErrRefused, "t has none", "ADD UNIQUE")
		f.WantUntouched(t)
		f.DB.Exec(t, "ALTER TABLE t ADD UNIQUE (k)")
		f.WantDuplicates(t, 2, markers.Duplicates{Updated: 1})
		wantRows(t, f, "1,1,", "2,2,2")
	})
}
