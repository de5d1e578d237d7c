// Package stagefs reads and writes the folders of a stage, and words the errors of doing so.
package stagefs

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"syscall"

	"stageload/stage/store"
)

var (
	// ErrRefused marks a command that the stage, a server or a table is not fit for.
	ErrRefused = errors.New("refused")
	// ErrDamaged marks a file of the stage that is missing or not as it was written.
	ErrDamaged = errors.New("damaged stage")
)

// Folder is a folder of a stage. It need not exist: the first write creates it.
type Folder struct {
	Store store.Store
	URL   string
}

// Sub returns a folder below f.
func (f Folder) Sub(names ...string) Folder {
	return Folder{Store: f.Store, URL: store.Join(f.URL, names...)}
}

// FileURL returns the URL of a file in the folder.
func (f Folder) FileURL(name string) string { return store.Join(f.URL, name) }

// List returns what is directly in the folder.
func (f Folder) List(ctx context.Context) ([]store.File, error) {
	files, err := f.Store.List(ctx, f.URL)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, ReadError(err)
	}
	return files, nil
}

// Sizes returns the size of each file in the folder, by name.
func (f Folder) Sizes(ctx context.Context) (map[string]int64, error) {
	files, err := f.List(ctx)
	sizes := make(map[string]int64, len(files))
	for _, file := range files {
		sizes[file.Name] = file.Size
	}
	return sizes, err
}

// Has reports whether a file exists.
func (f Folder) Has(ctx context.Context, name string) (bool, error) {
	_, err := f.Store.Stat(ctx, f.FileURL(name))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, ReadError(err)
	}
	return err == nil, nil
}

// Open reads a file. If that is missing, the error is fs.ErrNotExist.
func (f Folder) Open(ctx context.Context, name string) (store.Reader, error) {
	r, err := f.Store.Open(ctx, f.FileURL(name))
	if err != nil {
		return nil, ReadError(err)
	}
	return r, nil
}

// Put writes or replaces a file.
func (f Folder) Put(ctx context.Context, name string, body *io.SectionReader) error {
	if err := f.Store.Put(ctx, f.FileURL(name), body); err != nil {
		return writeError(err)
	}
	return nil
}

// PutBytes is Put for a file that is in memory.
func (f Folder) PutBytes(ctx context.Context, name string, data []byte) error {
	return f.Put(ctx, name, io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))))
}

// Remove deletes a file. A missing one is no error.
func (f Folder) Remove(ctx context.Context, name string) error {
	if err := f.Store.Remove(ctx, f.FileURL(name)); err != nil {
		return fmt.Errorf("delete from the stage: %w", err)
	}
	return nil
}

// RemoveIfEmpty relies on a file system to refuse a folder that holds anything. S3 has no folders, but
// some of its stand-ins keep empty ones, and what they do with a full one is not known.
func (f Folder) RemoveIfEmpty(ctx context.Context) {
	if strings.HasPrefix(f.URL, "s3://") {
		if files, err := f.List(ctx); err != nil || len(files) > 0 {
			return
		}
	}
	_ = f.Store.Remove(ctx, f.URL)
}

// ReadError says that reading the stage has failed.
func ReadError(err error) error { return fmt.Errorf("read the stage: %w", err) }

func writeError(err error) error {
	if errors.Is(err, syscall.ENOSPC) {
		return fmt.Errorf("write to the stage: %w; make room there, as with stageload clean, and run it again. "+
			"With --max-stage-size, run cleans as it goes", err)
	}
	return fmt.Errorf("write to the stage: %w", err)
}

// ParallelDeletes is how many files are deleted at a time.
const ParallelDeletes = 8

// CheckpointFile holds a stage's summary. It changes its number whenever that changes its meaning.
const CheckpointFile = "checkpoint-2"
