package convert

import (
	"bytes"

	"stageload/transform/ascii"
)

// scanner reads text from the front. To try something and go back, work on a copy.
type scanner struct{ rest []byte }

func (s *scanner) done() bool { return len(s.rest) == 0 }

// take skips a text, if that comes next.
func (s *scanner) take(text string) bool {
	if len(s.rest) < len(text) || string(s.rest[:len(text)]) != text {
		return false
	}
	s.rest = s.rest[len(text):]
	return true
}

// takeFold is like take, for letters in either case.
func (s *scanner) takeFold(letters string) bool {
	if len(s.rest) < len(letters) {
		return false
	}
	for i := range len(letters) {
		if lower(s.rest[i]) != lower(letters[i]) {
			return false
		}
	}
	s.rest = s.rest[len(letters):]
	return true
}

// takeOne skips one of some ASCII characters.
func (s *scanner) takeOne(of string) bool {
	for i := range len(of) {
		if len(s.rest) > 0 && s.rest[0] == of[i] {
			s.rest = s.rest[1:]
			return true
		}
	}
	return false
}

// spaces skips any spaces, among them those that newer systems put before AM and PM.
func (s *scanner) spaces() bool {
	before := len(s.rest)
	s.rest = bytes.TrimLeft(s.rest, " \u00a0\u202f")
	return len(s.rest) < before
}

func (s *scanner) sign() (negative, found bool) {
	negative = s.take("-")
	return negative, negative || s.take("+")
}

func (s *scanner) digits() []byte { return s.while(ascii.IsDigit) }

func (s *scanner) letters() []byte { return s.while(ascii.IsLetter) }

func (s *scanner) while(belongs func(byte) bool) (run []byte) {
	run, s.rest = ascii.Cut(s.rest, belongs)
	return run
}

// number reads from least to most digits.
func (s *scanner) number(into *int, least, most int) bool {
	n, value := 0, 0
	for ; n < most && n < len(s.rest) && ascii.IsDigit(s.rest[n]); n++ {
		value = value*10 + int(s.rest[n]-'0')
	}
	if n < least {
		return false
	}
	*into, s.rest = value, s.rest[n:]
	return true
}

func (s *scanner) exponent() (n int, ok bool) {
	negative, _ := s.sign()
	ok = s.number(&n, 1, 8)
	if negative {
		n = -n
	}
	return n, ok
}

func lower(letter byte) byte { return letter | 0x20 }

func allDigits(text []byte) bool {
	for _, c := range text {
		if !ascii.IsDigit(c) {
			return false
		}
	}
	return true
}
