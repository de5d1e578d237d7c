package datetime

import (
	"errors"
	"fmt"
	"time"
	"unicode/utf8"
)

// part is what a directive reads.
type part int

const (
	unknownPart part = iota
	skipped
	year
	month
	day
	yearDay
	weekday
	hour
	minute
	second
	microsecond
	meridiem
	partCount
)

var parts = [256]part{
	'Y': year, 'y': year, 'm': month, 'c': month, 'M': month, 'b': month, 'd': day, 'e': day, 'D': day, 'j': yearDay,
	'W': weekday, 'a': weekday, 'w': weekday, 'H': hour, 'k': hour, 'h': hour, 'l': hour, 'i': minute, 's': second,
	'f': microsecond, 'p': meridiem, '.': skipped, '@': skipped, '#': skipped,
}

// Parser reads times as STR_TO_DATE does under MySQL's default sql_mode.
type Parser struct {
	// Kind and Digits are those of every result.
	Kind       Kind
	Digits     int
	directives []directive
}

// NewParser returns the parser for a format. Its error reads on from the format.
func NewParser(format string) (*Parser, error) {
	directives, err := directivesOf(format)
	if err != nil {
		return nil, err
	}
	var has [partCount]bool
	for _, d := range directives {
		switch p := parts[d.char]; {
		case d.isLiteral:
		case p == unknownPart:
			return nil, fmt.Errorf("has %q, which MySQL cannot read", []byte{'%', d.char})
		case has[p] && p != skipped:
			return nil, errors.New("reads a part of the time twice")
		default:
			has[p] = true
		}
	}
	p := &Parser{Kind: DateTime, directives: directives}
	if has[microsecond] {
		p.Digits = MaxDigits
	}
	hasTime := has[hour] || has[minute] || has[second] || has[microsecond]
	hasDate := has[year] && has[month] == has[day] && has[day] != has[yearDay]
	switch {
	case hasDate && !hasTime:
		p.Kind = Date
	case hasDate:
	case hasTime && !has[year] && !has[month] && !has[day] && !has[yearDay] && !has[weekday]:
		p.Kind = Time
	default:
		return nil, errors.New("gives neither a whole date nor a time of day alone")
	}
	return p, nil
}

// Parse reads a text, and reports whether MySQL does so with no warning. As there, a text may end before the format does.
func (p *Parser) Parse(text []byte) (Value, bool) {
	s := scanner{rest: text}
	for _, d := range p.directives {
		// No space is looked for inside a character of several bytes.
		if !d.isLiteral || utf8.RuneStart(d.char) {
			s.skip(isSpace)
		}
		if len(s.rest) == 0 {
			break
		}
		if !s.read(d) {
			return Value{}, false
		}
	}
	s.skip(isSpace)
	wall, isReal := s.wall(p.Kind)
	return Value{Kind: p.Kind, Wall: wall, Digits: p.Digits}, isReal && len(s.rest) == 0
}

func (s *scanner) wall(kind Kind) (time.Time, bool) {
	n := &s.parts
	if s.isTwelveHour {
		if n[hour] < 1 || n[hour] > 12 {
			return time.Time{}, false
		}
		n[hour] = n[hour]%12 + 12*n[meridiem]
	}
	if kind == Time {
		n[year], n[yearDay] = 1, 1
	}
	if n[yearDay] > 0 {
		n[month], n[day] = 1, n[yearDay]
	}
	wall := time.Date(n[year], time.Month(n[month]), n[day], n[hour], n[minute], n[second], 1000*n[microsecond], time.UTC)
	gotYear, gotMonth, _ := wall.Date()
	isDate := n[year] > 0 && gotYear == n[year] && (n[yearDay] > 0 || int(gotMonth) == n[month])
	return wall, isDate && n[hour] < 24 && n[minute] < 60 && n[second] < 60
}
