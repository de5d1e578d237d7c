package loss

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/markers"
	"stageload/loadinfile/target"
	"stageload/shards"
	"stageload/stage"
	"stageload/stage/ledger"
)

// latest is the stage as the view last read it. Removals may be recorded at any time, and are carried out at once.
type latest struct {
	// reading lets one caller at a time read the stage, and reads counts those that have begun.
	reading sync.Mutex
	reads   atomic.Int64
	// lastRead is the number of the last that succeeded.
	lastRead int64

	mu      sync.Mutex
	summary *stage.Summary
	// expiredChunks counts each shard's chunks before the last range of kept batches. It is nil until it is needed.
	expiredChunks []int64
}

// replace takes a summary that has other removals. The horizon stays if it is later, since a table may have given it.
func (l *latest) replace(sum *stage.Summary) {
	l.mu.Lock()
	defer l.mu.Unlock()
	sum = sum.Following(l.summary.Removals.Horizon)
	if removalsDiffer(sum.Removals, l.summary.Removals) {
		l.summary, l.expiredChunks = sum, nil
	}
}

// follow takes a table's horizon, if that is later.
func (l *latest) follow(horizon shards.Day) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if horizon > l.summary.Removals.Horizon {
		l.summary, l.expiredChunks = l.summary.Following(horizon), nil
	}
}

// Removals returns those that the view has read by now.
func (v *View) Removals() ledger.Removals { return v.latestSummary().Removals }

func (v *View) latestSummary() *stage.Summary {
	v.latest.mu.Lock()
	defer v.latest.mu.Unlock()
	return v.latest.summary
}

// RereadRemovals reads the stage again, and reports whether it has more removals than some that were used.
func (v *View) RereadRemovals(ctx context.Context, used ledger.Removals) (grown bool, err error) {
	begun := v.latest.reads.Load()
	v.latest.reading.Lock()
	defer v.latest.reading.Unlock()
	if v.latest.lastRead <= begun { // or else another caller's read began after this call, and will do
		number := v.latest.reads.Add(1)
		sum, err := v.Stage.Read(ctx)
		if err != nil {
			return false, err
		}
		v.latest.lastRead = number
		if sum.Spec.ID == v.Summary.Spec.ID {
			v.latest.replace(sum)
		}
	}
	return removalsDiffer(v.Removals(), used), nil
}

// RereadRemovalsOf is RereadRemovals with the horizon that any stage has announced for a table.
func (v *View) RereadRemovalsOf(ctx context.Context, s *conn.Session, t *target.Table, used ledger.Removals) (grown bool, err error) {
	if spec := v.Summary.Spec; spec.Layout.PartitionBy != "" {
		all, err := markers.ReadHorizons(ctx, s, spec.Task, t.Name)
		if err != nil && !markers.IsUnreadable(err) {
			return false, err
		}
		if announced := all[s.Fold(t.Name)].Announced; announced > 0 {
			v.latest.follow(spec.Layout.PartitionBy.Period(announced))
		}
	}
	return v.RereadRemovals(ctx, used)
}

func removalsDiffer(a, b ledger.Removals) bool {
	return a.Horizon != b.Horizon || !slices.Equal(a.Files, b.Files)
}
