package fastzstd

import "math/bits"

// The codes for lengths, and the predefined distributions, of RFC 8878, sections 3.1.1.3.2.1.1 and 3.1.1.3.2.2.
var (
	literalsCodes = newLengthCodes(0, 16, 1, 1, 1, 1, 2, 2, 3, 3, 4, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)
	matchCodes    = newLengthCodes(3, 32, 1, 1, 1, 1, 2, 2, 3, 3, 4, 4, 5, 7, 8, 9, 10, 11, 12, 13, 14, 15)

	literalsTable = newStateTable(6,
		4, 3, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 1, 1, 1, 2, 2, 2, 2, 2, 2, 2, 2, 2, 3, 2, 1, 1, 1, 1, 1, rare, rare, rare, rare)
	matchTable = newStateTable(6,
		1, 4, 3, 2, 2, 2, 2, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1,
		1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, rare, rare, rare, rare, rare, rare, rare)
	offsetTable = newStateTable(5,
		1, 1, 1, 1, 1, 1, 2, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, rare, rare, rare, rare, rare)
)

// lengthCode is the symbol for a range of lengths. So many bits tell how far a length is above the base.
type lengthCode struct {
	base         uint16
	symbol, bits uint8
}

// lengthCodes has the code of each length.
type lengthCodes [frameText + 1]lengthCode

// newLengthCodes gives a symbol to each of so many exact lengths from the shortest on, and then to ranges
// of so many bits.
func newLengthCodes(shortest, exact int, rangeBits ...uint8) *lengthCodes {
	codes, base := new(lengthCodes), shortest
	for symbol, bits := range append(make([]uint8, exact), rangeBits...) {
		for length := base; length < min(base+1<<bits, len(codes)); length++ {
			codes[length] = lengthCode{base: uint16(base), symbol: uint8(symbol), bits: bits}
		}
		base += 1 << bits
	}
	return codes
}

const (
	// rare is the weight of a symbol whose probability is "less than 1". It has one state, at the table's end.
	rare      = -1
	maxStates = 64
)

// move is a step of a decoder: in a state, it reads a value of so many bits, which gives the next state.
type move struct{ state, value, bits, _ uint8 }

// stateTable is a finite state entropy table (RFC 8878, section 4.1.1), turned round for encoding.
type stateTable struct {
	stateBits uint8
	moves     [maxStates][maxStates]move // by symbol and next state
}

func newStateTable(stateBits uint8, weights ...int) *stateTable {
	t := &stateTable{stateBits: stateBits}
	met := make([]int, len(weights))
	for state, symbol := range spread(1<<stateBits, weights) {
		rank := max(weights[symbol], 1) + met[symbol]
		met[symbol]++
		width := int(stateBits) + 1 - bits.Len(uint(rank))
		first := rank<<width - 1<<stateBits
		for value := range 1 << width {
			t.moves[symbol][first+value] = move{state: uint8(state), value: uint8(value), bits: uint8(width)}
		}
	}
	return t
}

// spread returns the symbol of each state.
func spread(states int, weights []int) []int {
	symbols, common := make([]int, states), states
	for symbol, weight := range weights {
		if weight == rare {
			common--
			symbols[common] = symbol
		}
	}
	state, stride := 0, states/2+states/8+3
	for symbol, weight := range weights {
		for range weight {
			symbols[state] = symbol
			state = (state + stride) % states
			for state >= common {
				state = (state + stride) % states
			}
		}
	}
	return symbols
}

// move returns the one that gives a symbol and leads to the next state.
func (t *stateTable) move(symbol, next uint8) move { return t.moves[symbol%maxStates][next%maxStates] }
