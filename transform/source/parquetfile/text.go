package parquetfile

import (
	"context"
	"fmt"
	"io"

	"golang.org/x/sync/semaphore"

	"stageload/transform/logformat"
	"stageload/transform/logformat/parquet"
	"stageload/transform/source/readahead"
)

const (
	// maxRowGroup is the most that the columns which are read may take of one row group, as they are stored.
	maxRowGroup = 1 << 30
	// openBytes is the most that they may take, uncompressed, in the row groups that are open, unless there is only one.
	openBytes = 1 << 30
	// aheadBytes is how much text may wait for each thread.
	aheadBytes = 16 << 20
)

// Request says which rows to read, and how.
type Request struct {
	// Columns are positions among the file's columns. There must be one at least.
	Columns []int
	// First is the first row, and End the one after the last, counted from 0.
	First, End int64
	// MaySkip allows the other columns to be neither fetched nor hashed, if they are much of the file.
	MaySkip bool
	Threads int
	// Progress is told of the file's bytes as they are done with. It must be safe for concurrent use.
	Progress func(int64)
}

// Text is the lines of some rows. They do not depend on the number of threads.
type Text struct {
	stop    context.CancelFunc
	queue   chan *openBatch
	current *openBatch
	budget  *semaphore.Weighted
	err     error // why the queue was closed
}

// openBatch is some row groups that are being decoded.
type openBatch struct {
	*readahead.Reader
	weight int64
}

// Text starts to read rows. The caller must Close the text.
func (f *File) Text(ctx context.Context, r Request) (*Text, error) {
	var wantedBytes int64
	for _, group := range f.groupsOf(r.First, r.End) {
		size := sizeOf(f.parquet.Ranges(group, r.Columns))
		if size > maxRowGroup {
			return nil, logformat.InputError(fmt.Sprintf("its row group %d has %d MiB in the columns that are read, and the limit is %d MiB; "+
				"write it with smaller row groups, or list fewer columns in the job file", group+1, (size+1<<20-1)>>20, maxRowGroup>>20))
		}
		wantedBytes += size
	}
	if r.MaySkip && r.First == 0 && wantedBytes < f.size/4*3 {
		f.hashed = r.Columns
	}
	ctx, stop := context.WithCancel(ctx)
	t := &Text{stop: stop, queue: make(chan *openBatch, max(r.Threads/2+1, 2)), budget: semaphore.NewWeighted(openBytes)}
	go func() {
		defer close(t.queue)
		t.err = t.openAll(ctx, f, r)
	}()
	return t, nil
}

// openAll keeps a batch open for every two threads, since decoding is under half of the work, and one more so that a
// fetch holds none up.
func (t *Text) openAll(ctx context.Context, f *File, r Request) error {
	memory := readahead.NewMemory(int64(r.Threads)*aheadBytes, r.Threads)
	for _, groups := range f.batches(f.groupsOf(r.First, r.End)) {
		b := new(openBatch)
		for _, group := range groups {
			for _, chunk := range f.parquet.Ranges(group, r.Columns) {
				b.weight = min(b.weight+chunk.Uncompressed, openBytes)
			}
		}
		b.weight = max(b.weight, openBytes/int64(cap(t.queue)))
		if err := t.budget.Acquire(ctx, b.weight); err != nil {
			return err
		}
		b.Reader = readahead.NewReader(ctx, memory)
		go b.Fill(&batchText{file: f, request: r, groups: groups})
		t.queue <- b
	}
	return io.EOF
}

func (t *Text) Read(p []byte) (int, error) {
	for {
		if t.current == nil {
			t.current = <-t.queue
			if t.current == nil {
				return 0, t.err
			}
		}
		if n, err := t.current.Read(p); err != io.EOF {
			return n, err
		}
		t.current.Close()
		t.budget.Release(t.current.weight)
		t.current = nil
	}
}

// Close returns once nothing is being fetched or decoded any more.
func (t *Text) Close() {
	t.stop()
	if t.current != nil {
		t.current.Close()
	}
	for b := range t.queue {
		b.Close()
	}
}

// batchText fetches some row groups, and gives their lines.
type batchText struct {
	file    *File
	request Request
	groups  []int // those not yet begun

	held   fetched
	rows   *parquet.Rows // of the row group at hand, or nil
	next   int64         // the row that rows gives next
	lines  []byte
	unread []byte
}

func (b *batchText) Read(p []byte) (n int, err error) {
	if b.held == nil {
		if b.held, err = b.file.fetch(b.groups, b.request.Columns); err != nil {
			return 0, err
		}
	}
	for len(b.unread) == 0 {
		if err := b.decode(len(p)); err != nil {
			return 0, err
		}
	}
	n = copy(p, b.unread)
	b.unread = b.unread[n:]
	return n, nil
}

// decode makes about so many bytes of lines, or fewer at the end of a row group.
func (b *batchText) decode(size int) (err error) {
	if b.rows == nil {
		if len(b.groups) == 0 {
			return io.EOF
		}
		if b.rows, err = b.file.parquet.Rows(b.groups[0], b.request.Columns, b.held.take); err != nil {
			return err
		}
		b.next, b.groups = b.file.parquet.RowGroups[b.groups[0]].RowsBefore, b.groups[1:]
	}
	lines, first := b.lines[:0], b.next
	for ; len(lines) < size; b.next++ {
		longer, err := b.rows.AppendNext(lines)
		if err == io.EOF || err == nil && b.next == b.request.End {
			b.rows = nil
			break
		}
		switch {
		case err != nil:
			return err
		case b.next < b.request.First:
			lines = longer[:0]
		case len(longer)-len(lines) > logformat.MaxLine:
			return logformat.InputError(fmt.Sprintf("its row %d is longer than 16 MiB; to leave out a long column, list the others in the job file", b.next+1))
		default:
			lines = longer
		}
	}
	b.lines, b.unread = lines, lines
	b.request.Progress(b.file.BytesOf(b.next) - b.file.BytesOf(first))
	return nil
}
