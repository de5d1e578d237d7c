package chunk

import (
	"fmt"

	"github.com/klauspost/compress/zstd"

	"stageload/stage/chunk/fastzstd"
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
	// Append appends text to dst, packed.
	Append func(dst, text []byte) []byte
}

// NewPacker returns a packer for the compression. The chunk's hash covers the rows, so frames need
// no checksum of their own.
func (c Compression) NewPacker() (*Packer, error) {
	switch c {
	case Zstd:
		encoder, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1),
			zstd.WithEncoderCRC(false), zstd.WithWindowSize(1<<20))
		return &Packer{Append: func(dst, text []byte) []byte { return encoder.EncodeAll(text, dst) }}, err
	case ZstdFast:
		return &Packer{Append: new(fastzstd.Encoder).Append}, nil
	default:
		return &Packer{Append: func(dst, text []byte) []byte { return append(dst, text...) }}, nil
	}
}
