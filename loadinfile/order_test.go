package loadinfile_test

import (
	"database/sql"
	"fmt"
	"strings"
	"testing"
	"time"

	"stageload/loadinfile/loadtest"
	"stageload/loadinfile/markers"
	"stageload/loadinfile/mysqltest"
	"stageload/loadinfile/throttle"
	"stageload/stage"
	"stageload/stage/ledger"
	"stageload/transform/setup"
	tt "stageload/transform/transformtest"
)

// heldLoad is a load with default limits, whose first chunk is held up just before its rows are sent.
type heldLoad struct {
	trap  *mysqltest.Trap
	ended chan error
}

func holdFirstChunk(t *testing.T, f *loadtest.Fixture) heldLoad {
	t.Helper()
	proxy := mysqltest.NewProxy(t, f.Server.Addr)
	f.Dsns[0] = strings.Replace(f.Dsns[0], f.Server.Addr, proxy.Addr, 1) + "?tls=false"
	h := heldLoad{trap: proxy.Trap(mysqltest.Point{Statements: []string{"BEGIN", "LOAD DATA"}}), ended: make(chan error, 1)}
	limits := f.Options.Limits
	f.Options.Limits = throttle.Limits{Connections: 1}
	st, sum := f.Open(t)
	loader := f.NewLoader(t, st)
	go func() { h.ended <- loader.Load(t.Context(), sum.Spec) }()
	for !h.trap.Sprung() {
		select {
		case err := <-h.ended:
			t.Fatalf("the load ended early: %v", err)
		case <-time.After(time.Millisecond):
		}
	}
	loader.SetLimits(limits)
	return h
}

// uncommittedRows counts the rows of the table, with those of open transactions.
func uncommittedRows(t *testing.T, f *loadtest.Fixture) (rows int64) {
	t.Helper()
	tx, err := f.DB.DB.BeginTx(t.Context(), &sql.TxOptions{Isolation: sql.LevelReadUncommitted})
	tt.Check(t, err)
	defer func() { tt.Check(t, tx.Rollback()) }()
	tt.Check(t, tx.QueryRow("SELECT COUNT(*) FROM access_log").Scan(&rows))
	return rows
}

// awaitSent waits until the chunks after the first, up to some number, have been sent.
func awaitSent(t *testing.T, f *loadtest.Fixture, through int64) {
	t.Helper()
	st, _ := f.Open(t)
	var want int64
	for chunk, err := range st.Chunks(t.Context(), 0, stage.Position{}) {
		tt.Check(t, err)
		if chunk.Number > 1 && chunk.Number <= through {
			want += chunk.Rows
		}
	}
	for deadline := time.Now().Add(time.Minute); uncommittedRows(t, f) != want; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%d rows are sent, want %d", uncommittedRows(t, f), want)
		}
	}
}

func TestLaterChunksLoadAtOnceButCommitAfterTheFirst(t *testing.T) {
	mysqltest.Each(t, func(t *testing.T, server *mysqltest.Server) {
		f := loadtest.New(t, server, 1)
		f.Dsns[0], f.Options.Limits = loadtest.Grant(t, f, "CREATE, INSERT, SELECT, ALTER"), throttle.Limits{}
		load := holdFirstChunk(t, f)
		awaitSent(t, f, 4)
		f.WantInt(t, 0, "SELECT COUNT(*) FROM access_log")
		load.trap.Release()
		tt.Check(t, <-load.ended)
		f.WantComplete(t)
		f.WantInt(t, 0, "SELECT COUNT(*) FROM stageload_chunks WHERE turn != chunk OR unbroken_chunks != chunk")
	})
}

func TestAFailureRollsBackTheChunksBehindIt(t *testing.T) {
	f := loadtest.New(t, mysqltest.One(t), 1)
	f.Options.Limits, f.Options.RetryFor = throttle.Limits{TableConnections: 3}, 0
	load := holdFirstChunk(t, f)
	awaitSent(t, f, 3)
	load.trap.Cut()
	if err := <-load.ended; err == nil || !strings.Contains(err.Error(), "chunk 1 ") {
		t.Errorf("got %v, want the first chunk's failure", err)
	}
	if rows := uncommittedRows(t, f); rows > 0 {
		t.Errorf("%d rows are left", rows)
	}
	f.MustLoad(t, 300)
	f.WantComplete(t)
}

