package loss

import (
	"context"
	"errors"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/markers"
	"stageload/loadinfile/target"
	"stageload/stage/ledger"
)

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
	if !removalsDiffer(sum.Removals, ledger.Removals{}) {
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
		if errors.Is(err, ledger.ErrUnfinished) || c.Batch > sum.Batches {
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
func ReadRemoved(ctx context.Context, s *conn.Session, t *target.Table, removals ledger.Removals, firstBatch int) (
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
