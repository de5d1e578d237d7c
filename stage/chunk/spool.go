package chunk

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Spool is a chunk that is still growing, in temporary files. Its File and keys are left to the caller.
type Spool struct {
	Chunk
	file      *os.File
	stored    int64
	hasher    Hasher
	lastRow   []byte
	subtotals Subtotaler
	rowHashes *os.File // nil if the rows have ids
}

const spoolPrefix = "stageload-spool-"

// SweepSpools deletes the spool files of runs that were killed between creating and unlinking
// one. It does no harm to a run that is between those steps now.
func SweepSpools(dir string) {
	dir = cmp.Or(dir, os.TempDir())
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), spoolPrefix) {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}

// NewSpoolFile returns a temporary file that has no name, so that not even a kill leaves it behind.
func NewSpoolFile(dir string) (*os.File, error) {
	file, err := os.CreateTemp(dir, spoolPrefix)
	if err != nil {
		return nil, spoolError(err)
	}
	if err := os.Remove(file.Name()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, spoolError(errors.Join(err, file.Close()))
	}
	return file, nil
}

// NewSpool starts a chunk whose first frame will be first. The caller must Add that, and Close it.
func NewSpool(dir string, first *Frame) (*Spool, error) {
	file, err := NewSpoolFile(dir)
	if err != nil {
		return nil, err
	}
	s := &Spool{Chunk: Chunk{Shard: first.Shard, FirstID: first.FirstID}, file: file, hasher: NewHasher()}
	if len(first.RowHashes) > 0 {
		if s.rowHashes, err = NewSpoolFile(dir); err != nil {
			return nil, errors.Join(err, file.Close())
		}
	}
	return s, nil
}

// Close deletes the temporary files.
func (s *Spool) Close() {
	s.file.Close()
	if s.rowHashes != nil {
		s.rowHashes.Close()
	}
}

// Add appends a frame.
func (s *Spool) Add(frame *Frame) error {
	if _, err := s.file.Write(frame.Packed); err != nil {
		return spoolError(err)
	}
	if s.rowHashes != nil {
		if _, err := s.rowHashes.Write(frame.RowHashes); err != nil {
			return spoolError(err)
		}
	}
	s.Checksum += frame.Checksum
	for _, subtotal := range frame.Subtotals {
		s.subtotals.Add(subtotal)
	}
	s.stored += int64(len(frame.Packed))
	s.hasher.Add(frame.Text)
	s.Rows += frame.Rows
	s.Bytes += int64(len(frame.Text))
	s.FirstID, s.LastID = min(s.FirstID, frame.FirstID), max(s.LastID, frame.LastID)
	s.lastRow = append(s.lastRow[:0], frame.Text[bytes.LastIndexByte(frame.Text[:len(frame.Text)-1], '\n')+1:]...)
	return nil
}

// Sum returns the hash of the rows so far.
func (s *Spool) Sum() string { return s.hasher.Sum() }

// Seal sets the chunk's Hash, Periods and Subtotals. No frame may follow.
func (s *Spool) Seal() {
	s.Hash = s.Sum()
	s.setSubtotals(s.subtotals.Drain(nil))
}

// LastRow returns the last row so far.
func (s *Spool) LastRow() []byte { return s.lastRow }

// Body returns what the chunk's file should hold.
func (s *Spool) Body() *io.SectionReader { return io.NewSectionReader(s.file, 0, s.stored) }

// RowHashesBody returns what the file of its row hashes should hold, or nil if the frames had none.
func (s *Spool) RowHashesBody() *io.SectionReader {
	if s.rowHashes == nil {
		return nil
	}
	return io.NewSectionReader(s.rowHashes, 0, s.Rows*RowHashSize)
}

func spoolError(err error) error {
	return fmt.Errorf("spool a chunk: %w; make room there, or choose another --tmp-dir", err)
}
