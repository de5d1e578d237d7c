package loadinfile

import (
	"context"
	"iter"

	"stageload/loadinfile/conn"
	"stageload/stage"
)

// A step is work on a table around the load of its chunks. Its session holds the table's lock.
// Both methods run again after any failure or crash, so each must start from what it finds.
type step interface {
	// Before prepares the table for the chunks that it lacks. The steps run in order.
	Before(ctx context.Context, s *conn.Session, missing iter.Seq2[stage.TableChunk, error]) error
	// After finishes the table, which is complete unless --keep-going has skipped a chunk. The
	// steps run in reverse order, and not at all with NoIndex.
	After(ctx context.Context, s *conn.Session, complete bool) error
}

// repeatCheck is the step that keeps rows from loading twice into a table with no unique key.
type repeatCheck struct{ load *tableLoad }

// Before looks in the table for its first chunk that has no marker, and for the first after all that have.
func (r repeatCheck) Before(ctx context.Context, s *conn.Session, missing iter.Seq2[stage.TableChunk, error]) error {
	t := r.load
	if t.options.Reset || t.tally.hasLoaded(t.table.Shard) || t.table.StopsRepeats(t.spec.Layout) {
		return nil
	}
	isFirst := true
	for chunk, err := range missing {
		if err != nil {
			return nil // the load meets the error when it gets there
		}
		isBeyond := chunk.Number > t.table.Progress.Last().Number
		if skipped, err := t.view.IsSkipped(ctx, chunk); err != nil {
			return err
		} else if skipped || chunk.IsAllRemoved(t.view.Removals()) || !isFirst && !isBeyond {
			continue
		}
		if err := t.checker.CheckNotRepeated(ctx, s, t.options.Stage.OrRemnant(chunk)); err != nil {
			return t.fail(ctx, chunk, chunkError{chunk: chunk, cause: err})
		}
		if isBeyond {
			break
		}
		isFirst = false
	}
	return nil
}

// After has nothing to do.
func (repeatCheck) After(context.Context, *conn.Session, bool) error { return nil }
