package upkeep

import (
	"context"
	"iter"
	"maps"
	"slices"

	"stageload/stage"
	"stageload/stage/ledger"
)

// Unlike Inspect, the searches here read no chunk, and only the manifests of the batches in question.

// FindMissing yields the parts that lack the files of wanted chunks. It looks only at the shards in
// after, and in each at the chunks beyond the number given there.
func FindMissing(ctx context.Context, st *stage.Stage, sum *stage.Summary, after map[int]int64, isWanted func(stage.TableChunk) bool) iter.Seq2[Inspection, error] {
	return func(yield func(Inspection, error) bool) {
		first, counts, err := rewind(ctx, st, sum, after)
		if err != nil {
			yield(Inspection{}, err)
			return
		}
		lost, err := ReadLost(ctx, st)
		if err != nil {
			yield(Inspection{}, err)
			return
		}
		var files map[string]int64
		var listed ledger.PartID
		findLosses(ctx, st, sum, first, counts, func(tc stage.TableChunk) (loss Loss, err error) {
			if tc.Number <= after[tc.Shard] || !isWanted(tc) || st.Remnant(tc) != nil {
				return loss, nil
			}
			if listed != tc.PartID {
				listed = tc.PartID
				files, err = st.ChunkFolder(listed).Files.Sizes(ctx)
			}
			if _, isThere := files[tc.File]; isThere {
				return loss, nil
			}
			return Loss{OfRows: true, OfRowHashes: !sum.Spec.Layout.HasID()}, err
		})(func(found Inspection, err error) bool {
			found.IsForLoad, found.Removals, found.Lost = true, sum.Removals, lost
			return yield(found, err)
		})
	}
}

// FindMissingRowHashes yields the parts, from a batch on, that have neither the row hashes of some
// shards' chunks nor what to compute them from.
func FindMissingRowHashes(ctx context.Context, st *stage.Stage, sum *stage.Summary, firstBatch int, shards []int) iter.Seq2[Inspection, error] {
	counts := map[int]int64{} // No number matters here.
	for _, shard := range shards {
		counts[shard] = 0
	}
	return findLosses(ctx, st, sum, firstBatch, counts, func(tc stage.TableChunk) (Loss, error) {
		if tc.IsAllRemoved(sum.Removals) {
			return Loss{}, nil
		}
		if sum.Spec.Layout.HasID() {
			if isStaged, err := st.IsStaged(ctx, tc); isStaged || err != nil {
				return Loss{}, err
			}
		}
		isSound, err := st.ChunkFolder(tc.PartID).CheckRowHashes(ctx, tc.Chunk)
		return Loss{OfRowHashes: !isSound}, err
	})
}

// rewind goes back from the ledger's end to the batch that has the first chunk beyond the given ones.
// It also returns how many chunks each of their shards has before that batch.
func rewind(ctx context.Context, st *stage.Stage, sum *stage.Summary, after map[int]int64) (first int, counts map[int]int64, err error) {
	counts, ahead := map[int]int64{}, map[int]bool{}
	for shard, number := range after {
		counts[shard] = sum.Tables[shard].Chunks
		if counts[shard] > number {
			ahead[shard] = true
		}
	}
	upTo := *sum
	for ; len(ahead) > 0 && upTo.Batches >= sum.FirstBatch; upTo.Batches-- {
		for m, err := range st.FinishedManifests(ctx, upTo.Batches, &upTo) {
			if err != nil {
				return 0, nil, err
			}
			for shard := range counts {
				counts[shard] -= int64(len(m.ShardChunks(shard)))
			}
		}
		maps.DeleteFunc(ahead, func(shard int, _ bool) bool { return counts[shard] <= after[shard] })
	}
	return upTo.Batches + 1, counts, nil
}

// findLosses asks what is lost of each chunk of the shards in counts, which it numbers on from there.
func findLosses(ctx context.Context, st *stage.Stage, sum *stage.Summary, firstBatch int, counts map[int]int64, check func(stage.TableChunk) (Loss, error)) iter.Seq2[Inspection, error] {
	shards := slices.Sorted(maps.Keys(counts))
	inspect := func(m *ledger.Manifest) (found Inspection, err error) {
		for _, shard := range shards {
			for i, c := range m.ShardChunks(shard) {
				counts[shard]++
				if sum.Refreshes.Supersedes(m.Batch) {
					continue
				}
				at := stage.Position{Number: counts[shard], PartID: m.PartID, Index: i + 1}
				tc := stage.TableChunk{Chunk: c, Position: at, StageID: sum.Spec.ID, Manifest: m}
				loss, err := check(tc)
				if err != nil {
					return found, err
				}
				loss.TableChunk = tc
				if loss.OfRows || loss.OfRowHashes {
					found.Losses = append(found.Losses, loss)
				}
			}
		}
		found.Manifest = m
		found.Part, err = st.PartOf(ctx, sum, m)
		return found, err
	}
	return func(yield func(Inspection, error) bool) {
		for m, err := range st.FinishedManifests(ctx, firstBatch, sum) {
			var found Inspection
			if err == nil {
				found, err = inspect(m)
			}
			if (len(found.Losses) > 0 || err != nil) && !yield(found, err) || err != nil {
				return
			}
		}
	}
}
