package loss

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/markers"
	"stageload/loadinfile/target"
	"stageload/stage"
)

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

// newestFirst yields markers against the order of their commits.
func newestFirst(recorded []markers.Marker) iter.Seq2[markers.Marker, error] {
	sorted := slices.SortedFunc(slices.Values(recorded), func(a, b markers.Marker) int { return cmp.Compare(b.CommitOrder, a.CommitOrder) })
	return func(yield func(markers.Marker, error) bool) {
		for _, m := range sorted {
			if !m.SkipsCleaned() && !yield(m, nil) {
				return
			}
		}
	}
}

// expandSkippedCleaned returns an empty marker for each chunk that one which SkipsCleaned stands for.
func (v *View) expandSkippedCleaned(ctx context.Context, shard int, skipped markers.Marker) (recorded []markers.Marker, err error) {
	for chunk, err := range v.Stage.Chunks(ctx, shard, stage.Position{}) {
		if err != nil {
			return nil, err
		}
		recorded = append(recorded, markers.Marker{Position: chunk.Position, Hash: chunk.Hash, NotesText: skipped.NotesText})
		if chunk.Number == skipped.Number {
			break
		}
	}
	return recorded, nil
}

// MarkersByChunk returns all of a table's markers, with one that SkipsCleaned spelled out.
func MarkersByChunk(ctx context.Context, s *conn.Session, view *View, t *target.Table) (map[int64]markers.Marker, error) {
	recorded, err := markers.Read(ctx, s, t.Claim, 1, view.Stage, t.Shard)
	if err == nil && len(recorded) > 0 && recorded[0].SkipsCleaned() && !t.Refresh.Exists() {
		var skipped []markers.Marker
		skipped, err = view.expandSkippedCleaned(ctx, t.Shard, recorded[0])
		recorded = append(recorded, skipped...)
	}
	byChunk := map[int64]markers.Marker{}
	for _, m := range recorded {
		byChunk[m.Number] = m
	}
	return byChunk, err
}
