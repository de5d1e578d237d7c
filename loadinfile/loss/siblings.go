package loss

import (
	"context"
	"slices"
	"sync"

	"stageload/loadinfile/catalog"
	"stageload/loadinfile/conn"
	"stageload/loadinfile/markers"
	"stageload/loadinfile/target"
	"stageload/shards"
	"stageload/stage"
)

// An empty table cannot show whether a retention job has emptied it. The stage's other tables can,
// since such a job treats all of them alike.

// siblings is what the tables in all databases show of a retention job. It is read when it is first needed.
type siblings struct {
	databases []*conn.Database

	mu            sync.Mutex
	isRead        bool
	firstRows     []firstRow            // of the tables that have rows, and whose key shows their order
	oldestBatch   int                   // of the rows that are left in one of those which has lost its first row, or 0
	partitionings []shards.Partitioning // of the tables that have been split
}

// firstRow is the row that was staged first for a table.
type firstRow struct {
	id     uint64
	isKept bool
}

// siblingsHaveExpired reports whether other tables show a retention job that has got as far as a chunk: one has lost
// its first row and all of earlier batches, and so has some table that began before the chunk, if any did.
func (x *Search) siblingsHaveExpired(ctx context.Context, c stage.TableChunk) (bool, error) {
	if err := x.readSiblings(ctx); err != nil {
		return false, err
	}
	all := x.view.siblings
	if all.oldestBatch < c.Batch {
		return false, nil
	}
	older := slices.DeleteFunc(slices.Clone(all.firstRows), func(row firstRow) bool { return row.id > c.LastID })
	return len(older) == 0 || slices.ContainsFunc(older, func(row firstRow) bool { return !row.isKept }), nil
}

// siblingsHaveDropped reports whether a period's partition looks dropped in some table, and none still has it.
func (x *Search) siblingsHaveDropped(ctx context.Context, period shards.Day) (dropped bool, err error) {
	if err := x.readSiblings(ctx); err != nil {
		return false, err
	}
	unit := x.spec.Layout.PartitionBy
	for _, p := range x.view.siblings.partitionings {
		if p.OwnPartition(unit, period) != "" {
			return false, nil
		}
		dropped = dropped || p.WasDropped(unit, period)
	}
	return dropped, nil
}

func (x *Search) readSiblings(ctx context.Context) error {
	all := x.view.siblings
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.isRead || x.spec.Layout.Routing.Shards == 1 {
		return nil
	}
	all.firstRows, all.partitionings = nil, nil
	err := target.EachTable(ctx, x.spec, all.databases, func(schema *target.Schema, t *target.Table) error {
		if t.Info == nil || t.ClaimState(schema.Spec.ID) != target.Ours {
			return nil
		}
		if err := all.addFirstRow(ctx, NewSearch(schema.Session, x.view, schema.Spec, t)); err != nil || schema.Spec.Layout.PartitionBy == "" {
			return err
		}
		p, err := catalog.ReadPartitioning(ctx, schema.Session, t.Name)
		if !p.IsUnsplit() {
			all.partitionings = append(all.partitionings, p)
		}
		return err
	})
	all.isRead = err == nil
	return err
}

func (all *siblings) addFirstRow(ctx context.Context, x *Search) error {
	if !x.table.HasRows || !x.table.Progress.IsStarted() || !x.table.IsOrderedByID(x.spec.Layout) {
		return nil
	}
	m, err := markers.First(ctx, x.session, x.table.Claim)
	if err != nil || m.IsEmpty() {
		return err
	}
	first, found, err := x.view.markedChunk(ctx, x.table.Shard, m)
	if !found || x.expected.removals.IsWithdrawn(first.FirstID) {
		return err
	}
	kept, err := x.hasRowWhere(ctx, x.table.Sides.Names(), target.IDRange{First: first.FirstID, Last: first.FirstID}.Condition(x.spec.Layout))
	all.firstRows = append(all.firstRows, firstRow{id: first.FirstID, isKept: kept})
	if err == nil && !kept && all.oldestBatch == 0 {
		all.oldestBatch, err = x.findOldestBatch(ctx)
	}
	return err
}

// findOldestBatch bisects a table's chunks for the first that it has any row of. It returns that one's batch, or 0.
func (x *Search) findOldestBatch(ctx context.Context) (batch int, err error) {
	for low, high := int64(1), x.table.Progress.Through.Number; low <= high; {
		middle := (low + high) / 2
		m, marked, err := markers.Find(ctx, x.session, x.table.Claim, middle, x.view.Stage, x.table.Shard)
		if !marked {
			return batch, err
		}
		c, isOurs, err := x.view.markedChunk(ctx, x.table.Shard, m)
		if !isOurs {
			return batch, err
		}
		found, err := x.hasRowWhere(ctx, x.table.Sides.Names(), x.idCondition(c.TableChunk))
		switch {
		case err != nil:
			return 0, err
		case found:
			batch, high = c.Batch, middle-1
		default:
			low = middle + 1
		}
	}
	return batch, nil
}
