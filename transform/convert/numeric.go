package convert

import (
	"bytes"
	"errors"
	"math"
	"strconv"

	"stageload/shards"
	"stageload/stage/specs"
)

// integerFitter is for TINYINT to BIGINT.
type integerFitter struct {
	t           shards.Type
	source      specs.Source
	notation    notation
	least, most []byte // in digits, without a sign
	n           number
}

func newIntegerFitter(t shards.Type, source specs.Source) *integerFitter {
	least, most := uint64(0), uint64(math.MaxUint64)>>(64-8*t.Size)
	if !t.Unsigned {
		least, most = most/2+1, most/2
	}
	return &integerFitter{t: t, source: source, notation: notationOf(source), least: strconv.AppendUint(nil, least, 10), most: strconv.AppendUint(nil, most, 10)}
}

func (f *integerFitter) fit(dst, value []byte) ([]byte, bool, error) {
	if (value[0] != '0' || len(value) == 1) && allDigits(value) && atMost(value, f.most) {
		return value, false, nil
	}
	if f.t.Size == 1 {
		if digit, ok := truth(value); ok {
			return append(dst, digit), false, nil
		}
	}
	if err := f.n.parse(value, &f.notation); errors.Is(err, errNotNumber) {
		return nil, false, reject(value, "not a whole number"+nullsHint)
	} else if err != nil {
		return nil, false, reject(value, err.Error())
	}
	altered, ok := f.n.limit(0, &f.source)
	if !ok {
		return nil, false, reject(value, "not a whole number; use DECIMAL, or set `round`")
	}
	if f.n.point > len(f.most) {
		return nil, false, outOfRange(value, f.t)
	}
	out := f.n.appendFixed(dst, 0)
	if f.n.negative && !atMost(out[1:], f.least) || !f.n.negative && !atMost(out, f.most) {
		return nil, false, outOfRange(value, f.t)
	}
	return out, altered, nil
}

func atMost(digits, limit []byte) bool {
	return len(digits) < len(limit) || len(digits) == len(limit) && bytes.Compare(digits, limit) <= 0
}

// truthWords has the spellings of a boolean, each word for false before its opposite.
var truthWords = [...]string{"f", "t", "false", "true", "no", "yes", "n", "y", "off", "on"}

// truth returns the digit for a boolean in any letter case.
func truth(value []byte) (digit byte, ok bool) {
	for i, word := range truthWords {
		if s := (scanner{value}); len(value) == len(word) && s.takeFold(word) {
			return '0' + byte(i%2), true
		}
	}
	return 0, false
}

// IsBooleanWord reports whether a value is one of the words, like N or off, that may also be a code. True and false are not.
func IsBooleanWord(value []byte) bool {
	_, ok := truth(value)
	return ok && len(value) < len("true")
}

type decimalFitter struct {
	t        shards.Type
	source   specs.Source
	notation notation
	n        number
}

func (f *decimalFitter) fit(dst, value []byte) ([]byte, bool, error) {
	if err := f.n.parse(value, &f.notation); err != nil {
		return nil, false, reject(value, err.Error())
	}
	altered, ok := f.n.limit(f.t.Scale, &f.source)
	if !ok {
		return nil, false, wouldRound(value, f.t)
	}
	if f.n.point > f.t.Size-f.t.Scale || f.n.negative && f.t.Unsigned {
		return nil, false, outOfRange(value, f.t)
	}
	return f.n.appendFixed(dst, f.t.Scale), altered, nil
}

// floatDigits is how many digits of a FLOAT the servers print.
const floatDigits = 6

// floatFitter is for FLOAT and DOUBLE.
type floatFitter struct {
	t          shards.Type
	source     specs.Source
	notation   notation
	typed      bool
	n          number
	floats     floats
	isShortest bool // see Converter.Expect
}

