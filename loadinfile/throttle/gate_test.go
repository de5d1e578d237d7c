package throttle_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"stageload/loadinfile"
	"stageload/loadinfile/conn"
	"stageload/loadinfile/loadtest"
	"stageload/loadinfile/mysqltest"
	"stageload/loadinfile/throttle"
	"stageload/stage"
	tt "stageload/transform/transformtest"
)

// backgroundLoad is a load that the test watches.
type backgroundLoad struct {
	*loadinfile.Loader
	cancel context.CancelFunc
	ended  chan error
}

func loadInBackground(f *loadtest.Fixture, t *testing.T) backgroundLoad {
	t.Helper()
	st, sum := f.Open(t)
	ctx, cancel := context.WithCancel(t.Context())
	b := backgroundLoad{Loader: f.NewLoader(t, st), cancel: cancel, ended: make(chan error, 1)}
	var running sync.WaitGroup
	running.Go(func() { b.ended <- b.Load(ctx, sum.Spec) })
	t.Cleanup(running.Wait)
	return b
}

// awaitPause waits until the load is paused for a reason that has some text.
func (b backgroundLoad) awaitPause(t *testing.T, text string) {
	t.Helper()
	for deadline := time.After(time.Minute); !strings.Contains(b.Paused(), text); {
		select {
		case err := <-b.ended:
			t.Fatalf("the load ended with %v, and no pause for %q", err, text)
		case <-deadline:
			t.Fatalf("the pause is for %q, not %q", b.Paused(), text)
		case <-time.After(10 * time.Millisecond):
		}
	}
}

func watch(f *loadtest.Fixture, t *testing.T, replica string) {
	t.Helper()
	db, err := conn.ParseServerDSN(replica)
	tt.Check(t, err)
	f.Options.Limits.Replicas = []*conn.Database{db}
}

func TestBesideOtherWork(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	mysqltest.EachOwn(t, mysqltest.PrimaryFlags, func(t *testing.T, server *mysqltest.Server) {
		t.Parallel()
		t.Run("read-only", func(t *testing.T) { testReadOnly(t, server) })
		t.Run("threads", func(t *testing.T) { testThreadsRunning(t, server) })
		t.Run("ALTER", func(t *testing.T) { testAlterLetsReadersPass(t, server) })
		replica := server.Replica(t)
		t.Run("wrong replica", func(t *testing.T) { testWrongReplica(t, server, replica) })
		t.Run("lag", func(t *testing.T) { testLag(t, server, replica) })
	})
}

func testWrongReplica(t *testing.T, server *mysqltest.Server, replica *mysqltest.Replica) {
	f := loadtest.New(t, server, 1)
	watch(f, t, server.DSN(""))
	f.MustFail(t, stage.ErrRefused, "replicates from no server", "--replica")
	watch(f, t, "mysql://root:wrong@"+replica.Addr)
	f.MustFail(t, stage.ErrRefused, "--replica", "password")
	watch(f, t, strings.Replace(loadtest.Grant(t, f, "SELECT"), server.Addr, replica.Addr, 1))
	replica.CatchUp(t)
	f.MustFail(t, stage.ErrRefused, "cannot read the lag", "GRANT REPLICA")
	f.WantUntouched(t)
	loadtest.Follow(t, f)
	replica.CatchUp(t)
	f.MustLoad(t, 300)
}

func testLag(t *testing.T, server *mysqltest.Server, replica *mysqltest.Replica) {
	delay, addChannel := "CHANGE REPLICATION SOURCE TO SOURCE_DELAY = %d",
		"CHANGE REPLICATION SOURCE TO SOURCE_HOST = '127.0.0.1', SOURCE_PORT = 1 FOR CHANNEL 'second'"
	if server.MariaDB {
		delay, addChannel = "CHANGE MASTER TO MASTER_DELAY = %d", "CHANGE MASTER 'second' TO MASTER_HOST = '127.0.0.1', MASTER_PORT = 1"
	}
	f := loadtest.New(t, server, 2)
	watch(f, t, replica.DSN(""))
	f.Options.Limits.MaxLag, f.Options.RetryFor = time.Second, 0
	f.Dsns[0] += "?wait_timeout=3" // shorter than the pause

	replica.StopReplication(t)
	replica.Exec(t, fmt.Sprintf(delay, 3600))
	replica.Exec(t, "START REPLICA IO_THREAD")
	load := loadInBackground(f, t)
	load.awaitPause(t, "its replication is stopped")
	loadtest.Eventually(t, f.DB, "SELECT COUNT(*) FROM information_schema.TABLES WHERE TABLE_SCHEMA = DATABASE() AND CREATE_TIME < NOW() - INTERVAL 2 SECOND")
	replica.StartReplication(t)
	load.awaitPause(t, "behind, over --max-lag 1s")
	if rows := load.Result().Rows; rows > 0 {
		t.Errorf("%d rows were loaded", rows)
	}
	replica.StopReplication(t)
	replica.Exec(t, fmt.Sprintf(delay, 0))
	replica.StartReplication(t)
	tt.Check(t, <-load.ended)
	f.WantComplete(t)

	f.Add(t, "b", 1, 10)
	replica.Exec(t, addChannel) // never started
	load = loadInBackground(f, t)
	load.awaitPause(t, `its channel "second" is stopped`)
	load.cancel()
	if !errors.Is(<-load.ended, context.Canceled) || load.Result().Rows > 0 {
		t.Error("the pause did not hold until it was cancelled")
	}

	replica.Crash(t)
	load = loadInBackground(f, t)
	load.awaitPause(t, "is unknown: connect")
	load.SetLimits(throttle.Limits{})
	tt.Check(t, <-load.ended)
	f.WantComplete(t)
}

