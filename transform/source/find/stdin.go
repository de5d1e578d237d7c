package find

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"slices"

	"stageload/stage/store"
	"stageload/transform/filename"
)

// maxReplay is how much of standard input is kept, so that it can be opened once for its head
// and again for its lines.
const maxReplay = 8 << 20

var errStdinUsed = errors.New("another run took over the stage's unfinished work, and standard input cannot be read twice; " +
	"pipe it in again, while no other transform uses this stage")

// stdinStore is a store that also has standard input.
type stdinStore struct {
	store.Store
	file store.File
	pipe *io.PipeReader // nil if it is no input of this run
	read int64
	kept []byte
}

// WithStdin adds the file filename.Stdin to a store, if the query names it.
func (q Query) WithStdin(files store.Store, stdin io.Reader) store.Store {
	s := &stdinStore{Store: files, file: store.File{URL: filename.Stdin, Name: filename.Stdin, Version: store.Version{Tag: rand.Text()}}}
	if slices.Contains(q.Patterns, filename.Stdin) {
		// A read of the pipe can be interrupted, as one of a terminal cannot.
		r, w := io.Pipe()
		s.pipe = r
		go func() {
			_, err := io.Copy(w, stdin)
			w.CloseWithError(err)
		}()
	}
	return s
}

func (s *stdinStore) Stat(ctx context.Context, url string) (store.File, error) {
	if url != filename.Stdin {
		return s.Store.Stat(ctx, url)
	}
	return s.file, nil
}

func (s *stdinStore) Open(ctx context.Context, url string) (store.Reader, error) {
	switch {
	case url != filename.Stdin:
		return s.Store.Open(ctx, url)
	case s.pipe == nil:
		return nil, fs.ErrNotExist
	case s.read > int64(len(s.kept)):
		return nil, errStdinUsed
	}
	return &stdinReader{stdinStore: s, replay: s.kept, stop: context.AfterFunc(ctx, func() { s.pipe.Close() })}, nil
}

type stdinReader struct {
	*stdinStore
	replay []byte
	stop   func() bool
}

func (r *stdinReader) Read(p []byte) (int, error) {
	if len(r.replay) > 0 {
		n := copy(p, r.replay)
		r.replay = r.replay[n:]
		return n, nil
	}
	n, err := r.pipe.Read(p)
	r.read += int64(n)
	if r.read <= maxReplay {
		r.kept = append(r.kept, p[:n]...)
	}
	return n, err
}

func (r *stdinReader) Version() store.Version { return r.file.Version }

func (r *stdinReader) Close() error {
	r.stop()
	return nil
}
