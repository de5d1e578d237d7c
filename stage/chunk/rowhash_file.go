package chunk

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"iter"
	"math"
	"slices"
	"strconv"

	"stageload/stage/internal/stagefs"
)

// errStopped says that the caller of an iterator has left its loop.
var errStopped = errors.New("the caller stopped")

// RowHashes yields the hashes of a chunk's rows, in order. They are sure only once it has ended
// without an error, since it compares them with the chunk's checksum last.
func (f Folder) RowHashes(ctx context.Context, c Chunk, hasher *RowHasher) iter.Seq2[RowHash, error] {
	return func(yield func(RowHash, error) bool) {
		var rows int64
		var checksum uint64
		url, err := f.readRowHashes(ctx, c, hasher, func(h RowHash) bool {
			rows, checksum = rows+1, checksum+h.Checksum()
			return yield(h, nil)
		})
		if err == nil && (rows != c.Rows || checksum != c.Checksum) {
			err = damaged(url, "it does not have the checksum in its manifest")
		}
		if err != nil && !errors.Is(err, errStopped) {
			yield(RowHash{}, err)
		}
	}
}

// readRowHashes reads the chunk if it has ids and is there, or else the file of its row hashes. It
// returns the URL of the one that it read.
func (f Folder) readRowHashes(ctx context.Context, c Chunk, hasher *RowHasher, yield func(RowHash) bool) (string, error) {
	if hasher.hasID {
		// Clean keeps the row hashes before it deletes a chunk, so the chunk is tried first.
		r, err := f.Open(ctx, c)
		if err == nil {
			defer r.Close()
			return f.URL(c), hasher.hashRows(r, yield)
		}
		if !errors.Is(err, stagefs.ErrDamaged) {
			return "", err
		}
	}
	url := f.Files.FileURL(c.RowHashesFile())
	file, err := f.open(ctx, c.RowHashesFile())
	switch {
	case errors.Is(err, fs.ErrNotExist) && hasher.hasID:
		return "", damaged(f.URL(c), "it is missing")
	case errors.Is(err, fs.ErrNotExist):
		return "", damaged(url, "it is missing")
	case err != nil:
		return "", err
	}
	defer file.Close()
	return url, scanRowHashes(file, yield)
}

// RowHashesBody returns what the file of a chunk's row hashes should hold.
func (f Folder) RowHashesBody(ctx context.Context, c Chunk, hasher *RowHasher) (*io.SectionReader, error) {
	data := make([]byte, 0, c.Rows*RowHashSize)
	for h, err := range f.RowHashes(ctx, c, hasher) {
		if err != nil {
			return nil, err
		}
		data = h.append(data)
	}
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), nil
}

// CheckRowHashes reports whether the file of a chunk's row hashes is there and right.
func (f Folder) CheckRowHashes(ctx context.Context, c Chunk) (bool, error) {
	file, err := f.open(ctx, c.RowHashesFile())
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	defer file.Close()
	var checksum uint64
	rest := &io.LimitedReader{R: file, N: c.Rows*RowHashSize + 1}
	err = scanRowHashes(io.NopCloser(rest), func(h RowHash) bool {
		checksum += h.Checksum()
		return true
	})
	return checksum == c.Checksum && rest.N == 1, err
}

// AppendAll appends the hashes of some rows that have ids, as their file holds them.
func (h *RowHasher) AppendAll(dst, rows []byte) ([]byte, error) {
	err := h.hashRows(bytes.NewReader(rows), func(hash RowHash) bool {
		dst = hash.append(dst)
		return true
	})
	return dst, err
}

// SumRowHashes returns the checksum of row hashes, given as their file holds them.
func SumRowHashes(data []byte) (checksum uint64) {
	for one := range slices.Chunk(data, RowHashSize) {
		checksum += ParseRowHash(one).Checksum()
	}
	return checksum
}

func (h *RowHasher) hashRows(r io.Reader, yield func(RowHash) bool) error {
	rows := bufio.NewScanner(r)
	rows.Buffer(make([]byte, 256<<10), math.MaxInt)
	for rows.Scan() {
		field, fields, _ := bytes.Cut(rows.Bytes(), []byte{'\t'})
		id, _ := strconv.ParseUint(string(field), 10, 64) // The chunk's hash covers it.
		if !yield(h.Hash(id, fields)) {
			return errStopped
		}
	}
	return rows.Err()
}

// scanRowHashes skips a last hash that is cut short; the checksum shows that.
func scanRowHashes(file io.ReadCloser, yield func(RowHash) bool) error {
	watched := &watchedReader{ReadCloser: file}
	r, data := bufio.NewReaderSize(watched, 256<<10), make([]byte, RowHashSize)
	for {
		_, err := io.ReadFull(r, data)
		if watched.err != nil {
			return stagefs.ReadError(watched.err)
		}
		if err != nil {
			return nil //nolint:nilerr // the end of the file
		}
		if !yield(ParseRowHash(data)) {
			return errStopped
		}
	}
}
