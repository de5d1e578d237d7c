package number

import (
	"errors"

	"github.com/shopspring/decimal"
)

var errTooFine = errors.New("a result has more digits than DECIMAL keeps; multiply an operand by 1e0 to compute in DOUBLE")

// wordDigits is how many digits MySQL keeps in each word of a DECIMAL. A quotient fills its last word.
const wordDigits = 9

func wholeWords(digits int) int { return (digits + wordDigits - 1) / wordDigits * wordDigits }

// AppendDecimals applies an operator to two plain numerals. The result has the digits that MySQL holds, which may be
// more than it prints.
func (op Operator) AppendDecimals(dst, left, right []byte) ([]byte, error) {
	a, b := decimalOf(left), decimalOf(right)
	if b.IsZero() && op >= Divide {
		return dst, ErrDivisionByZero
	}
	scaleA, scaleB := ScaleOf(left), ScaleOf(right)
	result, scale := decimal.Zero, max(scaleA, scaleB)
	switch op {
	case Add:
		result = a.Add(b)
	case Subtract:
		result = a.Sub(b)
	case Multiply:
		result, scale = a.Mul(b), scaleA+scaleB
	case Divide:
		scale = max(wholeWords(scaleA)+wholeWords(scaleB), wholeWords(scaleA+scaleB+divisionIncrement))
		result, _ = a.QuoRem(b, int32(scale))
	case WholeDivide:
		result, _ = a.QuoRem(b, 0)
		scale = 0
	case Remainder:
		_, result = a.QuoRem(b, 0)
	}
	if result.IsZero() && (op != Add || !a.IsZero()) { // only a sum of zeros keeps their digits
		scale = 0
	}
	numeral := []byte(result.StringFixed(int32(scale)))
	if !FitsDecimal(numeral) {
		return dst, errTooFine
	}
	return append(dst, numeral...), nil
}

func decimalOf(numeral []byte) decimal.Decimal {
	d, _ := decimal.NewFromString(string(numeral)) // it reads every plain numeral
	return d
}
