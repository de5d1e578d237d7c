package stage

import (
	"cmp"
	"context"
	"fmt"
	"iter"

	"stageload/shards"
	"stageload/stage/chunk"
	"stageload/stage/ledger"
)

// Fate is what removals make of a staged row.
type Fate int

// The fates. A row of a withdrawn input counts as expired once its period has.
const (
	RowKept Fate = iota
	RowExpired
	RowWithdrawn
)

// fateOf returns that of a line's row in a period.
func fateOf(r ledger.Removals, id uint64, period shards.Day) Fate {
	switch {
	case r.IsExpired(period):
		return RowExpired
	case r.IsWithdrawn(id):
		return RowWithdrawn
	default:
		return RowKept
	}
}

// RowFate is a staged row's fate, and what decides it.
type RowFate struct {
	Fate   Fate
	Period shards.Day
	// Hash is zero unless the chunk may have rows of a withdrawn input.
	Hash chunk.RowHash
}

// FateReader tells the fates of a chunk's rows, in order. It takes their ids from their row hashes,
// since the rows need not have them.
type FateReader struct {
	removals ledger.Removals
	periods  chunk.PeriodCounter
	nextHash func() (chunk.RowHash, error, bool) // nil if no id matters
	stop     func()
}

// ReadFates starts at a chunk's first row. The caller must Close the reader.
func (s *Stage) ReadFates(ctx context.Context, c TableChunk, layout shards.Layout, removals ledger.Removals) *FateReader {
	r := &FateReader{removals: removals, periods: chunk.NewPeriodCounter(layout), stop: func() {}}
	if left := c.Breakdown(removals); left.IsMixed || len(left.Withdrawn) > 0 {
		r.nextHash, r.stop = iter.Pull2(s.RowHashes(ctx, c))
	}
	return r
}

// Next returns the fate of the next row, whose text it is given.
func (r *FateReader) Next(row []byte) (f RowFate, err error) {
	f.Period = r.periods.Period(row)
	if r.nextHash != nil {
		var more bool
		if f.Hash, err, more = r.nextHash(); err != nil || !more {
			return f, cmp.Or(err, fmt.Errorf("%w: the chunk has more rows than row hashes", ErrDamaged))
		}
	}
	f.Fate = fateOf(r.removals, f.Hash.ID, f.Period)
	return f, nil
}

// Verify reads what is left of the row hashes. The fates are sure only once it has returned nil.
func (r *FateReader) Verify() (err error) {
	for more := r.nextHash != nil; more && err == nil; {
		_, err, more = r.nextHash()
	}
	return err
}

// Close releases the file of row hashes.
func (r *FateReader) Close() { r.stop() }