// occupy keeps n threads running until the test ends or release is called.
func occupy(t *testing.T, db *mysqltest.Database, lock string, n int) (release func()) {
	t.Helper()
	holder, err := db.DB.Conn(t.Context())
	tt.Check(t, err)
	tt.Check(t, holder.QueryRowContext(t.Context(), "SELECT GET_LOCK(?, 0)", lock).Scan(new(int)))
	query := fmt.Sprintf("SELECT GET_LOCK('%s', 600), RELEASE_LOCK('%[1]s')", lock)
	var waiters sync.WaitGroup
	for range n {
		waiters.Go(func() { _, _ = db.DB.Exec(query) })
	}
	loadtest.Eventually(t, db, fmt.Sprintf("SELECT COUNT(*) = %d FROM information_schema.PROCESSLIST WHERE INFO LIKE 'SELECT GET_LOCK(_%s%%'", n, lock))
	release = sync.OnceFunc(func() {
		_, _ = holder.ExecContext(context.Background(), "DO RELEASE_ALL_LOCKS()")
		holder.Close()
		waiters.Wait()
	})
	t.Cleanup(release)
	return release
}

func testThreadsRunning(t *testing.T, server *mysqltest.Server) {
	f := loadtest.New(t, server, 4)
	f.Options.Limits.Connections, f.Options.Limits.MaxThreadsRunning = 4, 1
	occupy(t, f.DB, "stageload:rival", 3) // as other loaders do that wait for a table
	release := occupy(t, f.DB, "application", 2)
	asked := func() int64 {
		return int64(len(f.DB.Rows(t, "SELECT 1 FROM mysql.general_log WHERE argument LIKE 'SHOW GLOBAL STATUS%'")))
	}
	f.DB.Exec(t, "SET GLOBAL log_output = 'TABLE', GLOBAL general_log = ON")
	defer f.DB.Exec(t, "SET GLOBAL general_log = OFF")

	started, load := time.Now(), loadInBackground(f, t)
	load.awaitPause(t, "threads for others, over --max-threads-running 1")
	if rows := load.Result().Rows; rows > 0 {
		t.Errorf("%d rows were loaded", rows)
	}
	release()
	tt.Check(t, <-load.ended)
	if n, took := asked(), time.Since(started); n < 2 || n > 1+int64(took/time.Second) {
		t.Errorf("the server was asked %d times in %s", n, took)
	}
	f.WantComplete(t)
}

// An ALTER needs the table to itself at its start and again at its end.
func testAlterLetsReadersPass(t *testing.T, server *mysqltest.Server) {
	const waiting = "SELECT COUNT(*) FROM information_schema.PROCESSLIST WHERE DB = DATABASE() AND STATE LIKE '%metadata lock' AND INFO LIKE "
	f := loadtest.New(t, server, 1)
	f.Options.NoIndex = true
	f.MustLoad(t, 300)
	// read leaves its transaction open. The server fails it if it is held up for five seconds.
	read := func() (end func(), err error) {
		tx, err := f.DB.DB.BeginTx(t.Context(), nil)
		if err != nil {
			return nil, err
		}
		_, err = tx.Exec("SET lock_wait_timeout = 5")
		return func() { _ = tx.Rollback() }, errors.Join(err, tx.QueryRow("SELECT MAX(id) FROM access_log").Scan(new(int)))
	}
	endFirst, err := read()
	tt.Check(t, err)
	f.Options.NoIndex = false
	load := loadInBackground(f, t)
	loadtest.Eventually(t, f.DB, waiting+"'ALTER%by_ts%'")

	var endSecond func()
	var queued sync.WaitGroup
	queued.Go(func() { endSecond, err = read() })
	loadtest.Eventually(t, f.DB, waiting+"'SELECT MAX%'")
	endFirst() // The ALTER starts, and then lets the second reader in, which holds up its end.
	queued.Wait()
	tt.Check(t, err)
	loadtest.Eventually(t, f.DB, waiting+"'ALTER%by_ts%'")
	endThird, err := read()
	tt.Check(t, err)
	endSecond()
	endThird()
	tt.Check(t, <-load.ended)
	f.WantComplete(t)
}

func TestAPauseDoesNotCountAgainstRetryFor(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	const paused = "FROM information_schema.PROCESSLIST WHERE DB = DATABASE() AND ID = IS_USED_LOCK('stageload:writer:0')"
	f := loadtest.New(t, mysqltest.One(t), 1)
	f.Options.Limits.MaxRate, f.Options.RetryFor = 1, 2*time.Second
	f.Dsns[0] += "?net_read_timeout=1"
	load := loadInBackground(f, t)
	load.awaitPause(t, "--max-rate")
	time.Sleep(f.Options.RetryFor)
	f.DB.Exec(t, fmt.Sprint("KILL ", f.DB.Int(t, "SELECT ID "+paused)))
	load.SetLimits(throttle.Limits{})
	tt.Check(t, <-load.ended)
	f.WantComplete(t)
}

func TestARateThatNoReadCanWaitForIsPaidBetweenChunks(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	f := loadtest.New(t, mysqltest.One(t), 1)
	f.Options.Limits.MaxRate, f.Options.RetryFor = 1, 0
	f.Options.Limits.TableConnections = 1
	f.Dsns[0] += "?net_read_timeout=2"
	load := loadInBackground(f, t)
	load.awaitPause(t, "--max-rate")
	if chunks := load.Result().Chunks; chunks != 1 {
		t.Errorf("%d chunks were loaded", chunks)
	}
	load.SetLimits(throttle.Limits{})
	tt.Check(t, <-load.ended)
	f.WantComplete(t)
}
