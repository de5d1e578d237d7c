// Package jsonscan walks through one JSON text without allocating.
package jsonscan

import (
	"bytes"
	"fmt"

	"stageload/transform/jsonstring"
)

// MaxDepth bounds the scanner's stack.
const MaxDepth = 512

// Scanner validates and reads one JSON text, and allocates only when it fails. Beyond
// RFC 8259 it takes nginx's \xHH in strings. After a fault it finds nothing more, so a caller
// need check only the error from End:
//
//	s.Reset(line)
//	for key, ok := s.FirstKey(); ok; key, ok = s.NextKey() {
//		value := s.Value() // or Raw, or this loop again; exactly one of them
//	}
//	err := s.End()
//
// What it returns is valid until the next Reset.
type Scanner struct {
	Text    []byte
	At      int // the position in Text of the next byte to read
	decoded []byte
	Wanted  string // what was expected at the first fault, or ""
	faultAt int
}

// Reset starts on a text.
func (s *Scanner) Reset(text []byte) { *s = Scanner{Text: text, decoded: s.decoded[:0]} }

// End returns the first fault, or one for anything that is left.
func (s *Scanner) End() error {
	s.Peek()
	if s.At < len(s.Text) {
		s.Fail("the end of the line")
	}
	switch {
	case s.Wanted == "":
		return nil
	case s.faultAt >= len(s.Text):
		return fmt.Errorf("the JSON is cut short: expected %s", s.Wanted)
	default:
		return fmt.Errorf("not JSON: expected %s at byte %d", s.Wanted, s.faultAt+1)
	}
}

// Fail notes what was expected here, unless there is a fault already, and gives up on the text.
func (s *Scanner) Fail(wanted string) {
	if s.Wanted == "" {
		s.Wanted, s.faultAt = wanted, s.At
	}
	s.At = len(s.Text)
}

// Peek returns the first byte of the next token, or 0 at the end.
func (s *Scanner) Peek() byte {
	for ; s.At < len(s.Text); s.At++ {
		if c := s.Text[s.At]; c > ' ' || c != ' ' && c != '\t' && c != '\r' && c != '\n' {
			return c
		}
	}
	return 0
}

// accept skips the next token if it is c.
func (s *Scanner) accept(c byte) bool {
	if s.Peek() != c {
		return false
	}
	s.At++
	return true
}

// FirstKey enters an object, and returns its first key if it has one.
func (s *Scanner) FirstKey() (key []byte, ok bool) {
	if !s.accept('{') {
		s.Fail("an object")
	}
	if s.accept('}') {
		return nil, false
	}
	return s.key()
}

// NextKey returns the key after a value, or leaves the object.
func (s *Scanner) NextKey() (key []byte, ok bool) {
	if s.accept(',') {
		return s.key()
	}
	if !s.accept('}') {
		s.Fail("a comma or }")
	}
	return nil, false
}

func (s *Scanner) key() (key []byte, ok bool) {
	if s.Peek() != '"' {
		s.Fail("a key in double quotes")
		return nil, false
	}
	key = s.Value()
	if !s.accept(':') {
		s.Fail("a colon")
		return nil, false
	}
	return key, true
}

// FirstItem enters an array, and reports whether a value follows.
func (s *Scanner) FirstItem() bool {
	if !s.accept('[') {
		s.Fail("an array")
		return false
	}
	return !s.accept(']')
}

// NextItem reports whether another value follows, or leaves the array.
func (s *Scanner) NextItem() bool {
	if s.accept(',') {
		return true
	}
	if !s.accept(']') {
		s.Fail("a comma or ]")
	}
	return false
}

// Value reads the next value: nil for null, a string decoded, and anything else as written.
func (s *Scanner) Value() []byte {
	switch s.Peek() {
	case '"':
		body, hasEscapes := s.quoted()
		if !hasEscapes {
			return body
		}
		start := len(s.decoded)
		s.decoded, _ = jsonstring.AppendDecoded(s.decoded, body)
		return s.decoded[start:]
	case 'n':
		s.word("null")
		return nil
	default:
		return s.Raw()
	}
}

// Raw reads the next value as it is written.
func (s *Scanner) Raw() []byte {
	s.Peek()
	start := s.At
	s.skip(0)
	return s.Text[start:s.At]
}

func (s *Scanner) skip(depth int) {
	switch c := s.Peek(); {
	case c == '"':
		s.quoted()
	case depth > MaxDepth:
		s.Fail("less nesting")
	case c == '{':
		for _, ok := s.FirstKey(); ok; _, ok = s.NextKey() {
			s.skip(depth + 1)
		}
	case c == '[':
		for ok := s.FirstItem(); ok; ok = s.NextItem() {
			s.skip(depth + 1)
		}
	case c == 't':
		s.word("true")
	case c == 'f':
		s.word("false")
	case c == 'n':
		s.word("null")
	default:
		s.number()
	}
}

func (s *Scanner) word(word string) {
	if !bytes.HasPrefix(s.Text[s.At:], []byte(word)) {
		s.Fail("a value")
		return
	}
	s.At += len(word)
}

func (s *Scanner) number() {
	s.skipEither('-', '-')
	if !s.skipEither('0', '0') {
		s.digits("a value")
	}
	if s.skipEither('.', '.') {
		s.digits("a digit")
	}
	if s.skipEither('e', 'E') {
		s.skipEither('+', '-')
		s.digits("a digit")
	}
}

// skipEither skips the very next byte if it is one of two.
func (s *Scanner) skipEither(a, b byte) bool {
	if s.At == len(s.Text) || s.Text[s.At] != a && s.Text[s.At] != b {
		return false
	}
	s.At++
	return true
}

func (s *Scanner) digits(wanted string) {
	start := s.At
	for s.At < len(s.Text) && s.Text[s.At]-'0' <= 9 {
		s.At++
	}
	if s.At == start {
		s.Fail(wanted)
	}
}

// quoted reads a string, and returns what is between its quotes.
func (s *Scanner) quoted() (body []byte, hasEscapes bool) {
	start := s.At + 1
	length, hasEscapes := jsonstring.Scan(s.Text[start:])
	s.At = start + length
	if !s.skipEither('"', '"') {
		s.Fail("a closing quote or a valid escape")
		return nil, false
	}
	return s.Text[start : start+length], hasEscapes
}
