package upkeep

import (
	"context"
	"slices"

	"stageload/stage"
	"stageload/stage/chunk"
	"stageload/stage/ledger"
)

// Usage counts the chunk files of finished parts.
func Usage(ctx context.Context, st *stage.Stage) (used Files, err error) {
	sum, err := st.Read(ctx)
	if err != nil {
		return used, err
	}
	record, err := readCleanRecord(ctx, st, len(sum.Tables))
	if err != nil {
		return used, err
	}
	first := sum.Batches + 1
	for shard, staged := range sum.Tables {
		if record.Gone[shard].Number < staged.Chunks {
			first = min(first, record.start(shard, sum).Batch)
		}
	}
	for m, err := range st.FinishedManifests(ctx, first, sum) {
		var files map[string]int64
		if err == nil && !record.isAllGone(m) {
			files, err = st.ChunkFolder(m.PartID).Files.Sizes(ctx)
		}
		if err != nil {
			return used, err
		}
		for _, c := range m.Chunks {
			if size, isThere := files[c.File]; isThere {
				used.Add(Files{Count: 1, Bytes: size})
			}
		}
	}
	return used, nil
}

// isAllGone reports whether each shard with chunks in a part is gone up to a later one.
func (r *cleanRecord) isAllGone(m *ledger.Manifest) bool {
	return !slices.ContainsFunc(m.Chunks, func(c chunk.Chunk) bool { return r.Gone[c.Shard].Compare(m.PartID) <= 0 })
}

// Files counts files, and the bytes that they take in the store.
type Files struct {
	Count int64 `json:"files"`
	Bytes int64 `json:"bytes"`
}

// Add adds other to f.
func (f *Files) Add(other Files) {
	f.Count += other.Count
	f.Bytes += other.Bytes
}
