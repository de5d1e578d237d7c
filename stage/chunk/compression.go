package chunk

import (
	"fmt"
	"math"
	"slices"

	"github.com/klauspost/compress/zstd"
)

// Compression is how a batch's chunks are stored.
type Compression string

// The compressions. Chunks of both kinds of zstd are read alike.
const (
	// Auto is not stored: each batch gets one of the others in its place.
	Auto     Compression = ""
	Zstd     Compression = "zstd"
	ZstdFast Compression = "zstd-fast"
	None     Compression = "none"
)

const zstdSuffix = ".zst"

// ParseCompression reads the value of --compression.
func ParseCompression(text string) (Compression, error) {
	switch c := Compression(text); c {
	case "auto":
		return Auto, nil
	case Zstd, ZstdFast, None:
		return c, nil
	default:
		return "", fmt.Errorf("use auto, %s, %s or %s", Zstd, ZstdFast, None)
	}
}

// Suffix returns the end of the names of its files.
func (c Compression) Suffix() string {
	if c == Zstd || c == ZstdFast {
		return zstdSuffix
	}
	return ""
}

// Packer turns runs of rows into frames that can be joined into a chunk's file. Each goroutine
// needs its own.
type Packer struct {
	encoder   *zstd.Encoder // nil without compression
	frameText int           // the most text in a zstd frame
}

// NewPacker returns a packer for the compression.
func (c Compression) NewPacker() (*Packer, error) {
	switch c {
	case Zstd:
		return newZstdPacker(math.MaxInt)
	case ZstdFast:
		// The encoder keeps no history for a frame of one block, and its text stays in the processor's cache.
		return newZstdPacker(32<<10, zstd.WithNoEntropyCompression(true))
	default:
		return new(Packer), nil
	}
}

func newZstdPacker(frameText int, options ...zstd.EOption) (*Packer, error) {
	// The chunk's hash covers the rows, so frames need no checksum of their own.
	encoder, err := zstd.NewWriter(nil, append(options, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1),
		zstd.WithEncoderCRC(false), zstd.WithWindowSize(1<<20))...)
	return &Packer{encoder: encoder, frameText: frameText}, err
}

// Append appends text to dst as whole zstd frames, or as it is.
func (p *Packer) Append(dst, text []byte) []byte {
	if p.encoder == nil {
		return append(dst, text...)
	}
	for some := range slices.Chunk(text, p.frameText) {
		dst = p.encoder.EncodeAll(some, dst)
	}
	return dst
}
