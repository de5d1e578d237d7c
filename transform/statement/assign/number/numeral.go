package number

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"

	"stageload/transform/ascii"
)

func cutSign(text []byte) (rest []byte, isNegative bool) {
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		return text[1:], text[0] == '-'
	}
	return text, false
}

func cutDigits(text []byte) (digits, rest []byte) { return ascii.Cut(text, ascii.IsDigit) }

// spelling is a number as a text may have it.
type spelling struct {
	isNegative                bool
	whole, fraction, exponent []byte
}

// read reports whether all of a text is one number.
func (s *spelling) read(text []byte) bool {
	text, s.isNegative = cutSign(text)
	s.whole, text = cutDigits(text)
	if len(text) > 0 && text[0] == '.' {
		s.fraction, text = cutDigits(text[1:])
	}
	if len(text) > 1 && text[0]|0x20 == 'e' {
		s.exponent = text[1:]
		unsigned, _ := cutSign(s.exponent)
		digits, rest := cutDigits(unsigned)
		if text = rest; len(digits) == 0 || len(digits) > 4 {
			return false
		}
	}
	return len(text) == 0 && len(s.whole)+len(s.fraction) > 0
}

// digit returns the digit at a position, counted from the first that is written.
func (s *spelling) digit(at int) byte {
	switch {
	case at < 0 || at >= len(s.whole)+len(s.fraction):
		return '0'
	case at < len(s.whole):
		return s.whole[at]
	default:
		return s.fraction[at-len(s.whole)]
	}
}

func trimSpace(text []byte) []byte { return bytes.Trim(text, " \t\n\v\f\r") }

// AppendPlain appends the plain numeral of a text, and reports whether the text is a number.
func AppendPlain(dst, text []byte) ([]byte, bool) {
	var s spelling
	if !s.read(trimSpace(text)) {
		return dst, false
	}
	point := len(s.whole)
	if s.exponent != nil {
		exponent, _ := strconv.Atoi(string(s.exponent)) // read has checked it
		point += exponent
	}
	if s.isNegative && (!IsZero(s.whole) || !IsZero(s.fraction)) {
		dst = append(dst, '-')
	}
	at := min(0, point-1)
	for at < point-1 && s.digit(at) == '0' {
		at++
	}
	for ; at < max(point, len(s.whole)+len(s.fraction)); at++ {
		if at == point {
			dst = append(dst, '.')
		}
		dst = append(dst, s.digit(at))
	}
	return dst, true
}

// Split returns the digits of a plain numeral before and after its point.
func Split(numeral []byte) (whole, fraction []byte) {
	numeral, _ = cutSign(numeral)
	whole, fraction, _ = bytes.Cut(numeral, []byte("."))
	return whole, fraction
}

// ScaleOf returns how many digits a plain numeral has after its point.
func ScaleOf(numeral []byte) int {
	_, fraction := Split(numeral)
	return len(fraction)
}

// FitsDecimal reports whether MySQL computes with all the digits of a plain numeral.
func FitsDecimal(numeral []byte) bool {
	whole, fraction := Split(numeral)
	return len(fraction) <= maxScale && len(whole)+len(fraction) <= maxDigits
}

// IsZero reports whether a numeral has no digit but 0.
func IsZero(numeral []byte) bool {
	return !slices.ContainsFunc(numeral, func(c byte) bool { return c >= '1' && c <= '9' })
}

// IsNegative reports whether a plain numeral is below zero.
func IsNegative(numeral []byte) bool { return numeral[0] == '-' }

// AppendNegated appends a plain numeral with the other sign.
func AppendNegated(dst, numeral []byte) []byte {
	digits, isNegative := cutSign(numeral)
	if !isNegative && !IsZero(digits) {
		dst = append(dst, '-')
	}
	return append(dst, digits...)
}

// AppendRounded appends a plain numeral with so many digits after the point. A half rounds away from zero.
func AppendRounded(dst, numeral []byte, scale int) []byte {
	whole, fraction := Split(numeral)
	start := len(dst)
	dst = append(dst, whole...)
	if scale > 0 {
		dst = append(append(dst, '.'), fraction[:min(scale, len(fraction))]...)
	}
	for range scale - len(fraction) {
		dst = append(dst, '0')
	}
	if len(fraction) > scale && fraction[scale] >= '5' && increment(dst[start:]) {
		dst = slices.Insert(dst, start, '1')
	}
	if IsNegative(numeral) && !IsZero(dst[start:]) {
		dst = slices.Insert(dst, start, '-')
	}
	return dst
}

// increment adds one to the last digit, and reports whether the first one carries.
func increment(digits []byte) bool {
	for i := len(digits) - 1; i >= 0; i-- {
		switch digits[i] {
		case '.':
		case '9':
			digits[i] = '0'
		default:
			digits[i]++
			return false
		}
	}
	return true
}

// CompareDecimals returns the sign of the difference of two plain numerals, which may be of any length.
func CompareDecimals(left, right []byte) int {
	if signs := cmp.Compare(signOf(left), signOf(right)); signs != 0 {
		return signs
	}
	leftWhole, leftFraction := Split(left)
	rightWhole, rightFraction := Split(right)
	leftWhole, rightWhole = bytes.TrimLeft(leftWhole, "0"), bytes.TrimLeft(rightWhole, "0")
	return signOf(left) * cmp.Or(cmp.Compare(len(leftWhole), len(rightWhole)), bytes.Compare(leftWhole, rightWhole),
		bytes.Compare(bytes.TrimRight(leftFraction, "0"), bytes.TrimRight(rightFraction, "0")))
}

func signOf(numeral []byte) int {
	switch digits, isNegative := cutSign(numeral); {
	case IsZero(digits):
		return 0
	case isNegative:
		return -1
	default:
		return 1
	}
}
