package decompress

import (
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/klauspost/compress/snappy"
)

// Hadoop's SnappyCodec writes blocks: the uncompressed length, and then subblocks until they add up
// to that, each a compressed length and raw snappy. Lengths are big-endian 32-bit numbers. There
// is no magic number, and no checksum.

// maxSnappySubblock is far above io.compression.codec.snappy.buffersize, which is 256 KiB.
const maxSnappySubblock = 64 << 20

var errSnappyLengths = errors.New("its lengths do not add up")

// isHadoopSnappy reports whether the first three lengths fit each other, as those read from
// text do not.
func isHadoopSnappy(start []byte) bool {
	if len(start) < 9 {
		return false
	}
	block, packed := binary.BigEndian.Uint32(start), binary.BigEndian.Uint32(start[4:])
	subblock, err := snappy.DecodedLen(start[8:])
	return err == nil && subblock > 0 && subblock <= maxSnappySubblock && int64(subblock) <= int64(block) &&
		packed > 0 && int64(packed) <= int64(snappy.MaxEncodedLen(subblock))
}

type hadoopSnappy struct {
	r            io.Reader
	left         int64 // of the block, uncompressed
	packed, text []byte
	unread       []byte
}

func newHadoopSnappy(r io.Reader) *hadoopSnappy { return &hadoopSnappy{r: r} }

func (h *hadoopSnappy) Read(p []byte) (n int, err error) {
	for len(h.unread) == 0 {
		if h.left == 0 {
			h.left, err = h.length()
		} else if err = h.readSubblock(); errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		if err != nil {
			return 0, err
		}
	}
	n = copy(p, h.unread)
	h.unread = h.unread[n:]
	return n, nil
}

func (h *hadoopSnappy) length() (int64, error) {
	var b [4]byte
	_, err := io.ReadFull(h.r, b[:])
	return int64(binary.BigEndian.Uint32(b[:])), err
}

func (h *hadoopSnappy) readSubblock() error {
	packed, err := h.length()
	if err != nil {
		return err
	}
	if packed > maxSnappySubblock {
		return errSnappyLengths
	}
	h.packed = slices.Grow(h.packed[:0], int(packed))[:packed]
	if _, err := io.ReadFull(h.r, h.packed); err != nil {
		return err
	}
	if size, err := snappy.DecodedLen(h.packed); err != nil || int64(size) > min(h.left, maxSnappySubblock) {
		return errSnappyLengths
	}
	if h.text, err = snappy.DecodeStrict(h.text[:cap(h.text)], h.packed); err != nil {
		return err
	}
	h.unread, h.left = h.text, h.left-int64(len(h.text))
	return nil
}
