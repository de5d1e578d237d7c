// Package remote is what the stores behind a network share: reading ahead in ranges, and retries.
package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sync"

	"github.com/cenkalti/backoff/v5"

	"stageload/stage/store"
)

const (
	// RangeSize is how much one request fetches.
	RangeSize = 4 << 20
	// rangesAhead counts the ranges that are in flight or wait to be read.
	rangesAhead = 8
)

var rangeBuffers = sync.Pool{New: func() any { return new([RangeSize]byte) }}

// FetchFunc fills buf from an offset of a file, or returns how far it came and why no further.
// It is called concurrently, and must return soon after its context ends.
type FetchFunc func(ctx context.Context, offset int64, buf []byte) (int, error)

// rangeReader reads a remote file in order while it fetches the ranges ahead in parallel.
type rangeReader struct {
	ctx     context.Context
	cancel  context.CancelFunc
	version store.Version
	fetch   FetchFunc

	unread  []byte // what is left of current, or of the start of the file
	current *byteRange
	ahead   []*byteRange
	next    int64 // the first offset that has not been asked for
	hasRead bool
	err     error
}

// byteRange belongs to its goroutine until done is closed.
type byteRange struct {
	data []byte
	err  error
	done chan struct{}
}

// NewRangeReader returns a reader of one version of a file, of which first is the start, if any
// is at hand. It fetches nothing before the first Read.
func NewRangeReader(ctx context.Context, version store.Version, first []byte, fetch FetchFunc) store.Reader {
	ctx, cancel := context.WithCancel(ctx)
	return &rangeReader{ctx: ctx, cancel: cancel, version: version, fetch: fetch, unread: first, next: int64(len(first))}
}

func (r *rangeReader) Version() store.Version { return r.version }

func (r *rangeReader) Read(p []byte) (int, error) {
	if r.err == nil {
		if r.hasRead || len(p) >= len(r.unread) { // one look at the start may be all that is wanted
			r.fetchAhead()
		}
		r.hasRead = true
		if len(r.unread) == 0 {
			r.err = r.advance()
		}
	}
	if r.err != nil {
		return 0, r.err
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

func (r *rangeReader) fetchAhead() {
	for len(r.ahead) < rangesAhead && r.next < r.version.Size {
		offset, b := r.next, newByteRange(r.version.Size-r.next)
		r.ahead, r.next = append(r.ahead, b), offset+int64(len(b.data))
		go func() {
			defer close(b.done)
			b.err = Fill(r.ctx, r.fetch, offset, b.data)
		}()
	}
}

// advance waits for the next range.
func (r *rangeReader) advance() error {
	if len(r.ahead) == 0 {
		return io.EOF
	}
	r.current.release()
	r.current, r.ahead = r.ahead[0], r.ahead[1:]
	<-r.current.done
	r.unread = r.current.data
	return r.current.err
}

// Fill fetches until buf is full, each time from the offset reached. Only attempts that gain
// nothing count towards giving up.
func Fill(ctx context.Context, fetch FetchFunc, offset int64, buf []byte) error {
	for len(buf) > 0 {
		err := Retry(ctx, func() error {
			n, err := fetch(ctx, offset, buf)
			offset, buf = offset+int64(n), buf[n:]
			switch {
			case permanentKind(err) != nil:
				return backoff.Permanent(err)
			case n > 0:
				return nil
			}
			return fmt.Errorf("gave up at byte %d after %d attempts: %w", offset, maxAttempts, cmp.Or(err, io.ErrUnexpectedEOF))
		}, RequestRetries()...)
		if err != nil {
			return withoutEOF(err)
		}
	}
	return nil
}

// Close returns once nothing is being fetched any more.
func (r *rangeReader) Close() error {
	r.cancel()
	for _, b := range r.ahead {
		<-b.done
		b.release()
	}
	r.current.release()
	r.unread, r.current, r.ahead, r.err = nil, nil, nil, fs.ErrClosed
	return nil
}

func newByteRange(remaining int64) *byteRange {
	b := &byteRange{done: make(chan struct{})}
	if remaining < RangeSize {
		b.data = make([]byte, remaining)
	} else {
		b.data = rangeBuffers.Get().(*[RangeSize]byte)[:]
	}
	return b
}

func (b *byteRange) release() {
	if b != nil && len(b.data) == RangeSize {
		rangeBuffers.Put((*[RangeSize]byte)(b.data))
	}
}

// withoutEOF keeps a lost connection from being taken for the end of a file or a truncated archive.
func withoutEOF(err error) error {
	if !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		return err
	}
	return Error{Kind: permanentKind(err), Text: err.Error()}
}

// permanentKind returns the kind of an error that no retry changes, or nil.
func permanentKind(err error) error {
	for _, kind := range []error{store.ErrChanged, fs.ErrPermission, store.ErrUnsupported} {
		if errors.Is(err, kind) {
			return kind
		}
	}
	return nil
}
