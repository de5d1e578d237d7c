// Package received holds a file that a client has uploaded to serve. The file lasts only until it is staged, so
// to every later command its URL is that of an input which is gone.
package received

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"stageload/stage/store"
)

const (
	scheme = "upload"
	prefix = scheme + "://"
)

func init() {
	store.Register(scheme, store.Backend{
		Resolve: func(authority, path string) (string, error) { return prefix + authority + path, nil },
		New:     func() store.Store { return gone{} },
	})
}

// URL returns that of the uploads with a name. Backslashes, and what cannot be printed, are escaped as in Go.
func URL(name string) string {
	quoted := strconv.Quote(name)
	return prefix + strings.ReplaceAll(quoted[1:len(quoted)-1], `\"`, `"`)
}

// IsURL reports whether a URL is an upload's.
func IsURL(url string) bool { return strings.HasPrefix(url, prefix) }

// File is an upload. It is written once, finished, and then read.
type File struct {
	// File has its Version once it is finished. The tag is the hash of all its bytes.
	store.File
	spool  *os.File
	writer *bufio.Writer
	hasher *xxh3.Hasher
}

// NewFile starts an upload in an empty temporary file, which the caller must close.
func NewFile(name string, spool *os.File) *File {
	f := &File{File: store.File{URL: URL(name), Name: name}, spool: spool, hasher: xxh3.New()}
	f.writer = bufio.NewWriterSize(io.MultiWriter(spool, f.hasher), 256<<10)
	return f
}

// Write adds bytes. It leaves any error to Finish, since a client sends all of its file whatever happens.
func (f *File) Write(p []byte) (int, error) {
	_, _ = f.writer.Write(p)
	f.Size += int64(len(p))
	return len(p), nil
}

// Finish ends the writing.
func (f *File) Finish() error {
	if err := f.writer.Flush(); err != nil {
		return fmt.Errorf("spool the upload: %w; make room there, or choose another --tmp-dir", err)
	}
	f.Tag = fmt.Sprintf("%x", f.hasher.Sum128().Bytes())
	return nil
}

// AddTo returns a store that has the file too.
func (f *File) AddTo(files store.Store) store.Store { return withFile{files, f} }

type withFile struct {
	store.Store
	file *File
}

func (s withFile) Stat(ctx context.Context, url string) (store.File, error) {
	if url != s.file.URL {
		return s.Store.Stat(ctx, url)
	}
	return s.file.File, nil
}

func (s withFile) Open(ctx context.Context, url string) (store.Reader, error) {
	if url != s.file.URL {
		return s.Store.Open(ctx, url)
	}
	return reader{io.NopCloser(io.NewSectionReader(s.file.spool, 0, s.file.Size)), s.file.Version}, nil
}

func (s withFile) ReadRange(ctx context.Context, file store.File, offset int64, buf []byte) error {
	if file.URL != s.file.URL || file.Version != s.file.Version {
		return s.Store.ReadRange(ctx, file, offset, buf)
	}
	_, err := s.file.spool.ReadAt(buf, offset)
	return err
}

type reader struct {
	io.ReadCloser
	version store.Version
}

func (r reader) Version() store.Version { return r.version }

// gone is the store of the uploads that are no longer there. Nothing can be put into it.
type gone struct{}

func (gone) Stat(context.Context, string) (store.File, error)           { return store.File{}, fs.ErrNotExist }
func (gone) List(context.Context, string) ([]store.File, error)         { return nil, fs.ErrNotExist }
func (gone) Open(context.Context, string) (store.Reader, error)         { return nil, fs.ErrNotExist }
func (gone) ReadRange(context.Context, store.File, int64, []byte) error { return fs.ErrNotExist }
func (gone) Put(context.Context, string, *io.SectionReader) error       { return store.ErrUnsupported }
func (gone) Create(context.Context, string, []byte) error               { return store.ErrUnsupported }
func (gone) Remove(context.Context, string) error                       { return nil }
func (gone) CheckCreate(context.Context, string) error                  { return store.ErrUnsupported }
