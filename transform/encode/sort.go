package encode

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"os"
	"slices"

	"stageload/stage/chunk"
	"stageload/stage/extsort"
)

// With a primary key other than the id, a part's rows go through a sort on their way to its
// chunks. A row's sort key is its shard, its primary key and its id, so that equal keys stay in
// input order. Rejects have no primary key, and come first.
const (
	shardKeyBytes = 2
	idKeyBytes    = 8
	// sortedFrameSize is what a worker gets to compress at a time.
	sortedFrameSize = 1 << 20
)

// sortBlock puts the encoded rows into the block as one sorted run.
func (e *encoder) sortBlock(b *block) {
	slices.SortFunc(e.rows, func(x, y row) int {
		return cmp.Or(x.shard-y.shard, bytes.Compare(e.keyOf(x), e.keyOf(y)), cmp.Compare(x.id, y.id))
	})
	b.data = b.data[:0]
	var key []byte
	for _, r := range e.rows {
		key = binary.BigEndian.AppendUint16(key[:0], uint16(r.shard-chunk.RejectShard))
		key = binary.BigEndian.AppendUint64(append(key, e.keyOf(r)...), r.id)
		b.data = extsort.AppendEntry(b.data, key, e.text[r.start:r.end])
	}
}

func (e *encoder) keyOf(r row) []byte { return e.keys[r.keyStart:r.keyEnd] }

// SortSpace is the memory of a sort, and the folder that it spills to. Pipelines may use it in turn.
type SortSpace struct {
	Memory int64
	TmpDir string

	arena []byte // allocated by the first sort that needs it
}

func (s *SortSpace) newSorter() *extsort.Sorter {
	return extsort.New(s.getArena, func() (*os.File, error) { return chunk.NewSpoolFile(s.TmpDir) })
}

func (s *SortSpace) getArena() []byte {
	if s.arena == nil {
		s.arena = make([]byte, s.Memory)
	}
	return s.arena
}

// writeSorted cuts the sorted rows into frames, which the workers compress.
func (p *Pipeline) writeSorted(ctx context.Context, sorter *extsort.Sorter, add func(*chunk.Frame) error) error {
	frameSize := min(int(p.Part.Batch.ChunkSize), sortedFrameSize)
	produce := func(ctx context.Context, pool *blockPool, emit func(*block)) error {
		var b *block
		err := sorter.Merge(ctx, func(key, text []byte) (err error) {
			shard := int(binary.BigEndian.Uint16(key[:shardKeyBytes])) + chunk.RejectShard
			id := binary.BigEndian.Uint64(key[len(key)-idKeyBytes:])
			if b != nil && (b.frames[0].Shard != shard || len(b.data)+len(text) > frameSize) {
				emit(b)
				b = nil
			}
			if b == nil {
				if b, err = pool.get(ctx); err != nil {
					return err
				}
				b.frames = append(b.frames, chunk.Frame{Shard: shard, FirstID: id})
			}
			frame := &b.frames[0]
			frame.Rows, frame.FirstID, frame.LastID = frame.Rows+1, min(frame.FirstID, id), max(frame.LastID, id)
			b.data, b.ids = append(b.data, text...), append(b.ids, id)
			return nil
		})
		if b != nil {
			emit(b)
		}
		return sortError(err)
	}
	return p.flow(ctx, produce, (*encoder).packSorted, func(b *block) error { return add(&b.frames[0]) })
}

// packSorted completes the one frame of a block of sorted rows.
func (e *encoder) packSorted(b *block) {
	frame, ids := &b.frames[0], b.ids
	b.packed = e.packer.Append(b.packed, b.data)
	frame.Text, frame.Packed, frame.RowHashes = b.data, b.packed, b.rowHashes
	for row := range bytes.Lines(b.data) {
		e.sumRow(frame, ids[0], row)
		ids = ids[1:]
	}
	e.endSums(b, frame)
	b.rowHashes = frame.RowHashes
}

func sortError(err error) error {
	if err != nil {
		return fmt.Errorf("sort, in --tmp-dir: %w", err)
	}
	return nil
}
