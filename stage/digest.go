package stage

import (
	"context"
	"fmt"
	"hash/crc32"
	"slices"

	"stageload/stage/ledger"
)

// Digest stands for a set of one table's chunks: it is the sum of a CRC-32 of each chunk's position
// and hash. MySQL can compute the same sum from the markers.
type Digest uint64

func digestOf(part ledger.PartID, index int, hash string) Digest {
	return Digest(crc32.ChecksumIEEE(fmt.Appendf(nil, "%d-%d-%d-%s", part.Batch, part.Part, index, hash)))
}

// addDigests adds each of the part's chunks to the digest of its shard.
func addDigests(byShard []Digest, m *ledger.Manifest) {
	index := 0
	for i, c := range m.Chunks {
		if i > 0 && m.Chunks[i-1].Shard != c.Shard {
			index = 0
		}
		index++
		byShard[c.Shard] += digestOf(m.PartID, index, c.Hash)
	}
}

// Digest is of the chunk alone.
func (c TableChunk) Digest() Digest { return digestOf(c.PartID, c.Index, c.Hash) }

// DigestThrough returns the digest of a shard's chunks up to one of them. It reads only the manifests
// from there on. If a part before it has no manifest, it returns ErrUnfinished.
func (s *Stage) DigestThrough(ctx context.Context, sum *Summary, shard int, last Position) (digest Digest, err error) {
	covers := func() bool {
		return last.Batch <= sum.Batches && !slices.ContainsFunc(sum.Pending, func(p ledger.Part) bool { return p.ID.Compare(last.PartID) <= 0 })
	}
	if !covers() {
		if sum, err = s.Read(ctx); err != nil {
			return 0, err
		}
	}
	if !covers() || shard >= len(sum.Digests) {
		return 0, ledger.ErrUnfinished
	}
	digest = sum.Digests[shard]
	if last.Number == sum.Tables[shard].Chunks {
		return digest, nil
	}
	for m, err := range s.FinishedManifests(ctx, last.Batch, sum) {
		if err != nil {
			return 0, err
		}
		for i, c := range m.ShardChunks(shard) {
			if m.Compare(last.PartID) > 0 || m.PartID == last.PartID && i >= last.Index {
				digest -= digestOf(m.PartID, i+1, c.Hash)
			}
		}
	}
	return digest, nil
}
