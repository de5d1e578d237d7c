package loadinfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/loss"
	"stageload/loadinfile/markers"
	"stageload/loadinfile/preflight"
	"stageload/loadinfile/target"
	"stageload/shards"
	"stageload/stage"
	"stageload/stage/ledger"
	"stageload/stage/upkeep"
)

// preparer makes the changes that come between the checks and the first chunk.
type preparer struct {
	options  *Options
	checker  *preflight.Checker
	tally    *tally
	loaderID string
	told     *sync.Map    // the warnings that the whole load has logged
	reopened map[int]bool // the shards that reopenWithdrawals has dealt with
}

// prepare creates what a checked database lacks, and gives its tables to the stage. The claims come
// before the tables, or after a crash a new table would stand empty under old markers.
func (p preparer) prepare(ctx context.Context, schema *target.Schema) error {
	p.warnOfDenied(schema)
	if p.options.AcceptDeleted {
		if err := p.acceptDeleted(ctx, schema); err != nil {
			return err
		}
	}
	var wanted []*target.Table
	resetsInPlace := p.options.Reset && p.checker.View().Summary.Refreshes.Current == nil // A refresh is reset in a new shadow.
	for _, t := range schema.Tables {
		if !schema.Continues(t) || resetsInPlace && (len(t.Lost) > 0 || t.Diverged) {
			wanted = append(wanted, t)
		}
	}
	if err := p.hold(ctx, schema, wanted); err != nil {
		return err
	}
	if err := createDatabase(ctx, schema); err != nil {
		return err
	}
	if err := p.forgetForeignLedger(ctx, schema); err != nil {
		return err
	}
	if err := p.reopenWithdrawals(ctx, schema); err != nil {
		return err
	}
	if err := p.claimAll(ctx, schema, wanted); err != nil {
		return err
	}
	return p.createTables(ctx, schema)
}

// reopenWithdrawals has the withdrawn rows looked for again in each table that may have been restored without
// its markers: one that is reset, or that has rows and no claim.
func (p preparer) reopenWithdrawals(ctx context.Context, schema *target.Schema) (err error) {
	hasAny := len(p.checker.View().Summary.Removals.Files) > 0 && schema.MayWrite(markers.WithdrawalsTable)
	for _, t := range schema.Tables {
		isReset := p.options.Reset && p.options.selects(t) && !p.reopened[t.Shard]
		if hasAny && t.Info != nil && !t.Refresh.Exists() && (isReset || t.HasRows && !schema.Continues(t)) {
			claim := markers.Claim{Table: schema.Session.Fold(t.Name), StageID: schema.Spec.ID}
			if t.Withdrawal, err = markers.ReopenWithdrawals(ctx, schema.Session, claim, p.loaderID); err != nil {
				return fmt.Errorf("reopen the withdrawals of %s: %w", t.Name, err)
			}
		}
		p.reopened[t.Shard] = true
	}
	return nil
}

// warnOfDenied says once which optional marker tables the load goes without.
func (p preparer) warnOfDenied(schema *target.Schema) {
	warning := schema.DescribeDenied()
	if _, isTold := p.told.LoadOrStore(warning, true); warning != "" && !isTold {
		p.options.Log.Warn(warning)
	}
}

func (p preparer) claimAll(ctx context.Context, schema *target.Schema, tables []*target.Table) error {
	if len(tables) == 0 {
		return nil
	}
	for _, t := range tables {
		if schema.Continues(t) && t.Info != nil {
			continue
		}
		if err := schema.DropSides(ctx, t); err != nil {
			return err
		}
	}
	if err := schema.Session.Exec(ctx, "BEGIN"); err != nil {
		return err
	}
	for _, t := range tables {
		if err := p.claimAnew(ctx, schema, t); err != nil {
			return fmt.Errorf("claim %s: %w", t.Name, err)
		}
	}
	return schema.Session.Exec(ctx, "COMMIT")
}

