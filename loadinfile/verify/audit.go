package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"stageload/loadinfile/catalog"
	"stageload/loadinfile/conn"
	"stageload/loadinfile/loss"
	"stageload/loadinfile/markers"
	"stageload/loadinfile/target"
	"stageload/stage"
	"stageload/stage/chunk"
	"stageload/stage/ledger"
	"stageload/stage/specs"
)

// audit is the verification of one table. All that an attempt finds wrong is from one snapshot.
type audit struct {
	scope    Scope
	table    *target.Table
	view     *loss.View
	spec     specs.Spec
	db       *conn.Database
	existing catalog.Tables // the tables that exist
	// connections is its share of the server's.
	connections int

	// The fields below are set anew by each attempt.
	result  TableResult
	session *conn.Session

	chunks []target.MarkedChunk // in the order of their commits, and those without a marker last
	// givenUp are the chunks whose rows the table need not have.
	givenUp []target.MarkedChunk
	// refused has each refused row, by its id, and refusedIn counts them by the number of their chunk.
	refused   map[uint64]chunk.Subtotal
	refusedIn map[int64]refusedCounts
	// removals are at least as new as the snapshot, and kept are the chunks that they may keep rows of.
	removals ledger.Removals
	kept     loss.Kept
	// removed has the sums of the withdrawn rows, if isRemovedRecorded.
	removed           map[markers.ChunkID]markers.RemovedSums
	isRemovedRecorded bool
	// hasMixed says that the result's Staged has begun with withdrawn rows among them.
	hasMixed bool
	// sole says that the table should hold no rows but those that are checked.
	sole bool

	metering sync.Mutex // guards scanned
	scanned  int64      // its share of the meter
}

// attempt starts again if files that it needed are gone because more rows have been removed meanwhile.
func (a *audit) attempt(ctx context.Context) error {
	defer func() { a.chunks, a.givenUp, a.refused, a.removed = nil, nil, nil, nil }() // Only the result outlives it.
	for {
		err := a.attemptOnce(ctx)
		if !errors.Is(err, stage.ErrDamaged) {
			return err
		}
		if grown, _ := a.view.RereadRemovals(ctx, a.removals); !grown {
			return err
		}
	}
}

func (a *audit) attemptOnce(ctx context.Context) error {
	s, err := a.db.Connect(ctx)
	if err != nil {
		return err
	}
	defer s.Close()
	a.result = TableResult{Table: a.table.Label, Database: a.db.String(), Findings: []Finding{}, Notes: []string{}, GivenUp: []loss.GivenUpChunk{}}
	a.session, a.refused = s, map[uint64]chunk.Subtotal{}
	a.refusedIn, a.removed, a.hasMixed = map[int64]refusedCounts{}, nil, false
	a.chunks, a.givenUp, a.sole, a.scanned = nil, nil, false, 0
	if err = a.run(ctx); err != nil {
		a.scope.Meter.Advance(-a.scanned)
		s.KillIfCancelled(ctx)
	}
	return err
}

func (a *audit) run(ctx context.Context) error {
	if err := a.begin(ctx); err != nil {
		return err
	}
	if isSwapped, err := a.checkSwapped(ctx); !isSwapped {
		return err
	}
	// The ledger is read last, so it has every removal and every chunk that the snapshot has.
	if err := a.readRemovals(ctx); err != nil {
		return err
	}
	recorded, err := a.readMarkers(ctx)
	if err != nil {
		return err
	}
	if err := a.readLedger(ctx, recorded); err != nil {
		return err
	}
	if a.table.Info == nil {
		return a.addMissingTable(ctx)
	}
	if err := a.checkMarkers(ctx); err != nil {
		return err
	}
	if !a.checkDefinition() || a.scope.Partial && len(a.chunks) == 0 {
		return nil
	}
	if err := a.checkExpired(ctx); err != nil {
		return err
	}
	if err := a.checkRows(ctx); err != nil {
		return err
	}
	a.adviseOnWithdrawn()
	return a.adviseOnAbsent(ctx)
}

