package loss

import (
	"context"
	"maps"

	"stageload/loadinfile/markers"
	"stageload/loadinfile/target"
	"stageload/shards"
	"stageload/stage"
	"stageload/stage/chunk"
)

// periodsToReload returns those of a chunk's periods that the table lacks, and whose partitions were not dropped.
func (x *Search) periodsToReload(ctx context.Context, chunk stage.TableChunk, isLast bool) (chunk.Periods, error) {
	wanted := target.PeriodsOf(chunk.Chunk)
	if err := x.forgetDropped(ctx, wanted, isLast); err != nil || !x.table.IsOrderedByID(x.spec.Layout) {
		return wanted, err
	}
	for period := range wanted {
		found, err := x.hasPeriod(ctx, chunk, period)
		if err != nil {
			return nil, err
		}
		if found {
			delete(wanted, period)
		}
	}
	return wanted, nil
}

// FindNotToReload returns, for the chunks that a reset loads again, the periods that are to be left out:
// those whose partitions have been dropped, and those that the table has kept.
func (x *Search) FindNotToReload(ctx context.Context, chunks []stage.TableChunk) (map[int64]chunk.Periods, error) {
	notToReload := map[int64]chunk.Periods{}
	if x.table.Previous.ID == 0 || len(chunks) == 0 {
		return notToReload, nil
	}
	recorded, err := markers.Read(ctx, x.session, x.table.Previous, chunks[0].Number, x.view.Stage, x.table.Shard)
	if err != nil {
		return nil, err
	}
	wasLoaded := markers.Includes(recorded)
	if x.filled, err = target.HasOwnRows(ctx, x.session, x.table, x.spec); err != nil {
		return nil, err
	}
	for _, chunk := range chunks {
		if !wasLoaded(chunk) {
			continue
		}
		wanted, err := x.periodsToReload(ctx, chunk, chunk.Number > x.table.Progress.Last().Number)
		if err != nil {
			return nil, err
		}
		notToReload[chunk.Number] = target.PeriodsOf(chunk.Chunk)
		maps.DeleteFunc(notToReload[chunk.Number], func(period shards.Day, _ int64) bool { return wanted[period] > 0 })
	}
	return notToReload, nil
}
