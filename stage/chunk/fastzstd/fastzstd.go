// Package fastzstd writes Zstandard frames (RFC 8878) for the least CPU, and leaves reading them to
// any decoder.
//
// The libraries' fastest levels look for a match at nearly every byte, and build entropy tables for each
// block. This encoder looks only for long matches, stores literals as they are, and uses the format's
// predefined tables.
package fastzstd

import (
	"encoding/binary"
	"slices"
)

const (
	magic = 0xFD2FB528
	// frameText is the most text in a frame, so that every position and length has 16 bits.
	frameText = 1<<16 - 1

	// The frame header says that a size of four bytes follows, and that there is no checksum.
	singleSegment, fourByteSize = 1 << 5, 2 << 6
	// A block header has three bytes: these flags, and above them the size.
	lastBlock, rawBlock, compressedBlock = 1, 0 << 1, 2 << 1
	blockHeaderSize                      = 3
	// rawLiterals is the low bits of a header of three bytes, which has the size above them.
	rawLiterals        = 3 << 2
	literalsHeaderSize = 3
)

// Encoder compresses text. Its zero value is ready, and each goroutine needs its own.
type Encoder struct{ matcher matcher }

// Append appends text to dst, as frames of one block each. The same text gives the same bytes.
func (e *Encoder) Append(dst, text []byte) []byte {
	for piece := range slices.Chunk(text, frameText) {
		dst = binary.LittleEndian.AppendUint32(dst, magic)
		dst = append(dst, singleSegment|fourByteSize)
		dst = binary.LittleEndian.AppendUint32(dst, uint32(len(piece)))
		dst = e.appendBlock(dst, piece)
	}
	return dst
}

func (e *Encoder) appendBlock(dst, text []byte) []byte {
	header := len(dst)
	body := header + blockHeaderSize
	literals := body + literalsHeaderSize
	dst = append(dst, make([]byte, literals-header)...)
	dst, sequences := e.matcher.split(dst, text)
	putUint24(dst[body:], rawLiterals|(len(dst)-literals)<<4)
	dst = appendSequences(dst, sequences)

	kind := compressedBlock
	if len(dst)-body >= len(text) { // No block may be larger than the text of its frame.
		kind, dst = rawBlock, append(dst[:body], text...)
	}
	putUint24(dst[header:], lastBlock|kind|(len(dst)-body)<<3)
	return dst
}

func putUint24(dst []byte, n int) { dst[0], dst[1], dst[2] = byte(n), byte(n>>8), byte(n>>16) }