func (f *floatFitter) fit(dst, value []byte) ([]byte, bool, error) {
	if f.isShortest {
		if out := asShortest(dst, value); out != nil {
			return out, false, nil
		}
	}
	if err := f.n.parse(value, &f.notation); err != nil {
		return nil, false, reject(value, err.Error())
	}
	single := f.t.Size == 4
	if single && f.typed && (!f.n.negative || !f.t.Unsigned) {
		if x, ok := f.floats.asFloat32(&f.n); ok { // FLOAT stores all its bits, though the server prints fewer digits
			return shards.AppendFloat32(dst, x), false, nil
		}
	}
	shortened := single && len(f.n.digits) > floatDigits
	if shortened {
		f.n.shorten(floatDigits-f.n.point, true)
	}
	x, ok := f.floats.nearest(&f.n, 8*f.t.Size)
	if !ok || f.n.negative && f.t.Unsigned {
		return nil, false, outOfRange(value, f.t)
	}
	altered := shortened || single && !f.floats.printsAs(x, floatDigits, &f.n) || !single && !f.floats.keeps(x, &f.n)
	switch {
	case altered && !f.source.Round:
		return nil, false, wouldRound(value, f.t)
	case single:
		return strconv.AppendFloat(dst, x, 'g', floatDigits, 64), altered, nil
	default:
		return strconv.AppendFloat(dst, x, 'g', -1, 64), altered, nil
	}
}

// scaledFitter is for FLOAT(m,d) and DOUBLE(m,d), which round with no warning.
type scaledFitter struct {
	t          shards.Type
	source     specs.Source
	notation   notation
	typed      bool
	n, printed number
	floats     floats
	text       []byte
}

func (f *scaledFitter) fit(_, value []byte) ([]byte, bool, error) {
	if err := f.n.parse(value, &f.notation); err != nil {
		return nil, false, reject(value, err.Error())
	}
	if f.typed && f.t.Size == 4 && (!f.n.negative || !f.t.Unsigned) {
		x, isFloat32 := f.floats.asFloat32(&f.n)
		f.text = f.t.AppendScaled(f.text[:0], x)
		if stored, inRange := f.store(f.text); isFloat32 && inRange && stored == x { // in all its bits, however it is printed
			return f.text, false, nil
		}
	}
	// A double that is printed at length, as in 0.10000000000000001, has the digits of its shortest form.
	if x, ok := f.floats.nearest(&f.n, 64); ok && f.n.scale() > f.t.Scale && f.floats.keeps(x, &f.n) {
		f.text = strconv.AppendFloat(f.text[:0], x, 'e', -1, 64)
		_ = f.n.parse(f.text, &plainNotation) // what strconv prints always parses
	}
	altered, ok := f.n.limit(f.t.Scale, &f.source)
	if !ok {
		return nil, false, wouldRound(value, f.t)
	}
	// What is staged must be stored as itself, and a rounded value can move once more.
	const attempts = 3
	for range attempts {
		x, ok := f.floats.nearest(&f.n, 64)
		stored, inRange := f.t.StoreScaled(x)
		if !ok || !inRange || f.n.negative && f.t.Unsigned {
			return nil, false, outOfRange(value, f.t)
		}
		f.text = f.t.AppendScaled(f.text[:0], stored)
		if f.printed.parse(f.text, &plainNotation) == nil && f.printed.equal(&f.n) {
			return f.text, altered, nil
		}
		if !f.source.Round {
			return nil, false, wouldRound(value, f.t)
		}
		f.n, f.printed, altered = f.printed, f.n, true
	}
	return nil, false, reject(value, "which "+f.t.String()+" cannot hold steadily; use DECIMAL, or DOUBLE with no digits")
}

// store returns what the column stores for a staged number.
func (f *scaledFitter) store(staged []byte) (stored float64, inRange bool) {
	if f.printed.parse(staged, &plainNotation) != nil {
		return 0, false
	}
	x, _ := f.floats.nearest(&f.printed, 64)
	return f.t.StoreScaled(x)
}

// yearFitter rejects one and two digits, for which the server would guess a century.
type yearFitter struct{}

func (yearFitter) fit(_, value []byte) ([]byte, bool, error) {
	if len(value) != 4 || !allDigits(value) || string(value) < "1901" || string(value) > "2155" {
		return nil, false, reject(value, "not a year from 1901 to 2155"+nullsHint)
	}
	return value, false, nil
}
