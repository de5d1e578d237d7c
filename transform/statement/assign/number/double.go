package number

import (
	"bytes"
	"math"
	"strconv"
)

// ParseDouble reads a text as MySQL does when it needs a DOUBLE, and reports whether that gives no warning.
// The empty text is 0.
func ParseDouble(text []byte) (float64, bool) {
	var s spelling
	if text = trimSpace(text); !s.read(text) {
		return 0, len(text) == 0
	}
	x, err := strconv.ParseFloat(string(text), 64)
	return x, err == nil
}

// Doubles applies an operator other than WholeDivide.
func (op Operator) Doubles(a, b float64) (result float64, err error) {
	switch {
	case op == Add:
		result = a + b
	case op == Subtract:
		result = a - b
	case op == Multiply:
		result = a * b
	case b == 0:
		return 0, ErrDivisionByZero
	case op == Divide:
		result = a / b
	default:
		result = math.Mod(a, b)
	}
	return result, overflowIf(math.IsInf(result, 0))
}

// AppendShortest appends the plain numeral that MySQL makes of a DOUBLE when it needs a DECIMAL.
func AppendShortest(dst []byte, x float64) []byte {
	if x == 0 {
		return append(dst, '0')
	}
	return strconv.AppendFloat(dst, x, 'f', -1, 64)
}

// The room in which MySQL prints a DOUBLE that it has computed, and one that a column holds.
const (
	TextWidth   = 22
	ColumnWidth = 24
)

// fixedDigits is how far the point may be from the digits before MySQL prints an exponent.
const fixedDigits = 15

// AppendDouble appends a DOUBLE as MySQL prints it in so many characters, which may cost it digits.
// It reports false if hardly any would be left, and in a few cases that MySQL rounds in ways of its own.
func AppendDouble(dst []byte, x float64, width int) ([]byte, bool) {
	if math.Signbit(x) {
		dst, width, x = append(dst, '-'), width-1, -x
	}
	var scratch [32]byte
	mantissa, exponent := scientific(scratch[:0], x, -1)
	precision := -1
	if width > 1 && len(mantissa)-1 > width { // MySQL chooses a notation by the digits that are left after this
		mantissa, exponent = scientific(scratch[:0], x, width-1)
		mantissa = withoutEndingZeros(mantissa)
		precision = max(0, max(0, len(mantissa)-2)-exponent)
	}
	digits, point := max(1, len(mantissa)-1), exponent+1
	room := width - 1 - max(point, 1) // for a fraction
	fits := digits > point && digits-point <= room || digits <= point && point <= width
	switch {
	case fits && point > -fixedDigits && (point <= fixedDigits || digits > point):
		return strconv.AppendFloat(dst, x, 'f', precision, 64), true
	case fits || point < -2 || point > width:
		out := appendScientific(dst, mantissa, exponent)
		if excess := len(out) - len(dst) - width; excess > 0 {
			return appendShortened(dst, x, digits-excess, exponent)
		}
		return out, true
	case room < 1 || room <= -point:
		return dst, false
	default:
		return withoutEndingZeros(strconv.AppendFloat(dst, x, 'f', room, 64)), true
	}
}

// appendShortened appends x with an exponent, in so many digits.
func appendShortened(dst []byte, x float64, digits, exponent int) ([]byte, bool) {
	if digits < 2 {
		return dst, false
	}
	var scratch [32]byte
	mantissa, rounded := scientific(scratch[:0], x, digits-1)
	short := withoutEndingZeros(mantissa)
	// MySQL may keep the zeros of a small whole number that was halfway between two results.
	mayKeepZeros := len(short) < len(mantissa) && x < 1e15 && x == math.Trunc(x)
	return appendScientific(dst, short, exponent), rounded == exponent && !mayKeepZeros
}

func scientific(scratch []byte, x float64, precision int) (mantissa []byte, exponent int) {
	mantissa, power, _ := bytes.Cut(strconv.AppendFloat(scratch, x, 'e', precision, 64), []byte("e"))
	exponent, _ = strconv.Atoi(string(power))
	return mantissa, exponent
}

func appendScientific(dst, mantissa []byte, exponent int) []byte {
	return strconv.AppendInt(append(append(dst, mantissa...), 'e'), int64(exponent), 10)
}

// withoutEndingZeros is for a number that has a point.
func withoutEndingZeros(text []byte) []byte {
	return bytes.TrimSuffix(bytes.TrimRight(text, "0"), []byte("."))
}
