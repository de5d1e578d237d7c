package loadinfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/loss"
	"stageload/loadinfile/markers"
	"stageload/loadinfile/schedule"
	"stageload/loadinfile/target"
	"stageload/loadinfile/upload"
	"stageload/stage"
	"stageload/stage/ledger"
	"stageload/stage/ledgercopy"
)

// stallTimeout is how long a chunk may stand still before its connection counts as lost.
const stallTimeout = 5 * time.Minute

var errStalled = errors.New("nothing has moved for 5 minutes")

// errSearchLater queues a table again, to look for a chunk's refused rows with one writer and a new connection.
var errSearchLater = fmt.Errorf("the server has refused rows: %w", conn.ErrBusy)

// chunkError is the failure of one chunk.
type chunkError struct {
	chunk stage.TableChunk
	cause error
}

func (e chunkError) Error() string {
	return fmt.Sprintf("chunk %d (from %s): %s", e.chunk.Number, e.chunk.Source(), e.cause)
}

func (e chunkError) Unwrap() error { return e.cause }

// chunkLoad is the work on one chunk.
type chunkLoad struct {
	load    *tableLoad
	session *conn.Session
	chunk   stage.TableChunk
	turn    *schedule.Turn
	// shared says that other chunks of the table may be under way.
	shared bool
	// whole has the transaction that the chunk shares with others, or is nil.
	whole *wholeLoad
}

// run sees to it that the chunk has its marker. After an error the caller must close the session.
func (c chunkLoad) run(ctx context.Context) error {
	t := c.load
	sample, pausedBefore := schedule.Sample{Started: time.Now(), Bytes: c.chunk.Bytes}, t.gate.PausedFor()
	if err := c.start(ctx); err != nil {
		return err
	}
	release, err := c.session.Locks().LockChunk(ctx, t.table.Name, c.chunk.Number)
	if err != nil {
		return err
	}
	written, err := c.writeIfMissing(ctx)
	if errors.Is(err, stage.ErrDamaged) {
		return c.explainDamage(ctx, err)
	} else if err != nil {
		return err
	}
	if written && t.server.IsTuned() {
		sample.Ended, sample.Paused = time.Now(), t.gate.PausedFor() > pausedBefore
		if sample.Writers, err = c.session.Locks().CountSlots(ctx, conn.Writing, schedule.MostWriters); err != nil {
			return err
		}
		t.server.Observe(sample)
	}
	return release()
}

// start passes the throttles after the chunks before, so that no transaction stays open through their pause.
func (c chunkLoad) start(ctx context.Context) error {
	if err := c.session.Await(ctx, c.turn.MayStart()); err != nil {
		return err
	}
	if err := c.load.gate.Wait(ctx, c.session); err != nil {
		return err
	}
	c.turn.Start()
	return nil
}

// writeIfMissing reports whether the chunk had rows to send. One that was given up gets an empty marker.
func (c chunkLoad) writeIfMissing(ctx context.Context) (written bool, err error) {
	t := c.load
	m, loaded, err := markers.Find(ctx, c.session, t.table.Claim, c.chunk.Number, t.options.Stage, t.table.Shard)
	if err != nil {
		return false, err
	}
	if loaded {
		t.options.Loading.Advance(m.Bytes)
		t.advance(m)
		return false, nil
	}
	skipped, err := t.view.IsSkipped(ctx, c.chunk)
	if err == nil && c.whole == nil {
		err = c.ensureRecorded(ctx, skipped)
	}
	if err != nil {
		return false, err
	}
	switch filter := c.newFilter(); {
	case skipped:
		err = c.markGivenUp(ctx)
	case filter.LeaveOutAll(c.remains()):
		err = c.markUnread(ctx, filter)
	default:
		return true, c.write(ctx)
	}
	if err == nil {
		t.options.Loading.Advance(c.chunk.Bytes)
	}
	return false, err
}

// ensureRecorded sees to it that the ledger's copy has all that the chunk's marker will depend on.
func (c chunkLoad) ensureRecorded(ctx context.Context, isSkipped bool) error {
	err := c.load.ensureRecorded(ctx, c.session, ledgercopy.ManifestKey(c.chunk.PartID))
	if err == nil && (isSkipped || c.givenUp() > 0) {
		err = c.load.ensureLostRecorded(ctx, c.session)
	}
	return err
}

// open begins the chunk's transaction, or its part of the whole one.
func (c chunkLoad) open(ctx context.Context) error {
	if c.whole != nil {
		return c.session.Exec(ctx, "SAVEPOINT this_chunk")
	}
	return c.session.Exec(ctx, "BEGIN")
}

// rollBack undoes all since open.
func (c chunkLoad) rollBack(ctx context.Context) error {
	if c.whole != nil {
		return c.session.Exec(ctx, "ROLLBACK TO SAVEPOINT this_chunk")
	}
	return c.session.Exec(ctx, "ROLLBACK")
}

func (c chunkLoad) markGivenUp(ctx context.Context) error {
	if err := c.awaitTurn(ctx); err != nil {
		return err
	}
	if err := c.open(ctx); err != nil {
		return err
	}
	return c.commit(ctx, c.emptyMarker(markers.Notes{}))
}

