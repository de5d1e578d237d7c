package loadinfile

import (
	"context"
	"errors"
	"slices"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/loss"
	"stageload/loadinfile/markers"
	"stageload/loadinfile/target"
	"stageload/stage/specs"
	"stageload/stage/upkeep"
)

// ErrSpared marks a clean that has kept the chunks of a SparedTable.
var ErrSpared = errors.New("clean has kept chunks")

// SparedTable is a table whose chunks stay, though some may have markers.
type SparedTable struct {
	Table  string `json:"table"`
	Reason string `json:"reason"`
}

// CleanScope says which tables Clean checks for lost rows.
type CleanScope int

// The scopes.
const (
	AllTables        CleanScope = iota
	TablesWithChunks            // those that have loaded chunks in the stage, which is enough after a load
)

// Clean deletes the chunks whose markers it sees, of the named tables or with none named of all.
// It takes no locks, and needs only SELECT. With DELETE, it also folds their markers.
func Clean(ctx context.Context, cleaning *upkeep.Cleaning, spec specs.Spec, databases []*conn.Database, only []string, scope CleanScope) (spared []SparedTable, err error) {
	err = target.DespiteSwaps(func() (err error) {
		spared, err = clean(ctx, cleaning, spec, databases, only, scope)
		return err
	})
	return spared, err
}

func clean(ctx context.Context, cleaning *upkeep.Cleaning, spec specs.Spec, databases []*conn.Database, only []string, scope CleanScope) ([]SparedTable, error) {
	view, err := loss.NewView(ctx, cleaning.Stage(), databases)
	if err != nil {
		return nil, err
	}
	c := cleaner{cleaning: cleaning, view: view, scope: scope, loaded: map[int]upkeep.LoadedTable{}, mayNotFold: map[*conn.Database]bool{}}
	if !c.hasWork() {
		return nil, nil
	}
	err = target.EachTable(ctx, spec, databases, func(schema *target.Schema, t *target.Table) error {
		if !t.IsAmong(only) || !c.isInScope(t.Shard) {
			return nil
		}
		return c.visit(ctx, schema, t)
	})
	if err != nil {
		return nil, err
	}
	return c.spared, cleaning.DeleteLoaded(ctx, c.loaded)
}

// cleaner finds out from the databases which chunks a Cleaning may delete.
type cleaner struct {
	cleaning *upkeep.Cleaning
	view     *loss.View
	scope    CleanScope

	loaded     map[int]upkeep.LoadedTable // by shard
	spared     []SparedTable
	mayNotFold map[*conn.Database]bool
}

func (c *cleaner) isInScope(shard int) bool {
	return c.scope == AllTables || c.cleaning.Next(shard) <= c.view.Summary.Tables[shard].Chunks
}

func (c *cleaner) hasWork() bool {
	for shard := range c.view.Summary.Tables {
		if c.isInScope(shard) {
			return true
		}
	}
	return false
}

func (c *cleaner) visit(ctx context.Context, schema *target.Schema, t *target.Table) error {
	if err := schema.CheckClaimed(); err != nil {
		return err
	}
	if err := schema.CheckSeesRefreshes(ctx, c.view.Summary, t); err != nil {
		return err
	}
	switch state := t.ClaimState(schema.Spec.ID); {
	case state == target.Taken:
		c.spared = append(c.spared, SparedTable{t.Label, "its rows are not from this stage; check --dsn"})
	case t.AwaitsSwap(c.view.Summary.Refreshes.Current): // An ALTER of the table would have its shadow loaded again.
	case state == target.Ours && t.Progress.IsStarted():
		return c.addLoaded(ctx, schema, t)
	}
	return nil
}

// addLoaded notes the chunks that a table has, and folds their markers. It spares a table that has lost any.
func (c *cleaner) addLoaded(ctx context.Context, schema *target.Schema, t *target.Table) (err error) {
	if c.loaded[t.Shard], err = loadedFrom(ctx, schema, c.view, t, c.cleaning.Next(t.Shard)); err != nil {
		return err
	}
	if len(t.Lost) == 0 {
		return c.foldMarkers(ctx, schema.Session, t)
	}
	cleaned, err := c.view.LacksAny(ctx, t.Lost)
	if err != nil {
		return err
	}
	c.spared = append(c.spared, SparedTable{t.Label, "it is " + loss.Describe(t.Lost) + ". " + loss.Advise(cleaned)})
	return target.CheckStillClaimed(ctx, schema, t)
}

// foldMarkers leaves those that the next clean will read, and those of chunks that are given up.
func (c *cleaner) foldMarkers(ctx context.Context, s *conn.Session, t *target.Table) error {
	if c.cleaning.IsDryRun() || c.mayNotFold[s.DB] {
		return nil
	}
	isGivenUp := func(m markers.Marker) bool { return len(c.view.GivenUp.Of(t.Shard, m.Position, m.Hash)) > 0 }
	folded, err := markers.Fold(ctx, s, t.Claim, &t.Progress, t.Progress.Through.Number-cleanedToCompare, isGivenUp)
	c.cleaning.Folded.Markers += folded
	if errors.Is(err, markers.ErrMayNotFold) {
		c.mayNotFold[s.DB] = true
		return nil
	}
	return err
}

// cleanedToCompare is how many chunks that are cleaned already are looked at too. If the table has
// kept one, those after it are not its oldest, and so were not taken by retention.
const cleanedToCompare = 4

// loadedFrom tells which of a table's chunks may be deleted, from a number on. If the table has lost
// any, it notes those in the table, and none may.
func loadedFrom(ctx context.Context, schema *target.Schema, view *loss.View, t *target.Table, from int64) (none upkeep.LoadedTable, err error) {
	if err := loss.CheckMarkers(ctx, schema.Session, view, t); err != nil {
		return none, err
	}
	recorded, err := markers.Read(ctx, schema.Session, t.Claim, from-cleanedToCompare, view.Stage, t.Shard)
	if err != nil {
		return none, err
	}
	t.Lost, err = loss.NewSearch(schema.Session, view, schema.Spec, t).Newest(ctx)
	if err != nil || len(t.Lost) > 0 || t.Progress.Last().Number < from {
		return none, err
	}
	if t.Lost, err = loss.NewSearch(schema.Session, view, schema.Spec, t).AllAmong(ctx, recorded); err != nil {
		return none, err
	}
	t.Lost = slices.DeleteFunc(t.Lost, func(c target.LostChunk) bool { return c.Number < from })
	// The rows that the search saw may be the first of a reset, which needs the chunks.
	if holds, err := markers.IsCurrent(ctx, schema.Session, schema.Spec.Task, t.Claim); !holds || err != nil || len(t.Lost) > 0 || len(recorded) == 0 {
		return none, err
	}
	needsRowHashes := t.NeedsRowHashes(schema.Spec.Layout)
	return upkeep.LoadedTable{Has: markers.Includes(recorded), Last: recorded[len(recorded)-1].Number, NeedsRowHashes: needsRowHashes}, nil
}
