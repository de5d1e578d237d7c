// Package encode is the hot loop: it splits text into blocks, turns each record into a row or a
// reject, routes and sorts the rows, and compresses them into frames. It opens no input and
// writes no chunk, and allocates nothing for a line that becomes a row.
//
// The same text gives the same frames on any number of threads, which a repair relies on.
package encode

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"stageload/stage/chunk"
	"stageload/stage/extsort"
	"stageload/stage/fingerprint"
	"stageload/stage/ledger"
	"stageload/transform/shape/funcs"
)

// Pipeline encodes one part, once. A reader cuts the inputs into blocks, every thread encodes and
// compresses them, and a collector hands them on in their order.
type Pipeline struct {
	Part    ledger.Part
	Threads int
	// Env is what the spec's functions read. Without it, those that need a key or a database fail on each line.
	Env *funcs.Env
	// Read gives the part's inputs to the splitter, one after another.
	Read func(context.Context, *Splitter) error
	// Counted, if set, is told of each stretch of an input's lines in order, while Read goes on. The
	// hashes are those of its rows and rejects, and are valid only during the call.
	Counted func(input int, lines Tally, hashes []fingerprint.RecordHash)

	onlyCounting atomic.Bool
	mu           sync.Mutex // guards the fields below
	assumed      ledger.Assumptions
	absent       absentColumns
	newest       time.Time
}

// Count reads and counts all lines, and makes no frames.
func (p *Pipeline) Count(ctx context.Context) error {
	p.StopWriting()
	return p.encodeInputs(ctx, nil, nil)
}

// Write turns the lines into frames, and calls add with each in order. A frame is valid only
// during the call. Once all lines are counted it calls isWanted, and skips the rest of a sort if
// that returns false.
func (p *Pipeline) Write(ctx context.Context, space *SortSpace, isWanted func() bool, add func(*chunk.Frame) error) error {
	var sorter *extsort.Sorter
	arrange, store := (*encoder).pack, func(b *block) error { return addFrames(add, b) }
	if p.Part.Batch.IsSorted() {
		sorter = space.newSorter()
		defer sorter.Close()
		arrange, store = (*encoder).sortBlock, func(b *block) error { return sortError(sorter.Add(ctx, b.data)) }
	}
	if err := p.encodeInputs(ctx, arrange, store); err != nil {
		return err
	}
	if !isWanted() || sorter == nil {
		return nil
	}
	return p.writeSorted(ctx, sorter, add)
}

// StopWriting has Write only count the lines from here on. It may be called from any goroutine.
func (p *Pipeline) StopWriting() { p.onlyCounting.Store(true) }

// HasStoppedWriting reports whether some lines may have given no frames.
func (p *Pipeline) HasStoppedWriting() bool { return p.onlyCounting.Load() }

// Assumptions returns what Write has had to assume of the lines.
func (p *Pipeline) Assumptions() ledger.Assumptions {
	assumed := p.assumed
	assumed.Absent = p.absent.list()
	return assumed
}

// Newest returns the time of the latest row that is not dated in the future, or zero.
func (p *Pipeline) Newest() time.Time { return p.newest }

func addFrames(add func(*chunk.Frame) error, b *block) error {
	for i := range b.frames {
		if err := add(&b.frames[i]); err != nil {
			return err
		}
	}
	return nil
}

// encodeInputs reads, encodes and counts all lines. Unless it is only counting, it has each
// block's rows arranged by a worker, and then stored.
func (p *Pipeline) encodeInputs(ctx context.Context, arrange func(*encoder, *block), store func(*block) error) error {
	produce := func(ctx context.Context, pool *blockPool, emit func(*block)) error {
		spec := p.Part.Batch.Spec
		s := &Splitter{size: blockSize(spec.Layout.Routing.Shards), lines: linesPerBlock(spec.InputFormat), pool: pool, emit: emit}
		defer s.flush()
		return p.Read(ctx, s)
	}
	work := func(e *encoder, b *block) {
		e.encode(b)
		if !p.HasStoppedWriting() {
			arrange(e, b)
		}
	}
	collect := func(b *block) error {
		for _, s := range b.segments {
			if s.failure != nil {
				return s.failure
			}
			if p.Counted != nil {
				p.Counted(s.input, s.Tally, s.hashes)
			}
		}
		if p.HasStoppedWriting() {
			return nil
		}
		return store(b)
	}
	return p.flow(ctx, produce, work, collect)
}

// flow has blocks produced on one goroutine, worked on by all threads, and collected in order.
func (p *Pipeline) flow(ctx context.Context, produce func(context.Context, *blockPool, func(*block)) error,
	work func(*encoder, *block), collect func(*block) error,
) error {
	pool := newBlockPool(p.Threads + 2)
	// Both channels have room for every block, so sending never waits.
	toWork, inOrder := make(chan *block, pool.size()), make(chan *block, pool.size())
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		defer close(toWork)
		defer close(inOrder)
		return produce(ctx, pool, func(b *block) { inOrder <- b; toWork <- b })
	})
	for range p.Threads {
		group.Go(func() error {
			e, err := newEncoder(p.Part, p.Env)
			if err != nil {
				return err
			}
			for b := range toWork {
				work(e, b)
				b.encoded <- struct{}{}
			}
			p.mu.Lock()
			defer p.mu.Unlock()
			p.assumed.Add(e.assumptions())
			e.absent.add(p.absent)
			p.absent = e.absent
			if newest := e.newest.time(); newest.After(p.newest) {
				p.newest = newest
			}
			return nil
		})
	}
	group.Go(func() error {
		for b := range inOrder {
			select {
			case <-b.encoded:
			case <-ctx.Done():
				return context.Cause(ctx)
			}
			if err := collect(b); err != nil {
				return err
			}
			pool.put(b)
		}
		return nil
	})
	return group.Wait()
}

// DefaultThreads is one for each core, up to about as many as one reader keeps busy.
func DefaultThreads() int { return min(runtime.GOMAXPROCS(0), 16) }
