package archive

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"sync"

	"github.com/klauspost/compress/zstd"

	"stageload/stage/internal/stagefs"
)

// Writer gathers an archive in a temporary file.
type Writer struct {
	spool *os.File
	zip   *zip.Writer
	names map[string]bool
}

// NewWriter starts an archive in an empty file, which the caller must close.
func NewWriter(spool *os.File) *Writer {
	return &Writer{spool: spool, zip: zip.NewWriter(spool), names: map[string]bool{}}
}

// IsEmpty reports whether no member has been added.
func (w *Writer) IsEmpty() bool { return len(w.names) == 0 }

var encoder = sync.OnceValues(func() (*zstd.Encoder, error) {
	return zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20), zstd.WithLowerEncoderMem(true))
})

// Add adds a member, unless the archive has one of that name.
func (w *Writer) Add(member string, files Files) error {
	var data bytes.Buffer
	entries := tar.NewWriter(&data)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if err := entries.WriteHeader(&tar.Header{Name: name, Mode: 0o640, Size: int64(len(files[name]))}); err != nil {
			return err
		}
		if _, err := entries.Write(files[name]); err != nil {
			return err
		}
	}
	if err := entries.Close(); err != nil {
		return err
	}
	encoder, err := encoder()
	if err != nil {
		return err
	}
	return w.add(member, encoder.EncodeAll(data.Bytes(), nil))
}

// Copy is Add for a member of another archive.
func (w *Writer) Copy(ctx context.Context, from *Reader, member string) error {
	packed, err := from.packed(ctx, member)
	if err != nil {
		return err
	}
	return w.add(member, packed)
}

func (w *Writer) add(member string, packed []byte) error {
	if w.names[member] {
		return nil
	}
	w.names[member] = true
	content, err := w.zip.CreateHeader(&zip.FileHeader{Name: member + memberSuffix, Method: zip.Store})
	if err == nil {
		_, err = content.Write(packed)
	}
	return spoolError(err)
}

// Put ends the archive and stores it.
func (w *Writer) Put(ctx context.Context, folder stagefs.Folder, name string) error {
	if err := w.zip.Close(); err != nil {
		return spoolError(err)
	}
	size, err := w.spool.Seek(0, io.SeekCurrent)
	if err != nil {
		return err
	}
	return folder.Put(ctx, name, io.NewSectionReader(w.spool, 0, size))
}

func spoolError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("spool an archive: %w; make room there, or choose another --tmp-dir", err)
}
