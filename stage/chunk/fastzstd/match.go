package fastzstd

import (
	"encoding/binary"
	"math/bits"
)

const (
	// wordSize is the bytes that are compared at once.
	wordSize = 8
	// keySize is the bytes by which a match is found. A shorter one costs more CPU than storing it does.
	keySize = 2 * wordSize
	// step is how far apart the keys are. Text that repeats often is met at every alignment.
	step      = 3
	tableBits = 13
	hashPrime = 0x9E3779B185EBCA87
)

// sequence tells a decoder to copy so many literals, and then a match from offset bytes back.
type sequence struct{ literals, match, offset uint16 }

// matcher finds the repeats in a text.
type matcher struct {
	seen      [1 << tableBits]uint16 // by the hash of a key, where it was last met
	sequences []sequence
}

// split appends to literals the bytes of text that are in no match, and returns the sequences that
// restore the rest. They are valid until the next call.
func (m *matcher) split(literals, text []byte) ([]byte, []sequence) {
	clear(m.seen[:])
	sequences, done := m.sequences[:0], 0
	for at, from, found := m.find(text, 1); found; at, from, found = m.find(text, done) {
		end := at + wordSize + commonPrefix(text[from+wordSize:], text[at+wordSize:])
		start := max(at-commonSuffix(text[:from], text[:at]), done)
		literals = append(literals, text[done:start]...)
		sequences = append(sequences, sequence{literals: uint16(start - done), match: uint16(end - start), offset: uint16(at - from)})
		done = end
	}
	m.sequences = sequences
	return append(literals, text[done:]...), sequences
}

// find returns a position at or after start, and an earlier one that has the same word. Start must
// be past all positions seen, and past 0, which an empty slot holds.
func (m *matcher) find(text []byte, start int) (at, from int, found bool) {
	for at = start; at+keySize <= len(text); at += step {
		key := text[at : at+keySize]
		first, second := wordAt(key, 0), wordAt(key, wordSize)
		slot := &m.seen[(first+bits.RotateLeft64(second, 3))*hashPrime>>(64-tableBits)]
		from, *slot = int(*slot), uint16(at)
		if wordAt(text, from) == first {
			return at, from, true
		}
	}
	return 0, 0, false
}

// commonPrefix counts the bytes that two texts start with alike, in the whole words of the shorter.
func commonPrefix(longer, shorter []byte) (n int) {
	for ; n+wordSize <= len(shorter); n += wordSize {
		if differ := wordAt(longer, n) ^ wordAt(shorter, n); differ != 0 {
			return n + bits.TrailingZeros64(differ)/8
		}
	}
	return n
}

// commonSuffix counts the bytes that two texts end in alike, in the last word of the shorter.
func commonSuffix(shorter, longer []byte) int {
	if len(shorter) < wordSize {
		return 0
	}
	return bits.LeadingZeros64(wordAt(shorter, len(shorter)-wordSize)^wordAt(longer, len(longer)-wordSize)) / 8
}

func wordAt(text []byte, at int) uint64 { return binary.LittleEndian.Uint64(text[at : at+wordSize]) }