// checkMarkers finds rows that were loaded from chunks which the stage does not have, and so cannot check.
func (a *audit) checkMarkers(ctx context.Context) error {
	if a.table.Claim.StageID != a.spec.ID {
		return nil
	}
	foreign, err := loss.FindForeignMarker(ctx, a.session, a.view, a.table)
	if errors.Is(err, ledger.ErrUnfinished) {
		return nil // the result says so
	}
	if foreign > 0 && err == nil {
		a.result.Findings = append(a.result.Findings, Finding{Kind: OtherStage, Detail: loss.DescribeForeign(a.table, a.view, foreign)})
	}
	return err
}

// adviseOnAbsent gives the remedy where a plain load would not bring rows that are absent.
func (a *audit) adviseOnAbsent(ctx context.Context) error {
	if a.table.Claim.StageID != a.spec.ID || len(a.result.Findings) == 0 || a.result.Unfinished || a.result.has(OtherStage) {
		return nil
	}
	if cleaned, err := a.view.IsNextCleaned(ctx, a.table); err != nil {
		return err
	} else if cleaned {
		a.result.advise(NotLoaded, "run stageload transform --repair --restore-cleaned, then load; "+loss.WithdrawAdvice)
	}
	lost, err := loss.NewSearch(a.session, a.view, a.spec, a.table).Newest(ctx)
	if err != nil || len(lost) == 0 {
		return err
	}
	cleaned, err := a.view.LacksAny(ctx, lost)
	a.result.advise(Missing, loss.Advise(cleaned))
	if !a.result.has(Missing) {
		a.result.advise(Changed, loss.Advise(cleaned))
	}
	if lost[0].Marker.IsEmpty() {
		a.result.advise(NotLoaded, loss.Advise(cleaned))
	}
	return err
}

func (a *audit) addMissingTable(ctx context.Context) error {
	remedy := "run stageload load"
	if a.table.Claim.StageID == a.spec.ID {
		lost, err := loss.NewSearch(a.session, a.view, a.spec, a.table).Newest(ctx)
		if err != nil {
			return err
		}
		cleaned, err := a.view.LacksAny(ctx, lost)
		switch {
		case err != nil:
			return err
		case cleaned:
			remedy = "run stageload transform --repair --restore-cleaned, then load --reset; " + loss.WithdrawAdvice
		case len(lost) > 0:
			remedy += " --reset"
		}
	}
	a.result.Findings = append(a.result.Findings, Finding{Kind: MissingTable, Rows: a.result.Staged, Detail: remedy})
	return nil
}

// begin starts the snapshot, and reads the table's definition.
func (a *audit) begin(ctx context.Context) (err error) {
	// The server waits while the client sorts rows or reads the stage.
	const settings = "SET net_write_timeout = 3600, wait_timeout = 86400"
	if err := errors.Join(a.session.Exec(ctx, settings), a.session.Exec(ctx, "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY")); err != nil {
		return err
	}
	// Once the transaction has used the table, no ALTER can change it.
	if err := a.session.Exec(ctx, fmt.Sprintf(target.SelectProbe, a.db.Qualify(a.table.Name))); err != nil && !conn.IsCode(err, conn.CodeNoSuchTable, conn.CodeUnknownDatabase) {
		return err
	}
	if a.table.Sides, err = target.ReadSides(ctx, a.session, a.table, a.spec); err != nil {
		return err
	}
	a.table.Info, err = catalog.ReadTable(ctx, a.session, a.table.Name)
	return err
}

