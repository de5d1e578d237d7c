package chunk

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"path"

	"stageload/stage/internal/stagefs"
)

// Folder holds the chunks of one part, and the files of their row hashes.
type Folder struct {
	Files stagefs.Folder
	// Bundled, if set, returns a file that clean has moved out of the folder, or fs.ErrNotExist.
	Bundled func(ctx context.Context, name string) ([]byte, error)
	// Spooled, if set, returns a file that only this process has, or nil.
	Spooled func(name string) *io.SectionReader
}

// fileName keeps a manifest from naming a file outside the folder.
func (c Chunk) fileName() string { return path.Base(c.File) }

// URL returns that of a chunk's file.
func (f Folder) URL(c Chunk) string { return f.Files.FileURL(c.fileName()) }

// Has reports whether a chunk's file is there. It does not read it.
func (f Folder) Has(ctx context.Context, c Chunk) (bool, error) {
	return f.Files.Has(ctx, c.fileName())
}

// Put writes or replaces a chunk's file.
func (f Folder) Put(ctx context.Context, c Chunk, body *io.SectionReader) error {
	return f.Files.Put(ctx, c.fileName(), body)
}

// Remove deletes a chunk's file, and leaves that of its row hashes.
func (f Folder) Remove(ctx context.Context, c Chunk) error { return f.Files.Remove(ctx, c.fileName()) }

// Open opens a chunk. If its file is missing, the error is ErrDamaged.
func (f Folder) Open(ctx context.Context, c Chunk) (*Reader, error) {
	file, err := f.open(ctx, c.fileName())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, damaged(f.URL(c), "it is missing")
	}
	if err != nil {
		return nil, err
	}
	return newReader(f.URL(c), c, file)
}

// Rows yields a chunk's rows as their values, with nil for NULL. An error ends it.
func (f Folder) Rows(ctx context.Context, c Chunk) iter.Seq2[[][]byte, error] {
	return func(yield func([][]byte, error) bool) {
		r, err := f.Open(ctx, c)
		if err != nil {
			yield(nil, err)
			return
		}
		defer r.Close()
		for rows := bufio.NewReader(r); ; {
			row, err := rows.ReadBytes('\n')
			if err != nil && err != io.EOF {
				yield(nil, err)
			}
			if err != nil || !yield(ParseRow(row), nil) {
				return
			}
		}
	}
}

// damaged returns ErrDamaged for a file that can be made again from the inputs.
func damaged(url, cause string) error {
	return fmt.Errorf("%w: %s: %s; run stageload transform --repair to make it again", stagefs.ErrDamaged, url, cause)
}

// open reads a file from the folder, or else from a bundle. If it is in neither, the error is fs.ErrNotExist.
func (f Folder) open(ctx context.Context, name string) (io.ReadCloser, error) {
	if f.Spooled != nil {
		if body := f.Spooled(name); body != nil {
			return io.NopCloser(body), nil
		}
	}
	file, err := f.Files.Open(ctx, name)
	if !errors.Is(err, fs.ErrNotExist) || f.Bundled == nil || !OutlastsClean(name) {
		return file, err
	}
	data, err := f.Bundled(ctx, name)
	return io.NopCloser(bytes.NewReader(data)), err
}