func TestAReaderNeverSeesALaterChunkBeforeAnEarlierOne(t *testing.T) {
	mysqltest.Each(t, func(t *testing.T, server *mysqltest.Server) {
		f := loadtest.Empty(t, server, 1)
		f.Job.ChunkSize, f.Options.Limits.Connections = 2<<10, 8
		f.Add(t, "a", 1, 2000)
		f.CreateTable(t, "access_log", "ENGINE=InnoDB")
		ended := make(chan error, 1)
		go func() {
			_, err := f.Load(t)
			ended <- err
		}()
		// Line n has n bytes, so a table with no gap has as many rows as its highest number says.
		for len(ended) == 0 {
			f.WantInt(t, 0, "SELECT COALESCE(MAX(bytes), 0) - COUNT(*) FROM access_log")
		}
		tt.Check(t, <-ended)
		f.WantComplete(t)
	})
}

func TestTheFirstDuplicateWinsThoughTheSecondArrivesFirst(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	mysqltest.Each(t, func(t *testing.T, server *mysqltest.Server) {
		f := loadtest.Empty(t, server, 1)
		f.Job.Settings, f.Job.PartSize = setup.Settings{PrimaryKey: []string{"bytes"}}, 1
		f.Add(t, "first", 1, 20)
		f.Add(t, "second", 11, 30)
		f.Options.OnDuplicate, f.Options.RetryFor = markers.SkipOnDuplicate, 0
		load := holdFirstChunk(t, f)
		awaitSent(t, f, 2)
		load.trap.Release()
		tt.Check(t, <-load.ended)
		f.WantInt(t, 20, "SELECT COUNT(*) FROM access_log WHERE url LIKE '/first/%'")
		f.WantInt(t, 10, "SELECT COUNT(*) FROM access_log WHERE url LIKE '/second/%'")
	})
}

func TestAHelperGivesItsSlotToAnotherJob(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	server := mysqltest.One(t)
	long, short := loadtest.Empty(t, server, 1), loadtest.New(t, server, 1)
	long.Add(t, "a", 1, 6000)
	long.CreateTable(t, "access_log", "ENGINE=InnoDB")
	long.Options.Limits.MaxRate = 10 << 10 // which would take a minute
	st, sum := long.Open(t)
	loader, ended := long.NewLoader(t, st), make(chan error, 1)
	go func() { ended <- loader.Load(t.Context(), sum.Spec) }()
	loadtest.Eventually(t, long.DB, "SELECT IS_USED_LOCK('stageload:writer:1') IS NOT NULL")
	short.MustLoad(t, 300)
	if len(ended) > 0 {
		t.Error("the short job has waited for the long one")
	}
	loader.SetLimits(throttle.Limits{})
	tt.Check(t, <-ended)
	long.WantComplete(t)
}

func TestAnAccountWithFewConnectionsLoadsAllTables(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	for _, tables := range []int{1, 6} {
		f := loadtest.New(t, mysqltest.One(t), tables)
		f.Dsns[0] = loadtest.Grant(t, f, "CREATE, INSERT, SELECT, ALTER")
		f.DB.Exec(t, fmt.Sprintf("ALTER USER '%s'@'%%' WITH MAX_USER_CONNECTIONS 2", f.DB.Name))
		f.Options.Limits = throttle.Limits{Connections: 8}
		f.MustLoad(t, 300)
		f.WantComplete(t)
	}
}

func TestHelpersLeaveAConnectionForTheSearchForRefusedRows(t *testing.T) {
	f := loadtest.New(t, mysqltest.One(t), 1)
	f.CreateTable(t, "access_log", "ADD CHECK (bytes != 100)")
	f.Dsns[0] = loadtest.Grant(t, f, "CREATE, INSERT, SELECT, ALTER")
	f.DB.Exec(t, fmt.Sprintf("ALTER USER '%s'@'%%' WITH MAX_USER_CONNECTIONS 3", f.DB.Name))
	f.Options.Limits, f.Options.RetryFor = throttle.Limits{Connections: 3}, 5*time.Second
	f.Options.SkipBadRows, f.Options.MaxRejects = true, ledger.RejectLimit{Count: 1}
	f.MustLoad(t, 300)
	f.WantInt(t, 299, "SELECT COUNT(*) FROM access_log")
}
