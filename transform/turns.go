package transform

import (
	"cmp"
	"context"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"stageload/stage/ledger"
	"stageload/stage/specs"
)

// turn is closed once all parts before one are finished. It is nil if none was left when that began.
type turn <-chan struct{}

func (t turn) hasCome() bool {
	select {
	case <-t:
		return true
	default:
		return t == nil
	}
}

func (t turn) await(ctx context.Context) error {
	if t.hasCome() {
		return nil
	}
	select {
	case <-t:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// finishParts stages as many parts side by side as there is capacity for. Each is judged, stores its
// manifest or fails only in its turn, so the stage becomes what it would if they were staged one by one.
func (r *run) finishParts(ctx context.Context, parts []ledger.Part, spec specs.Spec) error {
	capacity := r.job.newCapacity(parts)
	free := semaphore.NewWeighted(int64(capacity.threads))
	remaining := r.unplanned + capacity.inputBytes
	var promised atomic.Int64 // bytes of the stage, to the parts under way
	var next turn
	var err error
	group, ctx := errgroup.WithContext(ctx)
	for _, part := range parts {
		slots := capacity.slots(part)
		if err = free.Acquire(ctx, int64(slots)); err != nil {
			err = context.Cause(ctx)
			break
		}
		if next.hasCome() {
			r.job.Meter.Remaining(remaining)
		}
		remaining -= part.Size()
		w := r.newPartWork(part, spec, r.newShare(part, slots))
		if err = w.awaitReady(ctx, promised.Add(expectedSize(part))); err != nil {
			break
		}
		finished := make(chan struct{})
		w.share.turn, next = next, finished
		group.Go(func() error {
			if err := w.finish(ctx); err != nil {
				return err
			}
			promised.Add(-expectedSize(part))
			close(finished)
			free.Release(int64(slots))
			return nil
		})
	}
	if err = cmp.Or(group.Wait(), err); err == nil {
		r.job.Meter.Remaining(remaining)
	}
	return err
}
