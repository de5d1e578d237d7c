package loadinfile

import (
	"context"
	"errors"
	"slices"
	"sync"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/index"
	"stageload/loadinfile/inputorder"
	"stageload/loadinfile/loss"
	"stageload/loadinfile/markers"
	"stageload/loadinfile/partition"
	"stageload/loadinfile/preflight"
	"stageload/loadinfile/recovery"
	"stageload/loadinfile/retention"
	"stageload/loadinfile/target"
	"stageload/loadinfile/upload/upsert"
	"stageload/stage"
	"stageload/stage/ledger"
	"stageload/stage/ledgercopy"
)

// tableLoad is the load of one table.
type tableLoad struct {
	tableAccess

	loaderID   string
	tally      *tally
	wholeTries *wholeTries
	// bisecting lets one chunk of the whole load at a time record refused rows, so that each sees the others' counts.
	bisecting *sync.Mutex
	// told has the reasons for one writer that the whole load has logged.
	told *sync.Map

	view *loss.View
	// recordsRemoved says that this user may write the sums of withdrawn rows.
	recordsRemoved bool

	recorder   *recovery.Recorder // nil if this user may not keep the ledger's copy
	checker    *preflight.ChunkChecker
	order      *inputorder.Keeper
	emptied    *loss.EmptyWatch
	indexes    *index.Builder
	partitions *partition.Manager
	expiry     *retention.Expiry
	steps      []step
	// referrers are read if a chunk may update the table.
	referrers      upsert.Referrers
	refersToItself bool

	toIndex int64 // its share of the Indexing meter
	// digestSoFar is of the chunks up to the first that has no marker, if hasDigest.
	digestSoFar stage.Digest
	hasDigest   bool
	// digests are those for the markers of the chunks to come.
	digests map[int64]stage.Digest
	// aloneThrough is the last chunk that must do without helpers.
	aloneThrough int64
	// skipped has the error of each chunk that --keep-going has left behind.
	skipped map[int64]error

	// committing keeps a writer from using emptied while another's COMMIT is not yet accounted for.
	committing sync.Mutex
	// mu is for the table's progress and the fields below, while several writers are at work.
	mu              sync.Mutex
	rules           stage.DuplicateRules
	unsure          []int64 // the chunks whose COMMIT was sent and not answered
	withRefusedRows []int64 // the chunks that the server has refused whole
}

// newTableLoad puts together the parts that work on one table.
func (l *Loader) newTableLoad(schema *target.Schema, tbl *target.Table) *tableLoad {
	o, view := &l.Options, l.checker.View()
	t := &tableLoad{
		tableAccess: l.newTableAccess(schema, tbl), loaderID: l.id, tally: l.tally, wholeTries: &l.troubles[tbl.Shard].wholeTries, bisecting: &l.bisecting, told: &l.told,
		view: view, recordsRemoved: schema.MayWrite(markers.RemovedTable),
		skipped: l.troubles[tbl.Shard].skipped, digests: map[int64]stage.Digest{},
	}
	t.recorder = l.checker.LedgerCopy(schema.DB).Recorder
	t.checker = &preflight.ChunkChecker{
		DB: schema.DB, Table: tbl, Spec: schema.Spec, View: view, Before: l.before,
		IgnoreFields: o.IgnoreFields, OverwriteAbsent: o.OverwriteAbsent, RuleFor: t.ruleFor,
	}
	t.order = &inputorder.Keeper{Table: tbl, Layout: schema.Spec.Layout, View: view}
	t.emptied = &loss.EmptyWatch{View: view, Spec: schema.Spec, Snapshot: t.snapshot, HasLoaded: func() bool { return l.tally.hasLoaded(tbl.Shard) }}
	t.indexes = &index.Builder{
		Table: tbl, Spec: schema.Spec, Gate: l.gate, LoaderID: l.id, Rebuild: o.RebuildIndexes || tbl.IsShadow(), Patience: t.patience,
		OnStart: func() { o.Indexing.Advance(0) },
		OnBuilt: func() { l.tally.addIndexed(tbl.Shard) },
	}
	t.partitions = &partition.Manager{
		DB: schema.DB, Table: tbl, Spec: schema.Spec, View: view, Gate: l.gate, Indexes: t.indexes, Emptied: t.emptied,
		Log: o.Log, UseExchange: o.ExchangePartitions && !tbl.IsShadow(), OnSwap: l.tally.addSwapped,
		Updates: o.OnDuplicate == markers.UpdateOnDuplicate || schema.Spec.InputFormat.IsServed,
	}
	t.expiry = l.newExpiry(schema, tbl)
	t.steps = []step{t.expiry, l.newDeletionStep(schema, tbl, view.Summary), ruleCheck{t, l.troubles[tbl.Shard]}, t.partitions, repeatCheck{load: t}, t.indexes}
	if tbl.IsShadow() { // It began empty, and holds only rows that are to stay.
		t.steps = []step{t.partitions, t.indexes}
	} else if tbl.Refresh.Exists() {
		t.steps = []step{t.expiry, t.indexes}
	}
	return t
}

