package preflight_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"stageload/loadinfile/loadtest"
	"stageload/loadinfile/mysqltest"
	"stageload/shards"
	"stageload/stage"
	"stageload/stage/specs"
	tt "stageload/transform/transformtest"
)

// wideFixture stages two rows of a CSV file that has n columns of a type. Their names are as long
// as asked.
func wideFixture(t *testing.T, server *mysqltest.Server, n int, sqlType string, nameLength int) *loadtest.Fixture {
	t.Helper()
	columnType, err := shards.ParseType(sqlType)
	tt.Check(t, err)
	f := loadtest.Empty(t, server, 1)
	f.Job.ChunkSize = 0
	names := make([]string, n)
	for i := range names {
		names[i] = fmt.Sprintf("q%0*d", nameLength-1, i)
		f.Job.Settings.Columns = append(f.Job.Settings.Columns, specs.Column{Column: shards.Column{Name: names[i], Type: columnType}})
	}
	f.Write(t, "a.csv", strings.Join(names, ",")+"\n"+strings.Repeat(strings.Repeat("7,", n-1)+"8\n", 2))
	f.MustRun(t)
	return f
}

// At each limit, the widest table loads; and one that is a column wider is refused, as the server
// would refuse it.
func TestTheLimitsOfWidthAreTheServers(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	mysqltest.Each(t, func(t *testing.T, server *mysqltest.Server) {
		for _, c := range []struct {
			most       int
			sqlType    string
			nameLength int
			refusal    string // of one more
		}{
			{253, "VARCHAR(64)", 4, "make the longest VARCHAR columns TEXT"},
			{996, "BIGINT", 4, "InnoDB has room for 8125"},
			{795, "MEDIUMTEXT", 64, "MariaDB allows"},
			{shards.MaxColumns - 1, "MEDIUMTEXT", 5, ""},
		} {
			if c.refusal == "MariaDB allows" && !isMariaDB(t, server) {
				continue
			}
			f := wideFixture(t, server, c.most, c.sqlType, c.nameLength)
			f.MustLoad(t, 2)
			if n := f.DB.Int(t, fmt.Sprintf("SELECT COUNT(*) FROM access_log WHERE q%0*d = 8", c.nameLength-1, c.most-1)); n != 2 {
				t.Errorf("%d rows of %d %s have their last value", n, c.most, c.sqlType)
			}
			if c.refusal == "" {
				continue
			}
			f = wideFixture(t, server, c.most+1, c.sqlType, c.nameLength)
			if _, err := f.Load(t); !errors.Is(err, stage.ErrRefused) || !strings.Contains(err.Error(), c.refusal) {
				t.Errorf("%d of %s: got %v, want %q", c.most+1, c.sqlType, err, c.refusal)
			}
			_, sum := f.Open(t)
			if _, err := f.DB.DB.Exec(sum.Spec.Layout.CreateTable("t", "utf8mb4_bin")); err == nil {
				t.Errorf("the server takes %d of %s", c.most+1, c.sqlType)
			}
		}
	})
}

func TestAWideTableDoesNotStopAReplica(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	mysqltest.EachOwn(t, mysqltest.PrimaryFlags, func(t *testing.T, primary *mysqltest.Server) {
		replica, widestStrict := primary.Replica(t), 196
		if isMariaDB(t, primary) {
			widestStrict = 383
		}
		wideFixture(t, primary, widestStrict, "MEDIUMTEXT", 4).MustLoad(t, 2)
		replica.CatchUp(t)

		f := wideFixture(t, primary, widestStrict+1, "MEDIUMTEXT", 4)
		const remedy = "SET GLOBAL innodb_strict_mode = OFF"
		if _, err := f.Load(t); !errors.Is(err, stage.ErrRefused) || !strings.Contains(err.Error(), remedy) {
			t.Fatalf("got %v", err)
		}
		replica.Exec(t, remedy)
		replica.StopReplication(t)
		replica.StartReplication(t)
		primary.Exec(t, remedy)
		f.MustLoad(t, 2)
		replica.CatchUp(t)
		if n := replica.Copy(t, f.DB).Int(t, "SELECT COUNT(*) FROM access_log WHERE q001 = '7'"); n != 2 {
			t.Errorf("the replica has %d rows", n)
		}
	})
}

func isMariaDB(t *testing.T, server *mysqltest.Server) bool {
	t.Helper()
	return strings.Contains(server.Database(t).Strings(t, "SELECT VERSION()")[0], "MariaDB")
}
