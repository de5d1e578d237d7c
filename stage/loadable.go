package stage

import (
	"context"
	"errors"
	"iter"
	"slices"

	"stageload/stage/ledger"
)

// The tables never get the chunks of a refresh that is not complete, since it may yet be given up. So once a
// stage has a refresh, the chunks that are loadable end with the current one, or else before the first.

// Loadable counts a shard's chunks from its very first to the last that is loadable.
func (s *Summary) Loadable(shard int) Totals {
	switch r := s.Refreshes; {
	case r.Current != nil:
		all := r.Current.Before[shard]
		all.Add(r.Current.Tables[shard])
		return all
	case r.Since > 0:
		return r.Appended[shard]
	default:
		return s.Tables[shard]
	}
}

// Contents counts those of them that the shard's table is to hold.
func (s *Summary) Contents(shard int) Totals {
	if current := s.Refreshes.Current; current != nil {
		return current.Tables[shard]
	}
	return s.Loadable(shard)
}

// IsLoadable reports whether a batch is no later than the last whose chunks are loadable.
func (r Refreshes) IsLoadable(batch int) bool {
	if r.Current != nil {
		return batch <= r.Current.Last
	}
	return r.Since == 0 || batch < r.Since
}

// AwaitsParts reports whether a part with loadable chunks has no manifest.
func (s *Summary) AwaitsParts() bool {
	return slices.ContainsFunc(s.Pending, func(p ledger.Part) bool { return s.Refreshes.IsLoadable(p.ID.Batch) })
}

// LoadableChunks is Chunks up to the last that is loadable. It goes beyond the summary only as far as the stage appends.
func (s *Stage) LoadableChunks(ctx context.Context, sum *Summary, shard int, from Position) iter.Seq2[TableChunk, error] {
	return func(yield func(TableChunk, error) bool) {
		appends := sum.Batches // the last batch that is known to start no refresh
		for c, err := range s.Chunks(ctx, shard, from) {
			if errors.Is(err, ledger.ErrUnfinished) && sum.Refreshes.Since > 0 && !sum.AwaitsParts() || err == nil && !sum.Refreshes.IsLoadable(c.Batch) {
				return
			}
			for ; err == nil && appends < c.Batch; appends++ {
				var next *ledger.Batch
				if next, err = s.Ledger.Batch(ctx, appends+1); err == nil && len(next.Refresh.Starts) > 0 {
					return
				}
			}
			if !yield(c, err) || err != nil {
				return
			}
		}
	}
}