// run loads and indexes the table. It returns ErrBusy if it must wait, and be queued again.
func (t *tableLoad) run(ctx context.Context) error {
	err := t.persist(ctx, t.attempt)
	for t.skipsChunk(ctx, err) {
		err = t.persist(ctx, t.attempt)
	}
	if err != nil && !errors.Is(err, conn.ErrBusy) && !errors.Is(err, target.ErrChanged) && t.table.HasDroppedIndexes() && !t.table.IsShadow() {
		t.restoreAfter(ctx, err)
	}
	return err
}

// skipsChunk reports whether the table goes on without a chunk that has failed for good.
func (t *tableLoad) skipsChunk(ctx context.Context, err error) bool {
	failed, ok := errors.AsType[chunkError](err)
	if !ok || !t.options.KeepGoing || ctx.Err() != nil || conn.IsTransient(err) || errors.Is(err, stage.ErrRefused) {
		return false
	}
	if t.goesByOrder(failed.chunk) {
		t.options.Log.Warn("not going on without a chunk, since their order decides which duplicate stays", "table", t.table.Label)
		return false
	}
	t.options.Log.Warn("going on without a chunk", "table", t.table.Label, "error", err)
	t.skipped[failed.chunk.Number] = err
	return true
}

// attempt is the protocol: see where the table stands, prepare it, load the rest, and finish it.
func (t *tableLoad) attempt(ctx context.Context, w *writer) error {
	if err := t.resume(ctx, w.session); err != nil {
		return err
	}
	for _, step := range t.steps {
		if err := step.Before(ctx, w.session, t.missingChunks(ctx)); err != nil {
			return err
		}
	}
	if err := t.loadChunks(ctx, w); err != nil {
		return err
	}
	if err := t.emptied.Check(ctx, w.session); err != nil || t.options.NoIndex {
		return err
	}
	for _, step := range slices.Backward(t.steps) {
		if err := step.After(ctx, w.session, len(t.skipped) == 0); err != nil {
			return t.fail(ctx, stage.TableChunk{}, err)
		}
	}
	t.options.Indexing.Advance(t.toIndex)
	return nil
}

