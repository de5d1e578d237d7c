package main

import (
	"database/sql"
	"slices"
	"testing"

	"stageload/loadinfile/mysqltest"
	tt "stageload/transform/transformtest"
)

// The fault suite is the files faults_*_test.go, and docs/faults.md lists its cases. Each proves
// that its fault struck where it was meant to, and ends in wantVerified.

const chunkRows = 1500

// threeChunks, staged with chunkPerLog, is one table's chunks of about 120 KB.
var (
	threeChunks = workload{files: 3, lines: chunkRows, indexes: 1}
	chunkPerLog = []string{"--part-size", "1", "--compression", "none", "--tmp-dir", "."}
)

// Points in the loading of the second chunk.
var (
	beforeUpload  = mysqltest.Point{Statements: []string{"LOAD DATA", "LOAD DATA"}, Answered: true}
	midChunk      = mysqltest.Point{Statements: []string{"LOAD DATA", "LOAD DATA"}, Upload: 60_000}
	beforeMarker  = mysqltest.Point{Statements: []string{"LOAD DATA", "LOAD DATA", "`stageload_chunks` ("}}
	markerWritten = mysqltest.Point{Statements: beforeMarker.Statements, Answered: true}
	beforeCommit  = mysqltest.Point{Statements: []string{"LOAD DATA", "LOAD DATA", "COMMIT"}}
	committed     = mysqltest.Point{Statements: beforeCommit.Statements, Answered: true}
)

// A rig is a workload's logs, and an empty database with a proxy before it.
type rig struct {
	workload
	db    *mysqltest.Database
	proxy *mysqltest.Proxy
	// proxied is the DSN through the proxy, which must see the statements. More options may follow it.
	proxied string
}

func newRig(t *testing.T, server *mysqltest.Server, w workload) *rig {
	t.Helper()
	w.write(t)
	r := &rig{workload: w, db: server.Database(t), proxy: mysqltest.NewProxy(t, server.Addr)}
	r.proxied = "mysql://root@" + r.proxy.Addr + "/" + r.db.Name + "?tls=false"
	return r
}

// serialRig is a rig for threeChunks. Unless a flag says otherwise its loaders have one writer, so that
// the points above are in the second chunk, with the first committed and the third not begun.
func serialRig(t *testing.T, server *mysqltest.Server) *rig {
	t.Helper()
	r := newRig(t, server, threeChunks)
	t.Setenv("STAGELOAD_TABLE_CONNECTIONS", "1")
	return r
}

// stagedRig is a serialRig with all its chunks staged.
func stagedRig(t *testing.T, server *mysqltest.Server) *rig {
	t.Helper()
	r := serialRig(t, server)
	r.stage(t, "*.log")
	return r
}

// halfWayRig is a stagedRig whose table has its first chunk and its index.
func halfWayRig(t *testing.T, server *mysqltest.Server) *rig {
	t.Helper()
	r := serialRig(t, server)
	r.stage(t, "1.log")
	r.load(t).wait().want(t, 0)
	r.stage(t, "*.log")
	return r
}

func (r *rig) stage(t *testing.T, args ...string) {
	t.Helper()
	call(t, slices.Concat([]string{"transform"}, chunkPerLog, args)...).want(t, 0)
}

// load starts a loader that goes straight to the server.
func (r *rig) load(t *testing.T, flags ...string) *process {
	t.Helper()
	return start(t, slices.Concat([]string{"load", "--json", "--dsn", r.db.DSN}, flags)...)
}

// loadUpTo starts a loader, and returns once the proxy holds it at a point.
func (r *rig) loadUpTo(t *testing.T, point mysqltest.Point, flags ...string) (*process, *mysqltest.Trap) {
	t.Helper()
	trap := r.proxy.Trap(point)
	p := start(t, slices.Concat([]string{"load", "--json", "--dsn", r.proxied}, flags)...)
	p.until(t, "the trap sprang", trap.Sprung)
	return p, trap
}

// finish sees a loader succeed with so many rows to its credit, and then proves the tables.
func (r *rig) finish(t *testing.T, loader *process, rows int64) {
	t.Helper()
	if got := loader.wait().want(t, 0).json(t).Rows; got != rows {
		t.Errorf("the loader counts %d rows, want %d", got, rows)
	}
	r.wantVerified(t, r.db)
}

// begin starts another client's transaction, which ends with the test at the latest.
func (r *rig) begin(t *testing.T, level sql.IsolationLevel) *sql.Tx {
	t.Helper()
	tx, err := r.db.DB.BeginTx(t.Context(), &sql.TxOptions{Isolation: level})
	tt.Check(t, err)
	return tx
}

// A tally counts the rows of access_log and their markers.
type tally struct{ rows, markers int }

func (r *rig) tally(t *testing.T, level sql.IsolationLevel) (n tally) {
	t.Helper()
	tx := r.begin(t, level)
	// An id keeps the count from any index that is being built, or lags behind the rows.
	tt.Check(t, tx.QueryRow("SELECT (SELECT COUNT(*) FROM access_log FORCE INDEX (PRIMARY) WHERE id > 0), "+
		"(SELECT COUNT(*) FROM stageload_chunks)").Scan(&n.rows, &n.markers))
	tt.Check(t, tx.Rollback())
	return n
}

// written includes what open transactions have done.
func (r *rig) written(t *testing.T) tally {
	t.Helper()
	return r.tally(t, sql.LevelReadUncommitted)
}

// wantCommitted checks that the first chunks are there, each whole and with its marker, and nothing else.
func (r *rig) wantCommitted(t *testing.T, chunks int) {
	t.Helper()
	if got, want := r.tally(t, sql.LevelRepeatableRead), (tally{chunks * chunkRows, chunks}); got != want {
		t.Fatalf("committed: %+v, want %+v", got, want)
	}
}

// untilMidChunk returns once the server has some, and not all, of the second chunk.
func (r *rig) untilMidChunk(t *testing.T, loader *process) {
	t.Helper()
	loader.until(t, "rows of the second chunk", func() bool { return r.written(t).rows > chunkRows })
	if got := r.written(t); got.rows >= 2*chunkRows {
		t.Fatalf("written: %+v, which is not mid-chunk", got)
	}
	r.wantCommitted(t, 1)
}

// sessions counts the database's other sessions whose statement and state are LIKE these.
func (r *rig) sessions(t *testing.T, statement, state string) int64 {
	t.Helper()
	return r.db.Int(t, "SELECT COUNT(*) FROM information_schema.PROCESSLIST WHERE DB = DATABASE() AND ID <> CONNECTION_ID()"+
		" AND INFO LIKE ? AND STATE LIKE ?", statement, state)
}
