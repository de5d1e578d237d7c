// Package charset converts between UTF-8 and MySQL's single-byte character sets.
package charset

import (
	"maps"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

// Set is a character set that has one byte for each character, and agrees with ASCII.
type Set struct {
	charmap *charmap.Charmap // or nil, if it has nothing but ASCII
	// hasControls says that MySQL takes the gaps in the charmap for control characters.
	hasControls bool
}

// ASCII has no character for the bytes from 128 on.
var ASCII = &Set{}

var sets = map[string]*Set{
	"latin1": {charmap: charmap.Windows1252, hasControls: true},
	"latin2": {charmap: charmap.ISO8859_2, hasControls: true},
	"latin5": {charmap: charmap.ISO8859_9, hasControls: true},
	"latin7": {charmap: charmap.ISO8859_13, hasControls: true},
	"cp850":  {charmap: charmap.CodePage850},
	"cp852":  {charmap: charmap.CodePage852},
	"cp1250": {charmap: charmap.Windows1250},
	"cp1251": {charmap: charmap.Windows1251},
	"cp1257": {charmap: charmap.Windows1257},
	"koi8r":  {charmap: charmap.KOI8R},
}

// Named returns the extension of ASCII that MySQL knows by a name, or nil.
func Named(name string) *Set { return sets[name] }

// Names returns the names that Named knows, in order.
func Names() []string { return slices.Sorted(maps.Keys(sets)) }

// IsASCII reports whether a text is the same in every Set and in UTF-8.
func IsASCII(text []byte) bool {
	for _, c := range text {
		if c >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// Rune returns the character of a byte, or utf8.RuneError if it has none.
func (s *Set) Rune(c byte) rune {
	if c < utf8.RuneSelf {
		return rune(c)
	}
	if s.charmap == nil {
		return utf8.RuneError
	}
	r := s.charmap.DecodeByte(c)
	if r == utf8.RuneError && s.hasControls {
		return rune(c)
	}
	return r
}

// AppendDecoded appends a text in UTF-8, and reports whether the set has a character for each of its bytes.
func (s *Set) AppendDecoded(dst, text []byte) ([]byte, bool) {
	for _, c := range text {
		r := s.Rune(c)
		if r == utf8.RuneError {
			return dst, false
		}
		dst = utf8.AppendRune(dst, r)
	}
	return dst, true
}

// AppendEncoded is the inverse of AppendDecoded. It reports whether the set has each of the text's characters.
func (s *Set) AppendEncoded(dst, text []byte) ([]byte, bool) {
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		c := byte(r)
		if s.Rune(c) != r && s.charmap != nil {
			c, _ = s.charmap.EncodeRune(r)
		}
		if s.Rune(c) != r || r == utf8.RuneError {
			return dst, false
		}
		dst, text = append(dst, c), text[size:]
	}
	return dst, true
}