// readMarkers returns the table's markers. It also reads its refused rows, its dropped
// indexes, and whether other tasks write to it.
func (a *audit) readMarkers(ctx context.Context) (recorded []markers.Marker, err error) {
	if a.table.Info == nil {
		return nil, nil
	}
	var otherTasks bool
	if a.existing[markers.ClaimsTable] != nil {
		otherTasks, err = a.session.Row(ctx, "SELECT 1 FROM "+a.db.Qualify(markers.ClaimsTable)+" WHERE table_name = ? AND task != ? LIMIT 1",
			[]any{a.session.Fold(a.table.Name), a.spec.Task}, new(int))
	}
	a.sole = (a.table.Info.IsOurs() || a.table.Refresh.Exists()) && !otherTasks && !a.scope.Shared && !a.scope.Partial
	if err == nil && a.existing[markers.IndexesTable] != nil {
		a.table.DroppedIndexes, err = markers.ReadDroppedIndexes(ctx, a.session, a.table.Name)
	}
	if err != nil || a.table.Claim.StageID != a.spec.ID || a.existing[markers.ChunksTable] == nil {
		return nil, err
	}
	if a.existing[markers.RejectsTable] != nil {
		hasher, periods := specs.NewRowHasher(a.spec), chunk.NewPeriodCounter(a.spec.Layout)
		err := markers.EachRefusedRow(ctx, a.session, a.table.Claim, func(r markers.RefusedRow) error {
			a.addRefused(r, chunk.SubtotalOf(hasher.HashRow(r.ID, append(r.Text, '\n')), periods.Period(r.Text)))
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return a.kept.Markers(ctx, a.session, a.table.Claim)
}

// readLedger lists the chunks from the first batch on in the order of their commits, and gives each its marker.
func (a *audit) readLedger(ctx context.Context, recorded []markers.Marker) error {
	// Counted from a later batch, chunks have other numbers than their markers.
	byPosition := map[stage.Position]markers.Marker{}
	for _, m := range recorded {
		byPosition[stage.Position{PartID: m.PartID, Index: m.Index}] = m
	}
	for chunk, err := range a.kept.Chunks(ctx, a.scope.FirstBatch) {
		switch sum := a.view.Summary; {
		case err == nil && !sum.Refreshes.IsLoadable(chunk.Batch):
			continue
		case errors.Is(err, ledger.ErrUnfinished):
			a.result.Unfinished = sum.Refreshes.Since == 0 || sum.AwaitsParts()
			continue
		case err != nil:
			return err
		case chunk.StageID != a.spec.ID || len(chunk.Manifest.Columns) > len(a.spec.Layout.Columns):
			return fmt.Errorf("%w: the stage got other settings meanwhile; run verify again", stage.ErrRefused)
		}
		m := byPosition[stage.Position{PartID: chunk.PartID, Index: chunk.Index}]
		if m.Hash != chunk.Hash {
			m = markers.Marker{}
		}
		marked := target.MarkedChunk{TableChunk: chunk, Marker: m}
		if givenUp, err := a.accountForGivenUp(ctx, &marked); err != nil {
			return err
		} else if givenUp {
			continue
		}
		if m.IsEmpty() {
			marked.Marker = markers.Marker{}
		}
		a.chunks = append(a.chunks, marked)
		a.countStaged(marked.TableChunk, marked.Marker)
	}
	a.addEarlierOverwrites(recorded)
	slices.SortStableFunc(a.chunks, byCommit)
	return nil
}

// addEarlierOverwrites adds a chunk without rows for each from before the first batch that was loaded late, and so may
// have overwritten rows that are checked.
func (a *audit) addEarlierOverwrites(recorded []markers.Marker) {
	if len(a.chunks) == 0 {
		return
	}
	first := commitOrder(slices.MinFunc(a.chunks, byCommit))
	for _, m := range recorded {
		if m.Batch < a.scope.FirstBatch && m.CommitOrder > first && m.Overwritten() > 0 {
			standIn := markers.Marker{CommitOrder: m.CommitOrder}
			standIn.Replaced = m.Overwritten()
			a.chunks = append(a.chunks, target.MarkedChunk{Marker: standIn})
		}
	}
}

// commitOrder puts the chunks without a marker last.
func commitOrder(c target.MarkedChunk) int64 { return cmp.Or(c.Marker.CommitOrder, math.MaxInt64) }

func byCommit(x, y target.MarkedChunk) int { return cmp.Compare(commitOrder(x), commitOrder(y)) }
