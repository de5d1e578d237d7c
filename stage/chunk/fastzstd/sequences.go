package fastzstd

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

const (
	predefinedTables = 0
	// repeatCodes are the offset values that stand for recent offsets. Real ones come above them.
	repeatCodes = 3
	// sequenceBytes is more than a sequence can take.
	sequenceBytes = 10
)

// appendSequences appends a block's sequences section. There are fewer than 0x7F00, from which on
// their count would take three bytes.
func appendSequences(dst []byte, sequences []sequence) []byte {
	count := len(sequences)
	if count >= 0x80 {
		dst = append(dst, 0x80|byte(count>>8))
	}
	dst = append(dst, byte(count))
	if count == 0 {
		return dst
	}
	dst = append(dst, predefinedTables)
	dst = slices.Grow(dst, count*sequenceBytes+2*wordSize)
	out, w := dst[:cap(dst)], bitWriter{at: len(dst)}

	// A decoder reads the bits from their end, so all is written in reverse.
	var literalsMove, matchMove, offsetMove move
	for i, s := range slices.Backward(sequences) {
		literals, match, offset := literalsCodes[s.literals], matchCodes[s.match], uint32(s.offset)+repeatCodes
		offsetBits := uint8(bits.Len32(offset) - 1)
		literalsMove = literalsTable.move(literals.symbol, literalsMove.state)
		matchMove = matchTable.move(match.symbol, matchMove.state)
		offsetMove = offsetTable.move(offsetBits, offsetMove.state)
		if i < count-1 {
			w = w.add(uint32(offsetMove.value), offsetMove.bits)
			w = w.add(uint32(matchMove.value), matchMove.bits)
			w = w.add(uint32(literalsMove.value), literalsMove.bits)
		}
		w = w.add(uint32(s.literals-literals.base), literals.bits)
		w = w.add(uint32(s.match-match.base), match.bits).flush(out)
		w = w.add(offset-1<<(offsetBits&31), offsetBits).flush(out)
	}
	w = w.add(uint32(matchMove.state), matchTable.stateBits)
	w = w.add(uint32(offsetMove.state), offsetTable.stateBits)
	w = w.add(uint32(literalsMove.state), literalsTable.stateBits)
	w = w.add(1, 8).flush(out) // The highest bit that is set in the last byte marks the end.
	return out[:w.at]
}

// bitWriter packs values from the lowest bit up. It is passed by value to stay in registers.
type bitWriter struct {
	pending uint64
	bits    uint8 // how many are pending, which must stay below 64
	at      int   // where they go
}

func (w bitWriter) add(value uint32, bits uint8) bitWriter {
	return bitWriter{pending: w.pending | uint64(value)<<(w.bits&63), bits: w.bits + bits, at: w.at}
}

// flush writes the whole bytes that are pending. It needs room for a word.
func (w bitWriter) flush(out []byte) bitWriter {
	binary.LittleEndian.PutUint64(out[w.at:], w.pending)
	return bitWriter{pending: w.pending >> (w.bits & 56), bits: w.bits & 7, at: w.at + int(w.bits/8)}
}
