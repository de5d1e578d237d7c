package loadinfile_test

import (
	"testing"

	"stageload/loadinfile/loadtest"
	"stageload/loadinfile/mysqltest"
	"stageload/loadinfile/throttle"
	tt "stageload/transform/transformtest"
)

// watchWriters has each row of the tables note in `seen` how many loads it sees, and linger so that they overlap.
func watchWriters(f *loadtest.Fixture, t *testing.T, tables ...string) {
	t.Helper()
	f.DB.Exec(t, "CREATE TABLE seen (id BIGINT, n INT)")
	for _, table := range tables {
		f.CreateTable(t, table, "ENGINE=InnoDB")
		f.DB.Exec(t, "CREATE TRIGGER "+table+" BEFORE INSERT ON "+table+" FOR EACH ROW BEGIN DO SLEEP(0.005);"+
			" INSERT INTO seen SELECT NEW.id, COUNT(*) FROM information_schema.PROCESSLIST"+
			" WHERE DB = DATABASE() AND INFO RLIKE '^(LOAD|DO SLEEP|INSERT INTO seen)'; END")
	}
}

func TestConnectionsLimitTheTablesAtWork(t *testing.T) {
	f := loadtest.New(t, mysqltest.One(t), 3)
	watchWriters(f, t, "access_log_0", "access_log_1", "access_log_2")
	f.MustLoad(t, 300)
	f.WantInt(t, 2, "SELECT MAX(n) FROM seen")
}

func TestConnectionsChangeDuringALoad(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	f := loadtest.Empty(t, mysqltest.One(t), 3)
	f.Job.ChunkSize = 1 << 10
	f.Add(t, "a", 1, 900)
	watchWriters(f, t, "access_log_0", "access_log_1", "access_log_2")
	f.Options.Limits.Connections = 1
	st, sum := f.Open(t)
	loader, ended := f.NewLoader(t, st), make(chan error)
	go func() { ended <- loader.Load(t.Context(), sum.Spec) }()
	loadtest.Eventually(t, f.DB, "SELECT COUNT(*) > 20 FROM seen")
	f.WantInt(t, 1, "SELECT MAX(n) FROM seen")
	loader.SetLimits(throttle.Limits{Connections: 3})
	loadtest.Eventually(t, f.DB, "SELECT MAX(n) = 3 FROM seen")
	loader.SetLimits(throttle.Limits{Connections: 1})
	loadtest.Eventually(t, f.DB, "SELECT IS_USED_LOCK('stageload:writer:1') IS NULL AND IS_USED_LOCK('stageload:writer:2') IS NULL"+
		" AND (SELECT COUNT(*) FROM seen) < 900")
	loader.SetLimits(throttle.Limits{Connections: 3})
	tt.Check(t, <-ended)
	f.WantComplete(t)
}
