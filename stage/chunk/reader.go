package chunk

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"sync"

	"github.com/klauspost/compress/zstd"

	"stageload/stage/internal/stagefs"
)

// Reader reads a chunk's rows. It returns io.EOF only after exactly the bytes that the
// manifest describes, and ErrDamaged if the file holds anything else.
type Reader struct {
	url      string
	want     Chunk
	file     *watchedReader
	unpacker *unpacker // nil once closed
	rows     io.Reader
	hasher   Hasher
	read     int64
	err      error
}

// unpacker is the memory that reading a chunk takes, which costs more to set up than a small chunk does to read.
type unpacker struct {
	buffer  *bufio.Reader
	decoder *zstd.Decoder
}

var idleUnpackers sync.Pool

func getUnpacker() (*unpacker, error) {
	if u, ok := idleUnpackers.Get().(*unpacker); ok {
		return u, nil
	}
	// With a concurrency of 1 a decoder has no goroutines, so the pool may drop it unclosed.
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1))
	return &unpacker{buffer: bufio.NewReaderSize(nil, 256<<10), decoder: decoder}, err
}

func (u *unpacker) release() {
	u.buffer.Reset(nil)
	idleUnpackers.Put(u)
}

func newReader(url string, want Chunk, file io.ReadCloser) (*Reader, error) {
	u, err := getUnpacker()
	r := &Reader{url: url, want: want, file: &watchedReader{ReadCloser: file}, unpacker: u, rows: u.buffer, hasher: NewHasher()}
	u.buffer.Reset(r.file)
	if err == nil && strings.HasSuffix(want.File, zstdSuffix) {
		r.rows, err = u.decoder, u.decoder.Reset(u.buffer)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return r, nil
}

// Read fills p unless the chunk ends first: the MySQL driver sends one packet for each call.
func (r *Reader) Read(p []byte) (n int, err error) {
	for n < len(p) && r.err == nil {
		got, err := r.rows.Read(p[n:])
		r.hasher.Add(p[n : n+got])
		r.read += int64(got)
		n += got
		r.err = r.check(err)
	}
	return n, r.err
}

// check returns what the result of a read means for the chunk.
func (r *Reader) check(err error) error {
	switch {
	case r.read > r.want.Bytes:
		return damaged(r.url, fmt.Sprintf("it holds more than the %d bytes in its manifest", r.want.Bytes))
	case err == nil:
		return nil
	case r.file.err != nil:
		return stagefs.ReadError(r.file.err)
	case !errors.Is(err, io.EOF):
		return damaged(r.url, err.Error())
	case r.read < r.want.Bytes:
		return damaged(r.url, fmt.Sprintf("it holds %d of the %d bytes in its manifest", r.read, r.want.Bytes))
	case r.hasher.Sum() != r.want.Hash:
		return damaged(r.url, "its rows do not have the hash in its manifest")
	default:
		return io.EOF
	}
}

// Verify reads what is left of the chunk, and returns nil if all of it was right.
func (r *Reader) Verify() error {
	_, err := io.Copy(io.Discard, r)
	return err
}

// Close releases the file. It must not be called during a Read, since the next chunk gets the reader's memory.
func (r *Reader) Close() error {
	if r.unpacker != nil {
		r.unpacker.release()
	}
	r.unpacker, r.err = nil, fs.ErrClosed
	return r.file.Close()
}

// watchedReader remembers a failure of the store, to tell it from a failure to decompress.
type watchedReader struct {
	io.ReadCloser
	err error
}

func (w *watchedReader) Read(p []byte) (int, error) {
	n, err := w.ReadCloser.Read(p)
	if err != nil && err != io.EOF { // Only a bare EOF is a clean end.
		w.err = err
	}
	return n, err
}
