package loadinfile

import (
	"context"
	"iter"

	"stageload/loadinfile/target"
	"stageload/stage"
	"stageload/stage/upkeep"
)

// A Rebuilder makes the missing files of some parts again. One that it cannot make is no error: the
// load reports that if it gets there.
type Rebuilder func(ctx context.Context, missing iter.Seq2[upkeep.Inspection, error]) error

// rebuildMissing has the chunks made again that the tables have yet to load and that the stage lacks,
// as after recover, or after a database was restored from a backup. It reads each input once for all tables.
func (l *Loader) rebuildMissing(ctx context.Context, schemas target.Schemas) error {
	if l.Options.Rebuild == nil || l.checker.View().Summary.Spec.ID != schemas[0].Spec.ID {
		return nil
	}
	tables, loaded := map[int]*target.Table{}, map[int]int64{}
	for _, schema := range schemas {
		for _, t := range schema.Tables {
			if trouble := l.troubles[t.Shard]; l.Options.selects(t) && (trouble == nil || trouble.stopped == nil) {
				tables[t.Shard], loaded[t.Shard] = t, t.Progress.Unbroken.Chunks
			}
		}
	}
	sum, givenUp := l.checker.View().Summary, l.checker.View().GivenUp
	isWanted := func(c stage.TableChunk) bool {
		return sum.Refreshes.IsLoadable(c.Batch) && !tables[c.Shard].Progress.Has(c.Number) && !c.IsAllRemoved(sum.Removals) && len(givenUp.Of(c.Shard, c.Position, c.Hash)) == 0
	}
	return l.Options.Rebuild(ctx, upkeep.FindMissing(ctx, l.Options.Stage, sum, loaded, isWanted))
}
