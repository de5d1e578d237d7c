package attempt

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"

	"stageload/stage/chunk"
	"stageload/stage/fingerprint"
)

const spoolWord = 8 // bytes

// hashSpool keeps the record hashes of a part that is read before its turn, in a temporary file. They
// can be searched for repeats only once the parts before it have their samples. Each stretch is the
// input, the count and the hashes, a word each.
type hashSpool struct {
	file  *os.File
	out   *bufio.Writer
	words []byte
}

// newHashSpool returns an empty spool, which the caller must close.
func newHashSpool(tmpDir string) (*hashSpool, error) {
	file, err := chunk.NewSpoolFile(tmpDir)
	if err != nil {
		return nil, err
	}
	return &hashSpool{file: file, out: bufio.NewWriter(file)}, nil
}

func (s *hashSpool) close() { s.file.Close() }

// add appends an input's next hashes. An error is left for replay to return.
func (s *hashSpool) add(input int, hashes []fingerprint.RecordHash) {
	s.words = binary.LittleEndian.AppendUint64(s.words[:0], uint64(input))
	s.words = binary.LittleEndian.AppendUint64(s.words, uint64(len(hashes)))
	for _, hash := range hashes {
		s.words = binary.LittleEndian.AppendUint64(s.words, uint64(hash))
	}
	_, _ = s.out.Write(s.words)
}

// replay calls use as add was called.
func (s *hashSpool) replay(use func(input int, hashes []fingerprint.RecordHash)) error {
	err := s.out.Flush()
	in := bufio.NewReader(io.NewSectionReader(s.file, 0, math.MaxInt64))
	var hashes []fingerprint.RecordHash
	for err == nil {
		var stretch struct{ Input, Count uint64 }
		if err = binary.Read(in, binary.LittleEndian, &stretch); errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			hashes, err = s.readHashes(in, hashes[:0], int(stretch.Count))
		}
		if err == nil {
			use(int(stretch.Input), hashes)
		}
	}
	return fmt.Errorf("spool the hashes of lines: %w; make room there, or choose another --tmp-dir", err)
}

func (s *hashSpool) readHashes(in io.Reader, hashes []fingerprint.RecordHash, count int) ([]fingerprint.RecordHash, error) {
	s.words = slices.Grow(s.words[:0], count*spoolWord)[:count*spoolWord]
	_, err := io.ReadFull(in, s.words)
	for word := range slices.Chunk(s.words, spoolWord) {
		hashes = append(hashes, fingerprint.RecordHash(binary.LittleEndian.Uint64(word)))
	}
	return hashes, err
}
