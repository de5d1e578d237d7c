// Package decompress tells a file's compression by its first bytes, whatever its name, and gives the text inside.
// It also knows the archives and binary formats that stageload does not read, so as to name them.
package decompress

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// Bzip2 is the name of the compression in which one wrong bit garbles a whole block.
const Bzip2 = "bzip2"

// Parquet is the name of the kind that Open gives as it is, for the caller to read by ranges.
const Parquet = "Parquet"

// sniffed is how much of a file tells its kind.
const sniffed = 512

// kind is a kind of file that is not plain text.
type kind struct {
	name string
	is   func(start []byte) bool
	open func(io.Reader) (io.Reader, error) // nil if it cannot be read
}

var kinds = []kind{
	{"gzip", magic(0, "\x1f\x8b"), func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) }},
	{"zstd", isZstd, openZstd},
	{Bzip2, regexp.MustCompile(`^BZh[1-9](?:1AY&SY|\x17rE8P)`).Match, plain(bzip2.NewReader)},
	{"xz", magic(0, "\xfd7zXZ\x00"), openXZ},
	{"lz4", magic(0, "\x04\x22\x4d\x18"), plain(lz4.NewReader)},
	{"snappy", magic(0, "\xff\x06\x00\x00sNaPpY"), plain(snappy.NewReader)},
	{"Hadoop snappy", isHadoopSnappy, plain(newHadoopSnappy)},

	{name: zipName, is: magic(0, "PK\x03\x04", "PK\x05\x06")}, // only openZip reads it
	{name: "7z", is: magic(0, "7z\xbc\xaf\x27\x1c")},
	{name: "legacy lz4", is: magic(0, "\x02\x21\x4c\x18")}, // it has no checksum, and no mark of its end
	{name: "lzop", is: magic(0, "\x89LZO\x00")},
	{name: "tar", is: magic(257, "ustar\x00", "ustar  \x00")},
	{name: Parquet, is: regexp.MustCompile(`^PAR[1E](?:[\x00-\x08\x0e-\x1f]|$)`).Match}, // no text goes on like that
	{name: "Avro", is: magic(0, "Obj\x01")},
	{name: "Hadoop SequenceFile", is: magic(0, "SEQ\x06")},
}

func magic(offset int, choices ...string) func([]byte) bool {
	return func(start []byte) bool {
		for _, choice := range choices {
			if len(start) > offset && bytes.HasPrefix(start[offset:], []byte(choice)) {
				return true
			}
		}
		return false
	}
}

func plain[R io.Reader](open func(io.Reader) R) func(io.Reader) (io.Reader, error) {
	return func(r io.Reader) (io.Reader, error) { return open(r), nil }
}

// isZstd also knows a skippable frame, with which pzstd starts.
func isZstd(start []byte) bool {
	return magic(0, "\x28\xb5\x2f\xfd")(start) || magic(1, "\x2a\x4d\x18")(start) && start[0]>>4 == 5
}

// openZstd decodes on the caller's goroutine, so that there is none to stop.
func openZstd(r io.Reader) (io.Reader, error) {
	return zstd.NewReader(r, zstd.WithDecoderConcurrency(1))
}

// maxLayers allows for a compressed log that was compressed again on its way.
const maxLayers = 3

// Open returns the text inside a file, and the name of its outermost compression, which is "" for plain text.
// It returns the name with an error too. Ranges is the same file, or nil if that can be read only in order.
func Open(r io.Reader, ranges *io.SectionReader) (text *bufio.Reader, outer string, err error) {
	bufferSize := int64(256 << 10)
	if ranges != nil {
		bufferSize = min(max(ranges.Size(), 4<<10), bufferSize)
	}
	for layer := 0; ; layer++ {
		buffered := bufio.NewReaderSize(r, int(bufferSize))
		start, err := buffered.Peek(sniffed)
		if err != nil && err != io.EOF {
			return nil, outer, err
		}
		k := kindOf(start)
		switch {
		case k == nil:
			return buffered, outer, nil
		case k.name == Parquet && layer > 0:
			return nil, outer, unsupportedError(fmt.Sprintf("it holds Parquet data within %s, and that can be read only from a file of its own; unpack it first", outer))
		case k.name == Parquet && ranges == nil:
			return nil, outer, unsupportedError("it holds Parquet data, which is read from its end and so cannot come from standard input; " +
				"run stageload withdraw -, save it as a file, and name that")
		case k.name == Parquet:
			return buffered, Parquet, nil
		case k.name == zipName && (layer > 0 || ranges == nil):
			return nil, outer, unsupportedError("it holds zip data, which can be read only from a file of its own; unpack it first")
		case k.name == zipName:
			r, err = openZip(buffered, ranges)
		case k.open == nil || layer == maxLayers:
			return nil, outer, unsupportedError(fmt.Sprintf("it holds %s data, which stageload does not read; unpack it to text first", k.name))
		default:
			r, err = k.open(buffered)
		}
		outer = cmp.Or(outer, k.name)
		if err != nil {
			return nil, outer, err
		}
	}
}

// unsupportedError says why a file that may well be sound cannot be read, and what to do.
type unsupportedError string

func (e unsupportedError) Error() string { return string(e) }

// Unsupported reports whether an error of Open, or of its text, is for a file that may well be sound
// and cannot be read here. The reason then says what to do.
func Unsupported(err error) (reason string, ok bool) {
	if unread, ok := errors.AsType[unsupportedError](err); ok {
		return unread.Error(), true
	}
	if errors.Is(err, zstd.ErrWindowSizeExceeded) {
		return "it was compressed with a window of over 512 MiB; pipe it through zstd -dc --long=31 into -", true
	}
	return "", false
}

func kindOf(start []byte) *kind {
	for i := range kinds {
		if kinds[i].is(start) {
			return &kinds[i]
		}
	}
	return nil
}
