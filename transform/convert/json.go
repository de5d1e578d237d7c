package convert

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"stageload/shards"
	"stageload/transform/ascii"
	"stageload/transform/jsonstring"
)

const (
	maxJSONDepth = 31    // MariaDB's limit; MySQL's is 100
	maxJSONKey   = 65535 // MySQL's, in bytes
	keepAsText   = "; use LONGTEXT to keep it as it is"
)

// jsonFitter passes a document on as it is, once sure that MySQL's normal form of it loses nothing.
type jsonFitter struct {
	round, typed bool

	text   []byte   // the decoded keys of the open objects
	keys   [][]byte // the same, one by one
	open   []container
	n      number
	floats floats
}

// container is how much of text and keys lies outside an array or object.
type container struct{ text, keys int }

func (f *jsonFitter) fit(_, value []byte) (out []byte, altered bool, err error) {
	if !utf8.Valid(value) {
		return nil, false, errEncoding(value, f.typed)
	}
	if !json.Valid(value) {
		return nil, false, reject(value, "not JSON"+keepAsText)
	}
	f.text, f.keys, f.open = f.text[:0], f.keys[:0], f.open[:0]
	for s := (scanner{value}); !s.done() && err == nil; {
		switch {
		case s.takeOne("{["):
			err = f.enter()
		case s.takeOne("}]"):
			err = f.leave()
		case s.take(`"`):
			err = f.readString(&s)
		case s.rest[0] == '-' || ascii.IsDigit(s.rest[0]):
			if text := s.while(inJSONNumber); !f.keepsNumber(text) {
				altered, err = true, f.checkRounding(text)
			}
		default:
			s.rest = s.rest[1:]
		}
	}
	if err != nil {
		return nil, false, err
	}
	return value, altered, nil
}

func (f *jsonFitter) enter() error {
	f.open = append(f.open, container{len(f.text), len(f.keys)})
	if len(f.open) > maxJSONDepth {
		return fmt.Errorf("is JSON nested more than %d deep%s", maxJSONDepth, keepAsText)
	}
	return nil
}

func (f *jsonFitter) leave() error {
	outside := f.open[len(f.open)-1]
	keys := f.keys[outside.keys:]
	slices.SortFunc(keys, bytes.Compare)
	for i := 1; i < len(keys); i++ {
		if bytes.Equal(keys[i-1], keys[i]) {
			return fmt.Errorf("has the key %s twice, and JSON keeps only one%s", shards.Excerpt(keys[i]), keepAsText)
		}
	}
	f.text, f.keys, f.open = f.text[:outside.text], f.keys[:outside.keys], f.open[:len(f.open)-1]
	return nil
}

// readString reads on from an opening quote, and remembers the string if it is a key.
func (f *jsonFitter) readString(s *scanner) error {
	start := len(f.text)
	length, _ := jsonstring.Scan(s.rest)
	text, lone := jsonstring.AppendDecoded(f.text, s.rest[:length])
	if lone != 0 {
		return fmt.Errorf(`has \u%x, half of a character, which JSON refuses%s`, lone, keepAsText)
	}
	f.text, s.rest = text, s.rest[length+len(`"`):]
	s.while(func(c byte) bool { return c <= ' ' })
	switch key := f.text[start:]; {
	case !s.take(":"):
		f.text = f.text[:start]
	case len(key) > maxJSONKey:
		return fmt.Errorf("has a key of %d bytes, too many for JSON%s", len(key), keepAsText)
	default:
		f.keys = append(f.keys, key)
	}
	return nil
}

func inJSONNumber(c byte) bool { return ascii.IsDigit(c) || strings.IndexByte("+-.eE", c) >= 0 }

// keepsNumber reports whether MySQL stores a number unchanged, as a 64-bit integer or a double.
func (f *jsonFitter) keepsNumber(text []byte) bool {
	digits, negative := bytes.CutPrefix(text, []byte("-"))
	if allDigits(digits) && (atMost(digits, []byte("9223372036854775808")) || !negative && atMost(digits, []byte("18446744073709551615"))) {
		return true
	}
	x, ok := f.double(text)
	return ok && f.floats.keeps(x, &f.n) && f.readsAs(digits, math.Abs(x))
}

// readsAs reports whether MySQL surely reads a number that has no sign as x. In JSON it makes a
// double of the digits and scales that by a power of ten, so it rounds up to three times:
// it reads 1e-26 as 9.999999999999999e-27.
func (f *jsonFitter) readsAs(text []byte, x float64) bool {
	s := scanner{text}
	whole := s.digits()
	s.take(".")
	fraction := s.digits()
	s.takeFold("e")
	power, _ := s.exponent()
	power -= len(fraction)

	var significand uint64
	for _, digits := range [...][]byte{whole, fraction} {
		for _, digit := range digits {
			if significand >= 1<<53 { // from here on it rounds at every digit
				return false
			}
			significand = significand*10 + uint64(digit-'0')
		}
	}
	f.n = number{digits: append(f.n.digits[:0], '1'), point: max(power, -power) + 1}
	scale, ok := f.floats.nearest(&f.n, 64)
	if power < 0 {
		return ok && float64(significand)/scale == x
	}
	return ok && float64(significand)*scale == x
}

func (f *jsonFitter) double(text []byte) (float64, bool) {
	if f.n.parse(text, &plainNotation) != nil {
		return 0, false
	}
	return f.floats.nearest(&f.n, 64)
}

func (f *jsonFitter) checkRounding(text []byte) error {
	if _, ok := f.double(text); !ok {
		return fmt.Errorf("has the number %s, out of range for JSON%s", shards.Excerpt(text), keepAsText)
	}
	if !f.round {
		return fmt.Errorf("has the number %s, which MySQL's JSON may round%s, or set `round`", shards.Excerpt(text), keepAsText)
	}
	return nil
}
