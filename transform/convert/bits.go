package convert

import (
	"bytes"
	"cmp"
	"fmt"
	"math/bits"
	"slices"
	"strconv"

	"stageload/shards"
	"stageload/stage/specs"
)

// bitFitter is for BIT(n), whose values are staged as decimal numbers.
//
// Programs write one as a decimal number, in binary digits, or as its bytes, and some texts are
// all three. Such a text is a reject unless the column says which is meant.
type bitFitter struct {
	t        shards.Type
	spelling specs.BitSpelling // or "" if it is not known
	mayBeRaw bool
}

func newBitFitter(t shards.Type, source specs.Source, field shards.Type, options Options) *bitFitter {
	return &bitFitter{t: t, spelling: cmp.Or(source.Bits, bitsOf(field)), mayBeRaw: options.RawBits}
}

func (f *bitFitter) fit(dst, value []byte) ([]byte, bool, error) {
	isRaw := f.spelling == specs.BitsBytes || f.spelling == "" && f.mayBeRaw && f.isAsStored(value)
	if len(value) == 0 || !isRaw && trim(value) == nil {
		return nil, false, nil
	}
	n, err := f.read(value, isRaw)
	if err != nil {
		return nil, false, err
	}
	return strconv.AppendUint(dst, n, 10), false, nil
}

func (f *bitFitter) read(value []byte, isRaw bool) (uint64, error) {
	literal, isLiteral := f.readLiteral(trim(value))
	switch {
	case isLiteral && !isRaw:
		return literal, nil
	case isLiteral && f.spelling == "":
		return 0, reject(value, "which may be text or raw bytes; set `bits: decimal` for text, or `bits: bytes`")
	}
	// SELECT INTO OUTFILE does not escape the bytes of a BIT, so a backslash among them is lost when the file is read.
	if f.spelling == specs.BitsBytes && f.mayBeRaw && len(value) < (f.t.Size+7)/8 {
		return 0, reject(value, "which has too few bytes for "+f.t.String()+"; export the column as a number, by adding 0 to it, and set `bits: decimal`")
	}
	if f.spelling != "" {
		n, ok := f.readAs(f.spelling, value)
		if !ok {
			return 0, reject(value, fmt.Sprintf("not a value of %s with `bits: %s`", f.t, f.spelling))
		}
		return n, nil
	}
	decimal, isDecimal := f.readAs(specs.BitsDecimal, value)
	binary, isBinary := f.readAs(specs.BitsBinary, value)
	raw, _ := f.readAs(specs.BitsBytes, value)
	switch {
	case isRaw && !isDecimal && !isBinary:
		return raw, nil
	case isRaw:
	case isBinary && (len(trim(value)) == f.t.Size || isDecimal && binary == decimal):
		return binary, nil
	case isDecimal && !isBinary:
		return decimal, nil
	}
	return 0, f.explain(value, isRaw)
}

// isAsStored reports whether a value has the length and the range of the column's bytes.
func (f *bitFitter) isAsStored(value []byte) bool {
	_, fits := f.readAs(specs.BitsBytes, value)
	return fits && len(value) == (f.t.Size+7)/8
}

// explain names each way in which a value could be read. The numbers stay out, as they would give a masked value away.
func (f *bitFitter) explain(value []byte, isRaw bool) error {
	var choices []byte
	for _, spelling := range specs.BitSpellings {
		if _, ok := f.readAs(spelling, value); ok && (isRaw || spelling != specs.BitsBytes) {
			choices = fmt.Appendf(choices, ", or `bits: %s` if it is %s", spelling, bitMeanings[spelling])
		}
	}
	switch {
	case choices != nil:
		return reject(value, "which could be read in several ways; set"+string(bytes.TrimPrefix(choices, []byte(", or"))))
	case allDigits(trim(value)):
		return outOfRange(value, f.t)
	default:
		return reject(value, "not a value of "+f.t.String()+"; write it like 5, b'101' or 0x05, or set `bits: bytes` if it is the raw bytes")
	}
}

var bitMeanings = map[specs.BitSpelling]string{
	specs.BitsDecimal: "a decimal number", specs.BitsBinary: "binary digits", specs.BitsBytes: "the raw bytes that mysqldump --tab writes",
}

// bitLiterals are the spellings that name their own base.
var bitLiterals = [...]struct {
	prefix, suffix string
	base           uint64
}{{"b'", "'", 2}, {"0b", "", 2}, {"x'", "'", 16}, {"0x", "", 16}}

// readLiteral reads b'101', 0x05 and their like, and a boolean for BIT(1).
func (f *bitFitter) readLiteral(text []byte) (n uint64, ok bool) {
	if digit, isTruth := truth(text); isTruth && f.t.Size == 1 {
		return uint64(digit - '0'), true
	}
	for _, l := range bitLiterals {
		if len(text) > len(l.prefix) && bytes.EqualFold(text[:len(l.prefix)], []byte(l.prefix)) {
			digits, isClosed := bytes.CutSuffix(text[len(l.prefix):], []byte(l.suffix))
			n, ok = f.readDigits(digits, l.base)
			return n, ok && isClosed
		}
	}
	return 0, false
}

func (f *bitFitter) readAs(spelling specs.BitSpelling, value []byte) (n uint64, ok bool) {
	switch spelling {
	case specs.BitsBytes:
		return f.readDigits(value, 256)
	case specs.BitsBinary:
		return f.readDigits(trim(value), 2)
	default:
		return f.readDigits(trim(value), 10)
	}
}

// readDigits reads a number that the column can hold. In base 256, each byte is a digit.
func (f *bitFitter) readDigits(digits []byte, base uint64) (n uint64, ok bool) {
	for _, c := range digits {
		digit := uint64(c)
		if base < 256 {
			digit = digitValue(c)
		}
		high, low := bits.Mul64(n, base)
		sum, carry := bits.Add64(low, digit, 0)
		if digit >= base || high+carry > 0 {
			return 0, false
		}
		n = sum
	}
	return n, len(digits) > 0 && bits.Len64(n) <= f.t.Size
}

// digitValue returns the value of a hexadecimal digit, or 16.
func digitValue(c byte) uint64 {
	switch {
	case c >= '0' && c <= '9':
		return uint64(c - '0')
	case lower(c) >= 'a' && lower(c) <= 'f':
		return uint64(lower(c)-'a') + 10
	default:
		return 16
	}
}

// SuggestBits returns the spelling that sampled values prove for a BIT column, or "". It is the only
// one in which they can all be read.
func SuggestBits(t shards.Type, values [][]byte, options Options) specs.BitSpelling {
	f := &bitFitter{t: t, mayBeRaw: options.RawBits}
	suited := slices.DeleteFunc(slices.Clone(specs.BitSpellings), func(spelling specs.BitSpelling) bool {
		isBytes := spelling == specs.BitsBytes
		return isBytes && (!f.mayBeRaw || !slices.ContainsFunc(values, f.isAsStored)) || slices.ContainsFunc(values, func(value []byte) bool {
			_, ok := f.readAs(spelling, value)
			_, isLiteral := f.readLiteral(value)
			isPadded := spelling == specs.BitsDecimal && len(value) > 1 && value[0] == '0' && len(bytes.Trim(value, "01")) == 0
			return len(value) > 0 && (!ok || isLiteral || isPadded)
		})
	})
	isShort := func(value []byte) bool { return len(value) > 0 && len(value) != t.Size }
	if len(suited) != 1 || suited[0] == specs.BitsBinary && !slices.ContainsFunc(values, isShort) { // those speak for themselves
		return ""
	}
	return suited[0]
}
