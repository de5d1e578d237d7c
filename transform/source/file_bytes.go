package source

import (
	"context"
	"io"

	"stageload/stage/store"
	"stageload/transform/filename"
)

// unsized is the size of standard input.
const unsized = 1<<63 - 1

// fileBytes is the bytes of a file that a plan covers.
type fileBytes struct {
	ctx      context.Context
	r        io.Reader // from the start, in order
	files    store.Store
	file     store.File
	left     int64
	progress func(int64)
	err      error // the store's, which a decompressor may report as its own
}

// newFileBytes covers a version of a file, which r reads. It reports what is read in order to progress.
func newFileBytes(ctx context.Context, files store.Store, file store.File, r io.Reader, progress func(int64)) *fileBytes {
	b := &fileBytes{ctx: ctx, r: r, files: files, file: file, left: file.Size, progress: progress}
	if file.URL == filename.Stdin {
		b.left = unsized
	}
	return b
}

// ranges returns a reader of any range of the file, or nil for standard input.
func (b *fileBytes) ranges() *io.SectionReader {
	if b.file.URL == filename.Stdin {
		return nil
	}
	return io.NewSectionReader(b, 0, b.file.Size)
}

func (b *fileBytes) ReadAt(p []byte, offset int64) (int, error) {
	if err := b.files.ReadRange(b.ctx, b.file, offset, p); err != nil {
		b.err = err
		return 0, err
	}
	return len(p), nil
}

func (b *fileBytes) Read(p []byte) (int, error) {
	if b.left == 0 {
		return 0, io.EOF
	}
	if err := b.ctx.Err(); err != nil {
		b.err = err
		return 0, err
	}
	n, err := b.r.Read(p[:min(int64(len(p)), b.left)])
	b.progress(int64(n))
	if b.left != unsized {
		b.left -= int64(n)
		if err == io.EOF && b.left > 0 {
			err = store.ErrChanged
		}
	}
	if err != nil && err != io.EOF {
		b.err = err
	}
	return n, err
}