// awaitTurn returns once every earlier chunk has committed.
func (c chunkLoad) awaitTurn(ctx context.Context) error {
	return c.session.Await(ctx, c.turn.MayCommit())
}

func (c chunkLoad) emptyMarker(notes markers.Notes) markers.Marker {
	notes.Loader, notes.Digest = c.load.loaderID, c.load.digests[c.chunk.Number]
	return markers.Marker{Position: c.chunk.Position, Hash: c.chunk.Hash, NotesText: notes.String()}
}

// write sends the chunk whole, and if the server refuses that, looks for the rows at fault.
func (c chunkLoad) write(ctx context.Context) error {
	t := c.load
	if err := t.checker.CheckNewColumns(c.chunk.Manifest.Columns); err != nil {
		return err
	}
	if err := t.checker.Admit(ctx, c.session, c.chunk); err != nil {
		return err
	}
	if err := t.checkRuleOrigin(c.session.DB, c.chunk); err != nil {
		return err
	}
	if err := t.checkNotOvertaken(ctx, c.session, c.chunk); err != nil {
		return err
	}
	t.tellOfRule(c.chunk)
	t.mu.Lock()
	known := slices.Contains(t.withRefusedRows, c.chunk.Number)
	t.mu.Unlock()
	if !known {
		err := c.transact(ctx, t.sendAll)
		if !errors.Is(err, conn.ErrBadRows) {
			return err
		}
		if t.refersToItself && c.whole == nil {
			t.wholeTries.hasRefusedRows = true
			return errLoadAsWhole
		}
		t.mu.Lock()
		t.withRefusedRows = append(t.withRefusedRows, c.chunk.Number)
		t.mu.Unlock()
	}
	// The search needs a connection to each database, and rows, that the chunks behind might hold. And the driver
	// closes a connection whose LOAD DATA ends in an error.
	if c.shared || !known && c.rollBack(ctx) != nil {
		return errSearchLater
	}
	maxRejects, skipsBadRows := t.refusedRowsLimit()
	if skipsBadRows {
		t.bisecting.Lock()
		defer t.bisecting.Unlock()
	}
	o := t.options
	bisection := upload.Bisection{Stage: o.Stage, Databases: o.Databases, Task: t.spec.Task, OnDuplicate: t.ruleFor(c.chunk), SkipBadRows: skipsBadRows, MaxRejects: maxRejects}
	if c.whole != nil {
		bisection.Uncommitted = c.whole.refused
	}
	return c.transact(ctx, bisection.Send)
}

// A sender gets a chunk's rows into its table, within a transaction.
type sender func(ctx context.Context, u upload.Upload, chunk stage.TableChunk, rows io.Reader) (markers.Outcome, error)

func (t *tableLoad) sendAll(ctx context.Context, u upload.Upload, chunk stage.TableChunk, rows io.Reader) (markers.Outcome, error) {
	found, err := u.Send(ctx, rows, chunk.Rows, t.ruleFor(chunk))
	return markers.Outcome{Duplicates: found}, err
}

// transact commits the chunk's rows and marker together, in its turn. An error leaves the transaction open.
func (c chunkLoad) transact(ctx context.Context, send sender) (err error) {
	t := c.load
	meter := &chunkMeter{meter: t.options.Loading}
	outcome, notes, err := c.sendRows(ctx, send, meter)
	if err == nil {
		err = c.awaitTurn(ctx)
	}
	if err == nil {
		err = c.commitRows(ctx, outcome, notes)
	}
	if err != nil {
		meter.undo()
	}
	return err
}

