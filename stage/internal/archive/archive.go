// Package archive is the format in which a stage keeps many small files in one. An archive is a zip
// file whose members are tar files compressed with zstd. So files that belong together are compressed
// together, one member can be read without the others, and archives merge without being unpacked.
package archive

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"slices"
	"sync"

	"github.com/klauspost/compress/zstd"

	"stageload/stage/internal/stagefs"
	"stageload/stage/store"
)

// ErrCorrupt marks an archive whose bytes are not those that were written.
var ErrCorrupt = errors.New("it is damaged")

const memberSuffix = ".tar.zst"

// Files are the contents of a member, by name. Nobody may change those that were read.
type Files map[string][]byte

// Size adds up the lengths of the files.
func (f Files) Size() (size int) {
	for _, data := range f {
		size += len(data)
	}
	return size
}

// Reader reads one version of an archive. It holds nothing open, and is safe for concurrent use.
type Reader struct {
	mu      sync.Mutex
	source  *window
	members map[string]*zip.File
	names   []string
}

// Open reads the list of an archive's members. If the file is gone or replaced, that error and any
// later one is fs.ErrNotExist or store.ErrChanged.
func Open(ctx context.Context, files store.Store, file store.File) (*Reader, error) {
	r := &Reader{source: &window{ctx: ctx, files: files, file: file}, members: map[string]*zip.File{}}
	list, err := zip.NewReader(r.source, file.Size)
	if err != nil {
		return nil, r.explain(err)
	}
	for _, member := range list.File {
		r.members[member.Name[:max(len(member.Name)-len(memberSuffix), 0)]] = member
	}
	r.names = slices.Sorted(maps.Keys(r.members))
	return r, nil
}

// Members returns the names of the members, in order. The caller must not change them.
func (r *Reader) Members() []string { return r.names }

// Read returns the files in a member.
func (r *Reader) Read(ctx context.Context, member string) (Files, error) {
	packed, err := r.packed(ctx, member)
	if err != nil {
		return nil, err
	}
	files, err := unpack(packed)
	if err != nil {
		return nil, errors.Join(ErrCorrupt, err)
	}
	return files, nil
}

// packed returns a member as it is stored, having checked its CRC.
func (r *Reader) packed(ctx context.Context, member string) ([]byte, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.source.ctx, r.source.err = ctx, nil
	if r.members[member] == nil {
		return nil, ErrCorrupt
	}
	content, err := r.members[member].Open()
	if err != nil {
		return nil, r.explain(err)
	}
	defer content.Close()
	data, err := io.ReadAll(content)
	return data, r.explain(err)
}

// explain tells a failure of the store from one of the format.
func (r *Reader) explain(err error) error {
	switch {
	case err == nil:
		return nil
	case r.source.err != nil:
		return stagefs.ReadError(r.source.err)
	default:
		return ErrCorrupt
	}
}

var decoder = sync.OnceValues(func() (*zstd.Decoder, error) { return zstd.NewReader(nil) })

func unpack(packed []byte) (Files, error) {
	decoder, err := decoder()
	if err != nil {
		return nil, err
	}
	data, err := decoder.DecodeAll(packed, nil)
	if err != nil {
		return nil, err
	}
	files := Files{}
	for entries := tar.NewReader(bytes.NewReader(data)); ; {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return files, nil
		}
		if err != nil {
			return nil, err
		}
		content := bytes.NewBuffer(make([]byte, 0, min(header.Size, int64(len(data)))+bytes.MinRead))
		if _, err := content.ReadFrom(entries); err != nil {
			return nil, err
		}
		files[header.Name] = content.Bytes()
	}
}

// windowSize is the least that is fetched at a time, since each read of a remote store is a request.
const windowSize = 128 << 10

// window is an io.ReaderAt for a file in a store.
type window struct {
	ctx   context.Context // of the call under way
	files store.Store
	file  store.File
	start int64
	data  []byte
	err   error // the store's last
}

func (w *window) ReadAt(p []byte, offset int64) (int, error) {
	if offset < 0 || offset >= w.file.Size {
		return 0, io.EOF
	}
	if end := min(offset+int64(len(p)), w.file.Size); offset < w.start || end > w.start+int64(len(w.data)) {
		start := max(min(offset, w.file.Size-windowSize), 0)
		data := make([]byte, min(max(end, start+windowSize), w.file.Size)-start)
		if w.err = w.files.ReadRange(w.ctx, w.file, start, data); w.err != nil {
			return 0, w.err
		}
		w.start, w.data = start, data
	}
	n := copy(p, w.data[offset-w.start:])
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}

// IsReplaced reports whether reading an archive failed because another run has merged or rewritten it.
func IsReplaced(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, store.ErrChanged)
}
