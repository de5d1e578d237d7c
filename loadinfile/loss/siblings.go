package loss

import (
	"context"
	"database/sql"
	"fmt"
	"math"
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

	mu     sync.Mutex
	isRead bool
	// These two go by the tables that have rows, and whose key shows their order.
	oldestID      uint64                // of all their rows
	hasLostFirst  bool                  // one lacks the first row that it was given, and nothing in the stage says why
	partitionings []shards.Partitioning // of the tables that have been split
}

// siblingsHaveExpired reports whether other tables show a retention job that has got past a chunk: they have lost
// old rows, and have none that is as old as its last.
func (x *Search) siblingsHaveExpired(ctx context.Context, c stage.TableChunk) (bool, error) {
	err := x.readSiblings(ctx)
	return err == nil && x.view.siblings.hasLostFirst && x.view.siblings.oldestID > c.LastID, err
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
	all.oldestID, all.hasLostFirst, all.partitionings = math.MaxUint64, false, nil
	err := target.EachTable(ctx, x.spec, all.databases, func(schema *target.Schema, t *target.Table) error {
		if t.Info == nil || t.ClaimState(schema.Spec.ID) != target.Ours {
			return nil
		}
		if err := all.addOldest(ctx, NewSearch(schema.Session, x.view, schema.Spec, t)); err != nil || schema.Spec.Layout.PartitionBy == "" {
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

func (all *siblings) addOldest(ctx context.Context, x *Search) error {
	if !x.table.HasRows || !x.table.Progress.IsStarted() || !x.table.IsOrderedByID(x.spec.Layout) {
		return nil
	}
	low, high := shards.TaskIDs(x.spec.Task)
	var oldest sql.Null[uint64]
	query := fmt.Sprintf("SELECT MIN(%s) FROM %s WHERE %s", shards.Quote(x.spec.Layout.Columns[0].Name), x.session.DB.Qualify(x.table.Name),
		target.IDRange{First: low, Last: high}.Condition(x.spec.Layout))
	if _, err := x.session.Row(ctx, query, nil, &oldest); err != nil || !oldest.Valid {
		return err
	}
	all.oldestID = min(all.oldestID, oldest.V)
	m, err := markers.First(ctx, x.session, x.table.Claim)
	if _, isGivenUp := x.view.givenUpRecord(x.table.Shard, m); err != nil || isGivenUp || m.IsEmpty() || m.Refused+m.Skipped > 0 {
		return err
	}
	first, found, err := x.view.markedChunk(ctx, x.table.Shard, m)
	if found && first.FirstID < oldest.V && !x.expected.removals.IsWithdrawn(first.FirstID) {
		all.hasLostFirst = true
	}
	return err
}
