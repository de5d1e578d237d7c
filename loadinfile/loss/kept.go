package loss

import (
	"context"
	"errors"
	"iter"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/markers"
	"stageload/loadinfile/target"
	"stageload/stage"
	"stageload/stage/ledger"
)

// Kept is the chunks of one shard that may have rows which have not expired.
type Kept struct {
	stage *stage.Stage
	shard int
	// early are old batches with rows that were dated far ahead, and from recent on all chunks count.
	early  []stage.BatchRange
	recent stage.Position
}

// Kept returns those of a shard, by the removals that the view has read by now.
func (v *View) Kept(ctx context.Context, shard int) (Kept, error) {
	v.latest.mu.Lock()
	defer v.latest.mu.Unlock()
	sum := v.latest.summary
	k := Kept{stage: v.Stage, shard: shard, recent: startOf(1)}
	if sum.Removals.Horizon == 0 {
		return k, nil
	}
	ranges := sum.KeptBatches()
	k.early, k.recent = ranges[:len(ranges)-1], startOf(ranges[len(ranges)-1].First)
	if v.latest.expiredChunks == nil {
		expired := make([]int64, len(sum.Tables))
		for i, staged := range sum.Tables {
			expired[i] = staged.Chunks
		}
		for m, err := range v.Stage.FinishedManifests(ctx, k.recent.Batch, sum) {
			if err != nil {
				return k, err
			}
			for _, c := range m.Chunks {
				expired[c.Shard]--
			}
		}
		v.latest.expiredChunks = expired
	}
	k.recent.Number += v.latest.expiredChunks[shard]
	return k, nil
}

// startOf returns the position of a batch's first chunk, counted from that batch.
func startOf(batch int) stage.Position {
	return stage.Position{Number: 1, PartID: ledger.PartID{Batch: batch, Part: 1}, Index: 1}
}

// FirstBatch returns the first that may have such a chunk.
func (k Kept) FirstBatch() int {
	if len(k.early) > 0 {
		return k.early[0].First
	}
	return k.recent.Batch
}

// Chunks yields them from a batch on, as stage.Stage.Chunks does. Their numbers may be counted from a later batch than the first.
func (k Kept) Chunks(ctx context.Context, firstBatch int) iter.Seq2[stage.TableChunk, error] {
	return func(yield func(stage.TableChunk, error) bool) {
		for _, r := range k.early {
			if r.Last < firstBatch {
				continue
			}
			for c, err := range k.stage.Chunks(ctx, k.shard, startOf(max(r.First, firstBatch))) {
				if errors.Is(err, ledger.ErrUnfinished) || err == nil && c.Batch > r.Last { // No early batch is unfinished.
					break
				}
				if !yield(c, err) || err != nil {
					return
				}
			}
		}
		from := k.recent
		if firstBatch >= from.Batch {
			from = startOf(firstBatch)
		}
		k.stage.Chunks(ctx, k.shard, from)(yield)
	}
}

// Markers returns their markers, in the order of the chunks.
func (k Kept) Markers(ctx context.Context, s *conn.Session, c markers.Claim) (all []markers.Marker, err error) {
	for _, r := range k.early {
		some, err := markers.ReadBatches(ctx, s, c, r, k.stage, k.shard)
		if err != nil {
			return nil, err
		}
		all = append(all, some...)
	}
	recent, err := markers.Read(ctx, s, c, k.recent.Number, k.stage, k.shard)
	return append(all, recent...), err
}

// keptMarkers returns the markers of a table's Kept chunks.
func (v *View) keptMarkers(ctx context.Context, s *conn.Session, t *target.Table) ([]markers.Marker, error) {
	kept, err := v.Kept(ctx, t.Shard)
	if err != nil {
		return nil, err
	}
	return kept.Markers(ctx, s, t.Claim)
}
