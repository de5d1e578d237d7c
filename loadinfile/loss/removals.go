package loss

import (
	"context"
	"errors"
	"iter"
	"slices"
	"sync"
	"sync/atomic"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/markers"
	"stageload/loadinfile/target"
	"stageload/shards"
	"stageload/stage"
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
func (v *View) Removals() stage.Removals { return v.latestSummary().Removals }

func (v *View) latestSummary() *stage.Summary {
	v.latest.mu.Lock()
	defer v.latest.mu.Unlock()
	return v.latest.summary
}

// RereadRemovals reads the stage again, and reports whether it has more removals than some that were used.
func (v *View) RereadRemovals(ctx context.Context, used stage.Removals) (grown bool, err error) {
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
func (v *View) RereadRemovalsOf(ctx context.Context, s *conn.Session, t *target.Table, used stage.Removals) (grown bool, err error) {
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

func removalsDiffer(a, b stage.Removals) bool {
	return a.Horizon != b.Horizon || !slices.Equal(a.Files, b.Files)
}

// markersBackwards yields a table's markers against the order of their commits, until the rest have expired.
// It reads ever more of them, since a search mostly ends after a few.
func (v *View) markersBackwards(ctx context.Context, s *conn.Session, t *target.Table) iter.Seq2[markers.Marker, error] {
	return func(yield func(markers.Marker, error) bool) {
		newest, last := t.Progress.Newest, t.Progress.Last()
		if newest.SkipsCleaned() || !yield(newest, nil) {
			return
		}
		next := newest.CommitOrder - 1
		for count, isAll := int64(4), false; !isAll; count *= 4 {
			from := max(last.Number-count, 1)
			recorded, err := markers.Read(ctx, s, t.Claim, from, v.Stage, t.Shard)
			if err != nil {
				yield(markers.Marker{}, err)
				return
			}
			isAll = from == 1 || len(recorded) > 0 && recorded[0].Batch < v.latestSummary().FirstKeptBatch()
			for m := range newestFirst(recorded) {
				if m.CommitOrder == next || m.CommitOrder < next && isAll {
					if !yield(m, nil) {
						return
					}
					next = m.CommitOrder - 1
				}
			}
		}
	}
}

// RemovedRows counts the rows of a table that retention and withdrawal have taken.
type RemovedRows struct {
	Expired   int64 `json:"expired"`
	Withdrawn int64 `json:"withdrawn"` // in the periods that are kept
}

// Total counts both kinds.
func (r RemovedRows) Total() int64 { return r.Expired + r.Withdrawn }

// CountRemoved counts such rows among those of a table's markers.
func (v *View) CountRemoved(ctx context.Context, s *conn.Session, t *target.Table) (removed RemovedRows, err error) {
	sum := v.latestSummary()
	if !removalsDiffer(sum.Removals, stage.Removals{}) {
		return removed, nil
	}
	if t.Refresh.Exists() {
		removed.Expired, err = v.countExpiredOfRefresh(ctx, t)
		return removed, err
	}
	recorded, _, err := ReadRemoved(ctx, s, t, sum.Removals, sum.FirstKeptBatch())
	if err != nil {
		return removed, err
	}
	removed.Expired = sum.ExpiredRows(t.Shard)
	for c, err := range v.Stage.Chunks(ctx, t.Shard, t.Progress.Through.Position) {
		if errors.Is(err, stage.ErrUnfinished) || c.Batch > sum.Batches {
			break
		} else if err != nil {
			return removed, err
		}
		if !t.Progress.Has(c.Number) {
			removed.Expired -= sum.Removals.ExpiredRows(c.Chunk)
			delete(recorded, markers.ChunkAt(c.Position))
		}
	}
	for _, sums := range recorded {
		for _, rows := range sums.Once() {
			if !sum.Removals.IsExpired(rows.Period) {
				removed.Withdrawn += rows.Rows
			}
		}
	}
	return removed, nil
}

// countExpiredOfRefresh is CountRemoved for a table that holds a refresh, from which no input can be withdrawn.
func (v *View) countExpiredOfRefresh(ctx context.Context, t *target.Table) (rows int64, err error) {
	for c, err := range v.Stage.LoadableChunks(ctx, v.Summary, t.Shard, startOf(t.Refresh.FirstBatch)) {
		if err != nil {
			return 0, err
		}
		if t.Progress.Has(t.Refresh.Replaced.Chunks + c.Number) {
			rows += v.Removals().ExpiredRows(c.Chunk)
		}
	}
	return rows, nil
}

// CountMarked returns how many rows a table's markers account for: those that were there first, and those
// that were loaded and have not been removed.
func (v *View) CountMarked(ctx context.Context, s *conn.Session, t *target.Table) (int64, error) {
	first, err := markers.First(ctx, s, t.Claim)
	if err != nil {
		return 0, err
	}
	removed, err := v.CountRemoved(ctx, s, t)
	return first.Notes().Others + t.Progress.Loaded.Rows - t.Refresh.Replaced.Rows - removed.Total(), err
}

// CountKept counts the rows under a marker that are not removed.
func (v *View) CountKept(ctx context.Context, s *conn.Session, t *target.Table, m markers.Marker) (int64, error) {
	marked, isOurs, err := v.markedChunk(ctx, t.Shard, m)
	if !isOurs || m.IsEmpty() {
		return m.Rows, err
	}
	marked = v.asLoaded(marked)
	e := expectation{session: s, view: v, table: t, removals: v.Removals()}
	c := target.LostChunk{MarkedChunk: marked, Absent: e.periods(marked)}
	err = e.forgetWithdrawn(ctx, c, v.Summary.Spec.Layout)
	return c.AbsentRows(), err
}

// ReadRemoved is markers.ReadRemoved, for a table that may have no use for it or no such record.
func ReadRemoved(ctx context.Context, s *conn.Session, t *target.Table, removals stage.Removals, firstBatch int) (
	sums map[markers.ChunkID]markers.RemovedSums, isRecorded bool, err error,
) {
	if len(removals.Files) == 0 {
		return nil, true, nil
	}
	sums, err = markers.ReadRemoved(ctx, s, t.Claim, firstBatch)
	if markers.IsUnreadable(err) {
		return nil, false, nil
	}
	return sums, true, err
}
