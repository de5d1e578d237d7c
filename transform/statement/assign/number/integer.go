// Package number reads, computes and prints numbers as MySQL does.
//
// A DECIMAL is held as a plain numeral: an optional minus, digits without needless zeros in front, and perhaps a point
// and more digits. Zero has no minus.
package number

import (
	"cmp"
	"errors"
	"math"
	"math/bits"
	"strconv"
)

// The ways in which arithmetic fails.
var (
	ErrDivisionByZero = errors.New("it divides by zero; write the divisor as NULLIF(divisor, 0) to get NULL")
	ErrOverflow       = errors.New("a result is out of range for the type in which MySQL computes it; correct the line, or compute the value in the file")
)

// Integer is a BIGINT, signed or not.
type Integer struct {
	Magnitude uint64
	// IsNegative is false for zero.
	IsNegative bool
}

func signed(magnitude uint64, isNegative bool) Integer {
	return Integer{magnitude, isNegative && magnitude != 0}
}

// ParseInteger reads a plain numeral that has no point.
func ParseInteger(numeral []byte) (Integer, bool) {
	digits, isNegative := cutSign(numeral)
	magnitude, err := strconv.ParseUint(string(digits), 10, 64)
	return signed(magnitude, isNegative), err == nil
}

// Fits reports whether a is in the range of BIGINT, or of BIGINT UNSIGNED.
func (a Integer) Fits(isUnsigned bool) bool {
	if a.IsNegative {
		return !isUnsigned && a.Magnitude <= 1<<63
	}
	return isUnsigned || a.Magnitude <= math.MaxInt64
}

// Append appends a's numeral.
func (a Integer) Append(dst []byte) []byte {
	if a.IsNegative {
		dst = append(dst, '-')
	}
	return strconv.AppendUint(dst, a.Magnitude, 10)
}

// Double returns the nearest DOUBLE.
func (a Integer) Double() float64 {
	if a.IsNegative {
		return -float64(a.Magnitude)
	}
	return float64(a.Magnitude)
}

// Negated returns -a.
func (a Integer) Negated() Integer { return signed(a.Magnitude, !a.IsNegative) }

// Compare returns the sign of a-b.
func (a Integer) Compare(b Integer) int {
	switch {
	case a.IsNegative && b.IsNegative:
		return cmp.Compare(b.Magnitude, a.Magnitude)
	case a.IsNegative:
		return -1
	case b.IsNegative:
		return 1
	default:
		return cmp.Compare(a.Magnitude, b.Magnitude)
	}
}

func addIntegers(a, b Integer) (Integer, error) {
	if a.IsNegative == b.IsNegative {
		sum, carry := bits.Add64(a.Magnitude, b.Magnitude, 0)
		return signed(sum, a.IsNegative), overflowIf(carry != 0)
	}
	if a.Magnitude < b.Magnitude {
		a, b = b, a
	}
	return signed(a.Magnitude-b.Magnitude, a.IsNegative), nil
}

// Integers applies an operator other than Divide.
func (op Operator) Integers(a, b Integer) (Integer, error) {
	switch {
	case op == Add:
		return addIntegers(a, b)
	case op == Subtract:
		return addIntegers(a, b.Negated())
	case op == Multiply:
		high, low := bits.Mul64(a.Magnitude, b.Magnitude)
		return signed(low, a.IsNegative != b.IsNegative), overflowIf(high != 0)
	case b.Magnitude == 0:
		return Integer{}, ErrDivisionByZero
	case op == Remainder:
		return signed(a.Magnitude%b.Magnitude, a.IsNegative), nil
	default:
		return signed(a.Magnitude/b.Magnitude, a.IsNegative != b.IsNegative), nil
	}
}

func overflowIf(overflows bool) error {
	if overflows {
		return ErrOverflow
	}
	return nil
}