// sendRows begins the transaction and sends the rows. It returns what the marker must say of them.
func (c chunkLoad) sendRows(ctx context.Context, send sender, meter io.Writer) (outcome markers.Outcome, notes markers.Notes, err error) {
	t, s := c.load, c.session
	if notes.Others, err = loss.CountOthers(ctx, s, t.table, t.spec.Layout, c.chunk); err != nil {
		return outcome, notes, err
	}
	witnesses := loss.Witnesses{Session: s, View: t.view, Table: t.table, Layout: t.spec.Layout}
	changes, err := witnesses.FindChanges(ctx, c.chunk, t.ruleFor(c.chunk))
	if err != nil {
		return outcome, notes, err
	}
	update, err := c.prepareUpsert(ctx)
	if err != nil {
		return outcome, notes, err
	}
	var lineIDs []uint64
	if t.ruleFor(c.chunk) != markers.FailOnDuplicate && t.options.RowOrder != ledger.KeyOrder {
		if lineIDs, err = t.order.SendingOrder(ctx, s, c.chunk); err != nil {
			return outcome, notes, err
		}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(stallTimeout, func() { cancel(errStalled) })
	defer watchdog.Stop()
	rows, err := t.options.Stage.OpenChunk(ctx, c.chunk.PartID, t.options.Stage.OrRemnant(c.chunk).Chunk)
	if err != nil {
		return outcome, notes, err
	}
	defer rows.Close()
	if notes.Serial, err = c.begin(ctx); err != nil {
		return outcome, notes, err
	}
	u := upload.Upload{Session: s, Table: t.table, To: t.partitions.Routes(c.chunk), Columns: c.chunk.Manifest.Columns, LineIDs: lineIDs, Upsert: update, Sent: func(n int) error {
		watchdog.Reset(stallTimeout)
		return t.gate.Pace(ctx, n)
	}}
	if c.whole != nil {
		u.Orphans = c.whole.orphans
	}
	outcome, notes.LeftOut, err = c.sendKept(ctx, send, u, io.TeeReader(rows, meter))
	if err == nil || errors.Is(err, conn.ErrBadRows) {
		// Damage may be why the server refused; and a server that read nothing proves nothing.
		err = cmp.Or(rows.Verify(), err)
	}
	if err == nil && outcome.Overwritten() > 0 {
		notes.Witnesses, err = witnesses.Among(ctx, c.chunk, changes)
	}
	if err != nil {
		err = cmp.Or(context.Cause(ctx), err)
	}
	return outcome, notes, err
}

// begin starts a transaction on a table that still has its rows, and returns the table's NextSerial.
func (c chunkLoad) begin(ctx context.Context) (serial uint64, err error) {
	if err := c.open(ctx); err != nil {
		return 0, err
	}
	// Naming the table holds off a TRUNCATE until the transaction ends. An earlier chunk has then either
	// committed, and the check looks for its rows, or will commit with no TRUNCATE between it and this one.
	if _, err := c.session.Row(ctx, "SELECT 1 FROM "+c.load.db.Qualify(c.load.table.Name)+" LIMIT 0", nil); err != nil {
		return 0, err
	}
	if err := c.checkTable(ctx); err != nil {
		return 0, err
	}
	return c.load.table.NextSerial(ctx, c.session, c.load.spec.Layout)
}

// checkTable makes the transaction's first read, which fixes its snapshot. No other writer may commit
// meanwhile, or the table's progress would count rows that the snapshot lacks.
func (c chunkLoad) checkTable(ctx context.Context) error {
	t := c.load
	t.committing.Lock()
	defer t.committing.Unlock()
	if t.table.IsShadow() { // A writer may outlive the table's lock, and the next refresh's shadow has the same name.
		if holds, err := markers.IsCurrent(ctx, c.session, t.spec.Task, t.table.Claim); !holds {
			return cmp.Or(err, target.ErrChanged)
		}
	}
	return t.emptied.Check(ctx, c.session)
}

// commitRows commits the rows that were sent.
func (c chunkLoad) commitRows(ctx context.Context, outcome markers.Outcome, notes markers.Notes) error {
	t := c.load
	t.committing.Lock()
	defer t.committing.Unlock()
	notes.Emptied = t.emptied.IsEmpty() && len(t.table.Sides) == 0
	notes.GivenUp, notes.Rekeyed = c.givenUp(), outcome.Rekeyed
	m := c.emptyMarker(notes)
	m.Rows, m.Bytes, m.Rule, m.Outcome = c.chunk.Rows-notes.GivenUp, c.chunk.Bytes, t.ruleFor(c.chunk), outcome
	t.recordRule(ctx, c.session.DB, m)
	err := c.commit(ctx, m)
	if err == nil && notes.LeftOut.Rows() < m.Rows && t.partitions.FillsTable(c.chunk) {
		t.emptied.Forget()
	}
	return err
}

// commit adds the chunk's marker to its rows, and ends the transaction if that is the chunk's own.
func (c chunkLoad) commit(ctx context.Context, m markers.Marker) error {
	t := c.load
	t.mu.Lock()
	m = t.table.Progress.Sequence(m)
	t.mu.Unlock()
	if err := markers.Insert(ctx, c.session, t.table.Claim, m); err != nil {
		return fmt.Errorf("insert its marker: %w", err)
	}
	if c.whole != nil {
		c.whole.pending = append(c.whole.pending, m)
	} else if err := t.commit(ctx, c.session, m); err != nil {
		return err
	}
	t.advance(m)
	return nil
}

// commit ends a transaction that has some markers, and counts their chunks.
func (t *tableLoad) commit(ctx context.Context, s *conn.Session, inserted ...markers.Marker) error {
	if err := s.Commit(ctx); err != nil {
		t.mu.Lock()
		defer t.mu.Unlock()
		for _, m := range inserted {
			t.unsure = append(t.unsure, m.Number)
		}
		return fmt.Errorf("commit: %w", err)
	}
	for _, m := range inserted {
		t.count(m)
	}
	return nil
}

func (t *tableLoad) advance(m markers.Marker) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.table.Progress.Add(m)
}

// chunkMeter advances a meter by the bytes that are written to it, and can take that back.
type chunkMeter struct {
	meter Meter
	n     int64
}

func (m *chunkMeter) Write(p []byte) (int, error) {
	m.n += int64(len(p))
	m.meter.Advance(int64(len(p)))
	return len(p), nil
}

func (m *chunkMeter) undo() { m.meter.Advance(-m.n) }
