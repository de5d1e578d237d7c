// Package readahead reads texts before they are needed, each on a goroutine of its own, within the memory that they share.
package readahead

import (
	"context"
	"io"
	"sync"

	"golang.org/x/sync/semaphore"
)

const (
	pageSize = 256 << 10
	// ownPages is how far a text that is in use is read ahead. They are no part of the memory that
	// texts share, so the one in use never waits for those behind it.
	ownPages = 16
)

var pageBuffers = sync.Pool{New: func() any { return new([pageSize]byte) }}

// page is some text that has been read ahead.
type page struct {
	buffer *[pageSize]byte
	unread []byte
	budget *semaphore.Weighted // that it counts against
}

func (p *page) free() {
	if p.buffer != nil {
		pageBuffers.Put(p.buffer)
		p.budget.Release(1)
	}
	*p = page{}
}

// Memory is the pages that texts share until they are in use. It starts with few and grows
// whenever the text in use runs dry, so it stays small where decompression is not what takes the time.
type Memory struct {
	budget         *semaphore.Weighted
	most, withheld int64
	step           int64
}

// NewMemory returns memory of up to so many bytes, for texts that are read on some threads.
func NewMemory(bytes int64, threads int) *Memory {
	most := bytes / pageSize
	m := &Memory{budget: semaphore.NewWeighted(most), most: most, step: int64(threads)}
	m.withheld = max(most-m.step*ownPages, 0)
	m.budget.TryAcquire(m.withheld)
	return m
}

// grow gives each thread another page. Only the reader of the text in use may call it.
func (m *Memory) grow() {
	pages := min(m.step, m.withheld)
	m.withheld -= pages
	m.budget.Release(pages)
}

// Reader gives the bytes of a text, and then its error, as another goroutine reads them.
type Reader struct {
	shared *Memory
	own    *semaphore.Weighted
	// unused ends with the first Read, and running with Close.
	unused, running context.Context
	use, stop       context.CancelFunc

	pages   chan page
	err     error // set before pages is closed
	current page
}

// NewReader returns a reader that the caller must Fill, and Close.
func NewReader(ctx context.Context, memory *Memory) *Reader {
	r := &Reader{shared: memory, own: semaphore.NewWeighted(ownPages), pages: make(chan page, memory.most+ownPages)}
	r.running, r.stop = context.WithCancel(ctx)
	r.unused, r.use = context.WithCancel(r.running)
	return r
}

// Fill reads a text up to its end, or until Close.
func (r *Reader) Fill(text io.Reader) {
	defer close(r.pages)
	for r.err == nil {
		var p page
		if p, r.err = r.newPage(); r.err != nil {
			return
		}
		// io.ReadFull would report the end of the text as gzip reports a file that is cut short.
		size := 0
		for size < pageSize && r.err == nil {
			var n int
			n, r.err = text.Read(p.buffer[size:])
			size += n
		}
		p.unread = p.buffer[:size]
		r.pages <- p
	}
}

func (r *Reader) newPage() (page, error) {
	budget := r.shared.budget
	if budget.Acquire(r.unused, 1) != nil {
		budget = r.own
		if err := budget.Acquire(r.running, 1); err != nil {
			return page{}, err
		}
	}
	return page{buffer: pageBuffers.Get().(*[pageSize]byte), budget: budget}, nil
}

func (r *Reader) Read(p []byte) (int, error) {
	r.use()
	for len(r.current.unread) == 0 {
		r.current.free()
		if len(r.pages) == 0 {
			r.shared.grow()
		}
		var more bool
		if r.current, more = <-r.pages; !more {
			return 0, r.err
		}
	}
	n := copy(p, r.current.unread)
	r.current.unread = r.current.unread[n:]
	return n, nil
}

// Close returns once Fill has.
func (r *Reader) Close() {
	r.stop()
	r.current.free()
	for p := range r.pages {
		p.free()
	}
}