// claimAnew gives a table a new claim of the stage's, with the markers that still hold.
func (p preparer) claimAnew(ctx context.Context, schema *target.Schema, t *target.Table) (err error) {
	var kept []markers.Marker
	if schema.Continues(t) && !t.Refresh.Exists() {
		if kept, err = p.markersToKeep(ctx, schema, t); err != nil {
			return err
		}
	}
	old := t.Claim
	schema.SetRefresh(t, markers.Refresh{})
	t.Claim = markers.Claim{Table: schema.Session.Fold(t.Name), StageID: schema.Spec.ID, StageURL: p.options.Stage.URL, Position: schema.Position}
	t.Previous, t.Progress = markers.Claim{}, markers.Progress{}
	switch {
	case old.StageID != schema.Spec.ID:
	case t.Info != nil:
		t.Previous = old
	case schema.Spec.Layout.PartitionBy != "":
		// A claim with no markers in between tells loss.Search.FindNotToReload that the new table's partitions were never dropped.
		if err := markers.InsertClaim(ctx, schema.Session, schema.Spec.Task, &t.Claim); err != nil {
			return err
		}
	}
	if err := markers.InsertClaim(ctx, schema.Session, schema.Spec.Task, &t.Claim); err != nil {
		return err
	}
	t.Progress, err = markers.Copy(ctx, schema.Session, old, t.Claim, kept)
	return err
}

// hold locks the tables whose claims are to be replaced, and looks at them again: a chunk may have
// been on its way during the checks.
func (p preparer) hold(ctx context.Context, schema *target.Schema, tables []*target.Table) error {
	for _, t := range tables {
		if t.Claim.ID == 0 {
			continue
		}
		err := schema.Session.Locks().LockTable(ctx, t.Name, 5*time.Second)
		if err == nil {
			err = schema.ReadProgress(ctx, t)
		}
		switch {
		case err != nil:
		case schema.Continues(t):
			err = p.checker.FindLost(ctx, schema, t)
		case t.HasRows:
			err = conn.ErrBusy
		}
		if err != nil {
			return fmt.Errorf("claim %s: %w", t.Name, err)
		}
	}
	return nil
}

// createDatabase makes the database and the marker tables, where they are missing.
func createDatabase(ctx context.Context, schema *target.Schema) error {
	if !schema.Exists {
		if err := schema.Session.Exec(ctx, "CREATE DATABASE "+shards.Quote(schema.DB.Name)+" CHARACTER SET utf8mb4"); err != nil {
			return fmt.Errorf("create the database: %w", err)
		}
		if err := schema.Session.Use(ctx); err != nil {
			return err
		}
	}
	if err := markers.CreateTables(ctx, schema.Session, schema.Has); err != nil {
		return err
	}
	return schema.CreateOptional(ctx)
}

// createTables makes the selected tables that are missing.
func (p preparer) createTables(ctx context.Context, schema *target.Schema) error {
	for _, t := range schema.Tables {
		if t.Info != nil || !p.options.selects(t) {
			continue
		}
		if err := markers.ForgetDroppedIndexes(ctx, schema.Session, t.Name, p.loaderID); err != nil {
			return err
		}
		if err := schema.Session.Exec(ctx, schema.Spec.Layout.CreateTable(schema.DB.Qualify(t.Name), schema.Session.Collation())); err != nil {
			return fmt.Errorf("create %s: %w", t.Name, err)
		}
	}
	return nil
}

// acceptDeleted records that the rows which a database's tables lack were deleted on purpose.
func (p preparer) acceptDeleted(ctx context.Context, schema *target.Schema) error {
	var records []upkeep.LostChunk
	for _, t := range schema.Tables {
		for _, c := range t.Lost {
			record := lostRecord(c)
			record.Deleted = true
			records = append(records, record)
		}
	}
	if err := upkeep.RecordLost(ctx, p.options.Stage, records); err != nil {
		return err
	}
	p.checker.View().GivenUp.Add(records)
	for _, record := range records {
		p.tally.addDeleted(record.Rows)
	}
	return nil
}

// A load needs no DELETE on the markers. So a reset makes a new claim, and copies to it those that still hold.

// markersToKeep returns those of a table's markers that a reset copies, in the order of their commits.
func (p preparer) markersToKeep(ctx context.Context, schema *target.Schema, t *target.Table) (kept []markers.Marker, err error) {
	recorded, err := loss.MarkersByChunk(ctx, schema.Session, p.checker.View(), t)
	if err != nil {
		return nil, err
	}
	for _, c := range t.Lost {
		delete(recorded, c.Number)
	}
	for chunk, err := range p.checker.View().Stage.Chunks(ctx, t.Shard, stage.Position{}) {
		if errors.Is(err, ledger.ErrUnfinished) && t.Diverged {
			break
		} else if err != nil {
			return nil, err
		}
		if m := recorded[chunk.Number]; m.Names(chunk) {
			kept = append(kept, m)
		}
		if chunk.Number == t.Progress.Last().Number {
			break
		}
	}
	slices.SortStableFunc(kept, func(a, b markers.Marker) int { return cmp.Compare(a.CommitOrder, b.CommitOrder) })
	return kept, nil
}
