package index_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"stageload/loadinfile/index"
	"stageload/loadinfile/loadtest"
	"stageload/loadinfile/mysqltest"
	tt "stageload/transform/transformtest"
)

func TestIndexBuildsWaitForASlot(t *testing.T) {
	f := loadtest.New(t, mysqltest.One(t), 3)
	other, err := f.DB.DB.Conn(t.Context())
	tt.Check(t, err)
	defer other.Close()
	tt.Check(t, other.QueryRowContext(t.Context(), "SELECT GET_LOCK('stageload:builder:0', 60)").Scan(new(int)))
	f.Options.Limits.IndexBuilds, f.Options.Limits.Connections, f.Options.RetryFor = 1, 1, time.Nanosecond
	ended := make(chan error)
	go func() {
		_, err := f.Load(t)
		ended <- err
	}()
	loadtest.Eventually(t, f.DB, "SELECT COUNT(*) FROM information_schema.TABLES WHERE TABLE_SCHEMA = DATABASE() AND TABLE_NAME = 'access_log_2'")
	loadtest.Eventually(t, f.DB, "SELECT COALESCE(SUM(row_count), 0) = 300 FROM stageload_chunks")
	for shard := range 3 {
		if loadtest.IndexCount(t, f.DB, fmt.Sprint("access_log_", shard)) > 0 {
			t.Errorf("table %d got its index out of turn", shard)
		}
	}
	tt.Check(t, other.QueryRowContext(t.Context(), "SELECT RELEASE_ALL_LOCKS()").Scan(new(int)))
	tt.Check(t, <-ended)
	f.WantComplete(t)
}

// watchFor returns a trap that holds nothing up, and springs once the fixture has sent some statements.
func watchFor(t *testing.T, f *loadtest.Fixture, statements ...string) *mysqltest.Trap {
	t.Helper()
	proxy := mysqltest.NewProxy(t, f.Server.Addr)
	f.Dsns = []string{strings.Replace(f.DB.DSN, f.Server.Addr, proxy.Addr, 1) + "?tls=false"}
	trap := proxy.Trap(mysqltest.Point{Statements: statements})
	trap.Release()
	return trap
}

func TestSmallBuildsGoOnBesideTwoLargeOnes(t *testing.T) {
	f := loadtest.New(t, mysqltest.One(t), 1)
	other, err := f.DB.DB.Conn(t.Context())
	tt.Check(t, err)
	defer other.Close()
	_, err = other.ExecContext(t.Context(), "DO GET_LOCK('stageload:builder:0', 60), GET_LOCK('stageload:builder:1', 60)")
	tt.Check(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	if _, err := f.LoadUntil(ctx, t); err != nil {
		t.Error(err)
	}
	_, err = other.ExecContext(t.Context(), "DO RELEASE_ALL_LOCKS()")
	tt.Check(t, err)
	f.WantComplete(t)
}

func TestTheBufferFollowsTheTable(t *testing.T) {
	// The user's rows are in no marker, so only the server's estimate tells of them.
	const others = 60_000
	f := loadtest.WithUserTable(t, mysqltest.One(t), "ADD INDEX (ts)")
	f.DB.Exec(t, fmt.Sprintf("INSERT INTO access_log (ts) WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 250)"+
		" SELECT NOW() FROM n a, n b LIMIT %d", others))
	f.DB.Rows(t, "ANALYZE TABLE access_log")
	f.Options.RebuildIndexes = true
	raised := fmt.Sprintf("GREATEST(@@innodb_ddl_buffer_size, CAST(%d ", index.BufferSize(others, 1))
	trap := watchFor(t, f, raised, "ADD KEY")
	f.MustLoad(t, 300)
	if !trap.Sprung() {
		t.Errorf("no %s came before the ALTER", raised)
	}
}
