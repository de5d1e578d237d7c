package datetime

import (
	"bytes"
	"time"

	"stageload/transform/ascii"
)

// scanner takes the parts of a time off a text.
type scanner struct {
	rest         []byte
	parts        [partCount]int
	isTwelveHour bool
}

func isSpace(c byte) bool { return c == ' ' || c >= '\t' && c <= '\r' }

func isPunctuation(c byte) bool { return c > ' ' && c <= '~' && !ascii.IsAlnum(c) }

// skip takes the bytes of a class, and returns them.
func (s *scanner) skip(isInClass func(byte) bool) (taken []byte) {
	taken, s.rest = ascii.Cut(s.rest, isInClass)
	return taken
}

// number takes at most so many digits into a part, and returns how many there were.
func (s *scanner) number(p part, most int) (digits int) {
	for ; digits < most && len(s.rest) > 0 && ascii.IsDigit(s.rest[0]); digits++ {
		s.parts[p], s.rest = 10*s.parts[p]+int(s.rest[0]-'0'), s.rest[1:]
	}
	return digits
}

// read takes what a directive stands for. Some text must be left.
func (s *scanner) read(d directive) bool {
	if d.isLiteral {
		matches := s.rest[0] == d.char
		if matches {
			s.rest = s.rest[1:]
		}
		return matches || isSpace(d.char)
	}
	switch d.char {
	case 'Y':
		return s.year(4)
	case 'y':
		return s.year(2)
	case 'M', 'b':
		return s.name(month, monthNames, d.char == 'b')
	case 'W', 'a':
		return s.name(weekday, weekdayNames, d.char == 'a')
	case 'w':
		return s.number(weekday, 1) > 0 && s.parts[weekday] < 7
	case 'D':
		digits := s.number(day, 2)
		s.rest = s.rest[min(len("th"), len(s.rest)):]
		return digits > 0
	case 'j':
		return s.number(yearDay, 3) > 0
	case 'h', 'l':
		s.isTwelveHour = true
		return s.number(hour, 2) > 0
	case 'f':
		digits := s.number(microsecond, MaxDigits)
		s.parts[microsecond] *= int(steps[digits] / time.Microsecond)
		return digits > 0
	case 'p':
		return s.meridiem()
	case '.':
		s.skip(isPunctuation)
	case '@':
		s.skip(ascii.IsLetter)
	case '#':
		s.skip(ascii.IsDigit)
	default:
		return s.number(parts[d.char], 2) > 0
	}
	return true
}

// year takes one. Those of one or two digits run from 1970 to 2069.
func (s *scanner) year(most int) bool {
	digits := s.number(year, most)
	if digits <= 2 {
		s.parts[year] = 1970 + (s.parts[year]+30)%100
	}
	return digits > 0
}

func (s *scanner) meridiem() bool {
	if len(s.rest) < 2 || !s.isTwelveHour || s.rest[1]|0x20 != 'm' {
		return false
	}
	letter := s.rest[0] | 0x20
	if s.rest = s.rest[2:]; letter == 'p' {
		s.parts[meridiem] = 1
	}
	return letter == 'a' || letter == 'p'
}

var (
	monthNames   = bytes.Fields([]byte("January February March April May June July August September October November December"))
	weekdayNames = bytes.Fields([]byte("Monday Tuesday Wednesday Thursday Friday Saturday Sunday"))
)

// name takes a word that starts just one of some names, or one of their abbreviations.
func (s *scanner) name(p part, names [][]byte, isAbbreviated bool) bool {
	word, matches := s.skip(ascii.IsLetter), 0
	for i, name := range names {
		if len(word) <= len(name) && bytes.EqualFold(word, name[:len(word)]) {
			s.parts[p] = i + 1
			matches++
		}
	}
	return matches == 1 && (!isAbbreviated || len(word) <= 3)
}
