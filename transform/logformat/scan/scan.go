// Package scan cuts a line into words and quoted fields, and undoes their escapes, without allocating.
package scan

import (
	"bytes"
	"net/netip"
)

// CharSet is a set of bytes.
type CharSet [256]bool

// Characters to make sets of.
const (
	Digits  = "0123456789"
	capital = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	Small   = "abcdefghijklmnopqrstuvwxyz"

	Alphanumeric = capital + Small + Digits
)

// The characters that each kind of field may have.
var (
	DigitChars   = NewCharSet(Digits)
	hexChars     = NewCharSet(Digits + "abcdefABCDEF")
	VersionChars = NewCharSet(Digits + ".V")
	MethodChars  = NewCharSet(capital + "-_")
	TokenChars   = NewCharSet(Alphanumeric + "-_")
	HostChars    = NewCharSet(Alphanumeric + "-_.:[]%")
	AddressChars = NewCharSet(Digits + "abcdefABCDEF.:[]")
)

// NewCharSet returns the set of the bytes in chars.
func NewCharSet(chars string) *CharSet {
	var set CharSet
	for _, c := range []byte(chars) {
		set[c] = true
	}
	return &set
}

// Spans reports whether text is not empty and has only bytes of the set.
func (s *CharSet) Spans(text []byte) bool {
	for _, c := range text {
		if !s[c] {
			return false
		}
	}
	return len(text) > 0
}

// Prefix returns how many bytes at the start of text are in the set.
func (s *CharSet) Prefix(text []byte) int {
	for n, c := range text {
		if !s[c] {
			return n
		}
	}
	return len(text)
}

// IsInteger reports whether text is digits, with or without a sign.
func IsInteger(text []byte) bool {
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		text = text[1:]
	}
	return DigitChars.Spans(text)
}

// SkipSpaces returns text from its first byte that is no space.
func SkipSpaces(text []byte) []byte {
	for len(text) > 0 && text[0] == ' ' {
		text = text[1:]
	}
	return text
}

// CutWord returns what comes before the first space, and what comes after the spaces there.
func CutWord(text []byte) (word, rest []byte) {
	if i := bytes.IndexByte(text, ' '); i >= 0 {
		return text[:i], SkipSpaces(text[i:])
	}
	return text, nil
}

// CutJoined returns the first word of text, with those that nginx joins to it in a list: by
// ", " for each address or attempt, and by " : " for each internal redirect.
func CutJoined(text []byte) (list, rest []byte) {
	for end := 0; ; end++ {
		i := bytes.IndexByte(text[end:], ' ')
		if i < 0 {
			return text, nil
		}
		end += i
		if bytes.HasPrefix(text[end:], []byte(" : ")) {
			end += len(" :")
		} else if end == 0 || text[end-1] != ',' {
			return text[:end], SkipSpaces(text[end:])
		}
	}
}

// NextQuote returns the position of the first quote at or after from that no backslash
// escapes, or -1.
func NextQuote(text []byte, from int) int {
	for {
		i := bytes.IndexByte(text[from:], '"')
		if i < 0 {
			return -1
		}
		quote := from + i
		slashes := 0
		for slashes < i && text[quote-1-slashes] == '\\' {
			slashes++
		}
		if slashes%2 == 0 {
			return quote
		}
		from = quote + 1
	}
}

// IsDash reports whether a field is a lone dash.
func IsDash(field []byte) bool { return len(field) == 1 && field[0] == '-' }

// OrNull returns a field, or NULL for a lone dash.
func OrNull(field []byte) []byte {
	if IsDash(field) {
		return nil
	}
	return field
}

// CutLastWord returns what comes before the last space, trimmed, and what comes after it.
func CutLastWord(text []byte) (rest, word []byte) {
	at := bytes.LastIndexByte(text, ' ')
	return bytes.TrimSpace(text[:at+1]), text[at+1:]
}

// IsIP reports whether text is an IP address.
func IsIP(text []byte) bool {
	_, err := netip.ParseAddr(string(text))
	return err == nil
}

// SkipColours skips a terminal's escape sequences, like ESC [36;1m.
func SkipColours(text []byte) []byte {
	for len(text) > 2 && text[0] == '\x1b' && text[1] == '[' {
		end := 2
		for end < len(text)-1 && (DigitChars[text[end]] || text[end] == ';') {
			end++
		}
		text = text[end+1:]
	}
	return text
}
