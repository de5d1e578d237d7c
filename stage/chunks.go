package stage

import (
	"context"
	"fmt"
	"iter"

	"stageload/shards"
	"stageload/stage/chunk"
	"stageload/stage/ledger"
	"stageload/stage/specs"
)

// Position is where a chunk comes among those of its table.
type Position struct {
	// Number counts the table's chunks from 1, in ledger order and with no gaps.
	Number int64
	ledger.PartID
	// Index counts the table's chunks within the part, from 1.
	Index int
}

// TableChunk is a chunk with its position and its manifest.
type TableChunk struct {
	chunk.Chunk
	Position
	StageID  string
	Manifest *ledger.Manifest
}

// Source says which input lines the chunk's rows lie among.
func (c TableChunk) Source() string {
	firstFile, firstLine := shards.SplitID(c.FirstID)
	lastFile, lastLine := shards.SplitID(c.LastID)
	if firstFile == lastFile {
		return fmt.Sprintf("%s lines %d to %d", c.Manifest.Input(firstFile).URL, firstLine, lastLine)
	}
	return fmt.Sprintf("%s line %d to %s line %d",
		c.Manifest.Input(firstFile).URL, firstLine, c.Manifest.Input(lastFile).URL, lastLine)
}

// Chunks yields a shard's chunks in order, starting with the one at from; the zero Position
// is the start. At a part that has no manifest it yields ErrUnfinished and stops.
func (s *Stage) Chunks(ctx context.Context, shard int, from Position) iter.Seq2[TableChunk, error] {
	if from == (Position{}) {
		from = Position{Number: 1, PartID: ledger.PartID{Batch: 1, Part: 1}, Index: 1}
	}
	return func(yield func(TableChunk, error) bool) {
		number := from.Number - int64(from.Index) // of the last chunk before from's part
		for part, err := range s.Ledger.Parts(ctx, from.PartID) {
			var m *ledger.Manifest
			if err == nil {
				m, err = s.Ledger.NeedManifest(ctx, part)
			}
			if err != nil {
				yield(TableChunk{}, err)
				return
			}
			for i, c := range m.ShardChunks(shard) {
				number++
				at := Position{Number: number, PartID: part.ID, Index: i + 1}
				found := TableChunk{Chunk: c, Position: at, StageID: part.Batch.Spec.ID, Manifest: m}
				if number >= from.Number && !yield(found, nil) {
					return
				}
			}
		}
	}
}

// IsStaged reports whether a chunk's file is there. It does not read it.
func (s *Stage) IsStaged(ctx context.Context, c TableChunk) (bool, error) {
	return s.ChunkFolder(c.PartID).Has(ctx, c.Chunk)
}

// OpenChunk opens one of a part's chunks.
func (s *Stage) OpenChunk(ctx context.Context, part ledger.PartID, c chunk.Chunk) (*chunk.Reader, error) {
	return s.ChunkFolder(part).Open(ctx, c)
}

// RowHashes yields the hashes of a chunk's rows, as [chunk.Folder.RowHashes] does.
func (s *Stage) RowHashes(ctx context.Context, c TableChunk) iter.Seq2[chunk.RowHash, error] {
	return func(yield func(chunk.RowHash, error) bool) {
		batch, err := s.Ledger.Batch(ctx, c.Batch)
		if err != nil {
			yield(chunk.RowHash{}, err)
			return
		}
		s.ChunkFolder(c.PartID).RowHashes(ctx, c.Chunk, specs.NewRowHasher(batch.Spec))(yield)
	}
}

// Rows yields a shard's rows in order, as their values, with nil for NULL.
func (s *Stage) Rows(ctx context.Context, shard int) iter.Seq2[[][]byte, error] {
	return func(yield func([][]byte, error) bool) {
		for c, err := range s.Chunks(ctx, shard, Position{}) {
			if err != nil {
				yield(nil, err)
				return
			}
			for values, err := range s.ChunkFolder(c.PartID).Rows(ctx, c.Chunk) {
				if !yield(values, err) || err != nil {
					return
				}
			}
		}
	}
}

// LastChunks returns a shard's chunks in the last manifests that a summary counts.
func LastChunks(sum *Summary, manifests []*ledger.Manifest, shard int) (chunks []TableChunk) {
	for _, m := range manifests {
		for i, c := range m.ShardChunks(shard) {
			chunks = append(chunks, TableChunk{Chunk: c, Position: Position{PartID: m.PartID, Index: i + 1}, StageID: sum.Spec.ID, Manifest: m})
		}
	}
	for i, c := range chunks {
		if len(sum.Pending) == 0 || c.Compare(sum.Pending[0].ID) < 0 {
			chunks[i].Number = sum.Tables[shard].Chunks - int64(len(chunks)-1-i)
		}
	}
	return chunks
}
