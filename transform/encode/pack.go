package encode

import (
	"slices"

	"stageload/shards"
	"stageload/stage/chunk"
)

// pack groups the encoded rows by shard and compresses each group, as one frame unless that
// would be larger than a chunk. Frames and their text go into the block.
func (e *encoder) pack(b *block) {
	rows := e.groupByShard(b)
	chunkSize := int(e.part.Batch.ChunkSize)
	for len(rows) > 0 {
		frame, start := chunk.Frame{Shard: rows[0].shard, FirstID: rows[0].id}, rows[0].start
		for _, r := range rows {
			if r.shard != frame.Shard || frame.Rows > 0 && r.end-start > chunkSize {
				break
			}
			e.sumRow(&frame, r.id, b.data[r.start:r.end])
			frame.Rows, frame.LastID = frame.Rows+1, r.id
		}
		// When packed moves, the frames before this one keep its old array.
		packedStart := len(b.packed)
		frame.Text = b.data[start:rows[frame.Rows-1].end]
		b.packed = e.packer.Append(b.packed, frame.Text)
		frame.Packed = b.packed[packedStart:]
		e.endSums(b, &frame)
		b.frames, rows = append(b.frames, frame), rows[frame.Rows:]
	}
}

// sumRow adds a frame's next row to its checksum and subtotals.
func (e *encoder) sumRow(frame *chunk.Frame, id uint64, row []byte) {
	if frame.Shard == chunk.RejectShard {
		return
	}
	file, _ := shards.SplitID(id)
	e.sums.Add(chunk.Subtotal{File: file, Period: e.periods.Period(row), Sum: e.rowHasher.Add(frame, id, row)})
}

// endSums gives a frame its subtotals, which go into the block.
func (e *encoder) endSums(b *block, frame *chunk.Frame) {
	start := len(b.subtotals)
	b.subtotals = e.sums.Drain(b.subtotals)
	frame.Subtotals = b.subtotals[start:]
}

// groupByShard moves the text into the block: the rejects and then each shard's rows, all still in
// input order. It returns where they are there.
func (e *encoder) groupByShard(b *block) []row {
	if slices.IsSortedFunc(e.rows, func(x, y row) int { return x.shard - y.shard }) {
		b.data, e.text = e.text, b.data
		return e.rows
	}
	b.data = slices.Grow(b.data[:0], len(e.text))[:len(e.text)]
	return e.grouper.group(b.data, e.text, e.rows, e.part.Batch.Spec.Layout.Routing.Shards)
}

// shardGrouper is the memory of a counting sort by shard.
type shardGrouper struct {
	next    []cursor // the rejects', then one for each shard
	grouped []row
}

// cursor is where a shard's next row goes.
type cursor struct{ row, text int }

// group copies the rows from text to dst. It reads text from start to end, which the processor can prefetch.
func (s *shardGrouper) group(dst, text []byte, rows []row, shards int) []row {
	s.next = append(s.next[:0], make([]cursor, 1+shards)...)
	for _, r := range rows {
		size := &s.next[r.shard-chunk.RejectShard]
		size.row, size.text = size.row+1, size.text+r.end-r.start
	}
	var start cursor
	for i, size := range s.next {
		s.next[i], start = start, cursor{row: start.row + size.row, text: start.text + size.text}
	}
	s.grouped = slices.Grow(s.grouped[:0], len(rows))[:len(rows)]
	for _, r := range rows {
		next := &s.next[r.shard-chunk.RejectShard]
		end := next.text + copy(dst[next.text:], text[r.start:r.end])
		s.grouped[next.row] = row{id: r.id, shard: r.shard, start: next.text, end: end}
		*next = cursor{row: next.row + 1, text: end}
	}
	return s.grouped
}
