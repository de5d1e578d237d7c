package target

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"stageload/loadinfile/catalog"
	"stageload/loadinfile/conn"
	"stageload/loadinfile/markers"
	"stageload/shards"
	"stageload/stage/ledger"
	"stageload/stage/specs"
)

// Table is one of a stage's tables in its database.
type Table struct {
	Shard int
	Name  string
	Label string         // tells it from tables of the same name in other databases
	Info  *catalog.Table // nil if it does not exist
	Claim markers.Claim  // zero if it has none
	// Previous is the claim before that, if the same stage made it.
	Previous markers.Claim
	// LastRefresh is the table's last, by any stage. Refresh is the same if it is under this stage's Claim, and otherwise zero.
	LastRefresh, Refresh markers.Refresh
	liveName             string // "" unless Name is the shadow's

	Progress       markers.Progress // under the claim
	HasRows        bool             // of the task, as far as the table can tell; never its shadow's
	DroppedIndexes []catalog.Index  // from before --rebuild-indexes dropped any
	Sides          Sides
	Horizons       markers.Horizons
	// Partitioning is as the checks of a load found it, and otherwise zero.
	Partitioning shards.Partitioning
	Withdrawal   markers.Withdrawal // the last that it has finished

	Lost     []LostChunk // as far as they were looked for
	Diverged bool        // it has markers of chunks that the stage does not have
}

// IsAmong reports whether a list like --only's has the table. An empty one has all.
func (t *Table) IsAmong(names []string) bool {
	return len(names) == 0 || slices.Contains(names, t.LiveName()) || slices.Contains(names, t.Label)
}

// AwaitsDeletion reports whether the table may have rows of withdrawn inputs that no load has looked for.
func (t *Table) AwaitsDeletion(removals ledger.Removals) bool {
	return t.Progress.IsStarted() && !t.Refresh.Exists() && len(removals.Files) > 0 && !t.Withdrawal.Covers(t.Claim, removals.Files)
}

// idColumn returns the column by which the table tells the rows of a task from others, or "".
func (t *Table) idColumn(layout shards.Layout) string {
	if t.Progress.IsStarted() && len(t.Info.UniqueKeys) > 1 {
		return "" // all of the task's rows may have been skipped or replaced
	}
	for _, c := range layout.Columns {
		if c.LineID && !t.Info.Discards(c) && t.Info.KeyStartsWith(c.Name) {
			return c.Name
		}
	}
	return ""
}

// OwnRows is a FROM clause for the rows of a task or, if the table cannot tell, for all.
func (t *Table) OwnRows(db *conn.Database, spec specs.Spec) string {
	from := db.Qualify(t.Name)
	if id := t.idColumn(spec.Layout); id != "" {
		low, high := shards.TaskIDs(spec.Task)
		from += fmt.Sprintf(" WHERE %s BETWEEN %d AND %d", shards.Quote(id), low, high)
	}
	return from
}

// HasOwnRows reports whether a table exists and has any of its OwnRows.
func HasOwnRows(ctx context.Context, s *conn.Session, t *Table, spec specs.Spec) (bool, error) {
	if t.Info == nil {
		return false, nil
	}
	return s.HasMoreThan(ctx, t.OwnRows(s.DB, spec), 0)
}

// hasAnyRows is HasOwnRows for a table and its side tables.
func hasAnyRows(ctx context.Context, s *conn.Session, t *Table, spec specs.Spec) (bool, error) {
	if found, err := HasOwnRows(ctx, s, t, spec); found || err != nil || !t.mayHaveSides(spec) || t.Claim.ID == 0 {
		return found, err
	}
	if found, err := hasSideRows(ctx, s, t, spec); found || err != nil {
		return found, err
	}
	return HasOwnRows(ctx, s, t, spec) // they may have been swapped in meanwhile
}

// ReadDefinition reads the table as it is now, and its dropped indexes. An ALTER outlives
// its client, so only a look under the lock is sure.
func (t *Table) ReadDefinition(ctx context.Context, s *conn.Session, spec specs.Spec) error {
	info, err := catalog.ReadTable(ctx, s, t.Name)
	if err != nil {
		return err
	}
	if info == nil {
		return ErrChanged
	}
	if err := catalog.EnterZone(ctx, s, spec, info); err != nil {
		return err
	}
	dropped, err := markers.ReadDroppedIndexes(ctx, s, t.Name)
	if err == nil {
		t.Info, t.DroppedIndexes = info, dropped
	}
	return err
}

// ErrChanged means that a table or its claim is not as the checks found it, so that they must be run again.
var ErrChanged = errors.New("the table or its claim has changed since the checks")