// resume reads how far the table is loaded, now that it is locked.
func (t *tableLoad) resume(ctx context.Context, s *conn.Session) error {
	if holds, err := markers.IsCurrent(ctx, s, t.spec.Task, t.table.Claim); err != nil {
		return err
	} else if !holds {
		return target.ErrChanged
	}
	if err := t.settle(ctx, s); err != nil {
		return err
	}
	if err := t.expiry.Resume(ctx, s); err != nil {
		return err
	}
	now, err := markers.ReadProgress(ctx, s, t.table.Claim)
	if err != nil {
		return err
	}
	t.options.Loading.Advance(now.Loaded.Bytes - t.table.Progress.Loaded.Bytes)
	t.table.Progress = now
	if err := t.table.ReadDefinition(ctx, s, t.spec); err != nil {
		return err
	}
	if t.table.Sides, err = target.ReadSides(ctx, s, t.table, t.spec); err != nil {
		return err
	}
	if err := loss.CheckMarkers(ctx, s, t.view, t.table); err != nil {
		return err
	}
	if err := t.ensureRecorded(ctx, s, ledgercopy.EntryKey(t.view.Summary.Batches)); err != nil {
		return err
	}
	// Another process may have deleted an input's rows before this one got the lock, so no more of them may be sent.
	if _, err := t.view.RereadRemovals(ctx, t.view.Removals()); err != nil {
		return err
	}
	if err := t.readRules(ctx); err != nil {
		return err
	}
	if err := t.readReferrers(ctx, s); err != nil {
		return err
	}
	if err := t.readSelfReference(ctx, s); err != nil {
		return err
	}
	if err := t.readDigest(ctx); err != nil {
		return err
	}
	t.emptied.Forget()
	return t.emptied.Check(ctx, s)
}

func (t *tableLoad) readDigest(ctx context.Context) (err error) {
	t.digestSoFar = 0
	if through := t.table.Progress.Through; through.Number > 0 {
		t.digestSoFar, err = t.options.Stage.DigestThrough(ctx, t.view.Summary, t.table.Shard, through.Position)
	}
	t.hasDigest = err == nil
	if errors.Is(err, ledger.ErrUnfinished) {
		return nil
	}
	return err
}

// settle finds out from their markers whether unanswered COMMITs took effect.
func (t *tableLoad) settle(ctx context.Context, s *conn.Session) error {
	for ; len(t.unsure) > 0; t.unsure = t.unsure[1:] {
		release, err := s.Locks().LockChunk(ctx, t.table.Name, t.unsure[0])
		if err != nil {
			return err
		}
		m, _, err := markers.Find(ctx, s, t.table.Claim, t.unsure[0], t.options.Stage, t.table.Shard)
		if err := errors.Join(err, release()); err != nil {
			return err
		}
		if m.Notes().Loader == t.loaderID {
			t.count(m)
		}
	}
	return nil
}

// snapshot returns the table as it stands. Its progress may be asked only whether it has started.
func (t *tableLoad) snapshot() target.Table {
	t.mu.Lock()
	defer t.mu.Unlock()
	return *t.table
}

// count adds a committed chunk to what this loader has done.
func (t *tableLoad) count(m markers.Marker) {
	t.tally.addChunk(t.table.Shard, m)
}

// fail records a failed attempt for status to show, if the server can be reached.
func (t *tableLoad) fail(ctx context.Context, chunk stage.TableChunk, err error) error {
	if ctx.Err() == nil && !errors.Is(err, conn.ErrBusy) {
		_ = t.db.WithOwnSession(ctx, func(ctx context.Context, s *conn.Session) error {
			return markers.RecordFailure(ctx, s, t.table.Claim, chunk, t.loaderID, err)
		})
	}
	return err
}

// restoreAfter puts back the indexes of a table that has stopped.
func (t *tableLoad) restoreAfter(ctx context.Context, cause error) {
	if t.options.Growing && errors.Is(cause, ledger.ErrUnfinished) {
		return
	}
	err := context.Cause(ctx)
	if conn.IsUnreachable(cause) {
		err = cause
	}
	for waiting := err == nil; waiting; waiting = errors.Is(err, conn.ErrBusy) {
		err = t.persist(ctx, func(ctx context.Context, w *writer) error { return t.indexes.Restore(ctx, w.session) })
	}
	if err != nil {
		t.options.Log.Warn("the table still lacks indexes that were dropped for the load; the next load puts them back",
			"table", t.table.Label, "error", err)
	}
}
