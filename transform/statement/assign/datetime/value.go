// Package datetime reads and prints times as MySQL's STR_TO_DATE and DATE_FORMAT do.
package datetime

import "time"

// Kind is the type of a Value.
type Kind int

// The kinds of value.
const (
	Date Kind = iota + 1
	DateTime
	// Time is a time of day.
	Time
)

// MaxDigits is the most digits that a second's fraction has.
const MaxDigits = 6

// Value is what a calendar and a clock show.
type Value struct {
	Kind Kind
	// Wall is in UTC, whatever the zone of the clock. A Time is on the first day of the year 1.
	Wall time.Time
	// Digits is how many digits of the second's fraction are printed.
	Digits int
	// Offset, like +01:00, is set only if the clock shows this time twice, and it is known which is meant.
	Offset []byte
}

// steps has the distance between times with so many digits of fraction.
var steps = [MaxDigits + 1]time.Duration{1e9, 1e8, 1e7, 1e6, 1e5, 1e4, 1e3}

// Rounded returns v with so many digits of fraction. A half rounds up.
func (v Value) Rounded(digits int) Value {
	if v.Digits = digits; v.Wall.Nanosecond() != 0 {
		v.Wall = v.Wall.Round(steps[digits])
	}
	return v
}

// TimeOfDay returns v without its date.
func (v Value) TimeOfDay() Value {
	hour, minute, second := v.Wall.Clock()
	return Value{Kind: Time, Wall: time.Date(1, 1, 1, hour, minute, second, v.Wall.Nanosecond(), time.UTC), Digits: v.Digits}
}

// Append appends v as MySQL prints it.
func (v Value) Append(dst []byte) []byte {
	year, month, day := v.Wall.Date()
	hour, minute, second := v.Wall.Clock()
	if v.Kind == Time {
		hour += 24 * (day - 1) // rounding can give 24:00:00
	} else {
		dst = append(appendPadded(dst, year, 4), '-')
		dst = append(appendPadded(dst, int(month), 2), '-')
		dst = appendPadded(dst, day, 2)
		if v.Kind == Date {
			return dst
		}
		dst = append(dst, ' ')
	}
	dst = append(appendPadded(dst, hour, 2), ':')
	dst = append(appendPadded(dst, minute, 2), ':')
	dst = appendPadded(dst, second, 2)
	if v.Digits == 0 {
		return dst
	}
	return appendPadded(append(dst, '.'), v.Wall.Nanosecond()/int(steps[v.Digits]), v.Digits)
}

// appendPadded appends n with at least so many digits.
func appendPadded(dst []byte, n, width int) []byte {
	if width > 1 || n > 9 {
		dst = appendPadded(dst, n/10, width-1)
	}
	return append(dst, byte('0'+n%10))
}

// ParseTimeOfDay reads a TIME from 00:00:00 to 23:59:59 that is written as MySQL prints it.
func ParseTimeOfDay(text []byte) (Value, bool) {
	var scratch [32]byte
	v, ok := ParsePrinted(append(append(scratch[:0], "0001-01-01 "...), text...))
	v.Kind = Time
	return v, ok
}

// ParsePrinted reads a DATE or a DATETIME that is written as MySQL prints it.
func ParsePrinted(text []byte) (Value, bool) {
	v, layout := Value{Kind: Date}, time.DateOnly
	if len(text) > len(layout) {
		v, layout = Value{Kind: DateTime, Digits: max(0, len(text)-len(time.DateTime)-1)}, time.DateTime
	}
	var err error
	if v.Wall, err = time.Parse(layout, string(text)); err != nil || v.Digits > MaxDigits {
		return Value{}, false
	}
	var scratch [32]byte
	return v, v.Wall.Year() > 0 && string(v.Append(scratch[:0])) == string(text)
}
