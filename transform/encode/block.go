package encode

import (
	"context"

	"stageload/shards"
	"stageload/stage/chunk"
	"stageload/stage/fingerprint"
	"stageload/transform/logformat/foreign"
)

// blockSize is small enough for the processor's cache where that leaves each shard's frames
// large enough to compress well. Where blocks end decides where chunks may end, so it is the
// same on every machine.
func blockSize(shards int) int { return min(max(shards*64<<10, 1<<20), 4<<20) }

const (
	// blockLines bounds the memory that a block of very short lines turns into.
	blockLines = 64 << 10
	// oversize is the capacity past which a buffer, grown for a very long line, is not kept.
	oversize = 12 << 20
)

// block is the pipeline's unit of work: whole lines of one or more inputs, and then the frames
// made of them.
type block struct {
	data     []byte // the lines; once they are encoded, the text of the frames
	segments []segment
	lines    int64
	// hashes backs the hashes of all its segments.
	hashes []fingerprint.RecordHash

	frames    []chunk.Frame
	packed    []byte
	ids       []uint64         // of the rows of a sorted frame
	rowHashes []byte           // their row hashes, if the table has no id column
	subtotals []chunk.Subtotal // backs those of all its frames
	encoded   chan struct{}
	long      bool // it holds the pool's permit for a very long line
}

// segment is a block's run of lines from one input.
type segment struct {
	input        int // position in the part
	firstLine    int64
	start, end   int
	state        string // of the parser at its start
	forcedReject error  // why its first line is a reject even if it parses
	isUnicode    bool   // a byte-order mark says so, whatever the stage's encoding is
	lacksCR      bool   // so no line needs to be searched for one
	example      foreign.Example
	types        []shards.Type            // as in Feed
	hashes       []fingerprint.RecordHash // of its rows and rejects
	failure      error                    // why the run must stop, which is no fault of the input
	Tally
}

// blockPool is the fixed set of blocks that bounds a pipeline's memory.
type blockPool struct {
	free chan *block
	long chan struct{} // only one block at a time may grow for a very long line
}

func newBlockPool(size int) *blockPool {
	pool := &blockPool{free: make(chan *block, size), long: make(chan struct{}, 1)}
	for range size {
		pool.free <- &block{encoded: make(chan struct{}, 1)}
	}
	return pool
}

func (p *blockPool) size() int { return cap(p.free) }

func (p *blockPool) get(ctx context.Context) (*block, error) {
	select {
	case b := <-p.free:
		return b, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// permitLong waits until b may grow past the size of a block.
func (p *blockPool) permitLong(ctx context.Context, b *block) error {
	if b.long {
		return nil
	}
	select {
	case p.long <- struct{}{}:
		b.long = true
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (p *blockPool) put(b *block) {
	if b.long {
		<-p.long
	}
	clear(b.frames)
	*b = block{
		data: reuse(b.data), segments: b.segments[:0], frames: b.frames[:0], packed: reuse(b.packed),
		ids: b.ids[:0], rowHashes: b.rowHashes[:0], hashes: b.hashes[:0], subtotals: b.subtotals[:0], encoded: b.encoded,
	}
	p.free <- b
}

// reuse empties a buffer, and lets go of one that has grown too large.
func reuse(buf []byte) []byte {
	if cap(buf) > oversize {
		return nil
	}
	return buf[:0]
}
