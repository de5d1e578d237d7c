package datetime

import "time"

// Printer prints times as DATE_FORMAT does, with English names.
type Printer struct{ directives []directive }

// NewPrinter returns the printer for a format. Its error reads on from the format.
func NewPrinter(format string) (Printer, error) {
	directives, err := directivesOf(format)
	return Printer{directives}, err
}

// Append appends a time.
func (p Printer) Append(dst []byte, wall time.Time) []byte {
	for _, d := range p.directives {
		if d.isLiteral {
			dst = append(dst, d.char)
		} else if n, width := numberFor(d.char, wall); width > 0 {
			dst = appendPadded(dst, n, width)
		} else {
			dst = appendWord(dst, d.char, wall)
		}
	}
	return dst
}

// numberFor returns a width of 0 if a directive is not for a number.
func numberFor(letter byte, wall time.Time) (n, width int) {
	switch letter {
	case 'Y':
		return wall.Year(), 4
	case 'y':
		return wall.Year() % 100, 2
	case 'm':
		return int(wall.Month()), 2
	case 'c':
		return int(wall.Month()), 1
	case 'd':
		return wall.Day(), 2
	case 'e':
		return wall.Day(), 1
	case 'j':
		return wall.YearDay(), 3
	case 'w':
		return int(wall.Weekday()), 1
	case 'H':
		return wall.Hour(), 2
	case 'k':
		return wall.Hour(), 1
	case 'h':
		return (wall.Hour()+11)%12 + 1, 2
	case 'l':
		return (wall.Hour()+11)%12 + 1, 1
	case 'i':
		return wall.Minute(), 2
	case 's':
		return wall.Second(), 2
	case 'f':
		return wall.Nanosecond() / 1000, MaxDigits
	default:
		return 0, 0
	}
}

func appendWord(dst []byte, letter byte, wall time.Time) []byte {
	switch letter {
	case 'M':
		return append(dst, wall.Month().String()...)
	case 'b':
		return append(dst, wall.Month().String()[:3]...)
	case 'W':
		return append(dst, wall.Weekday().String()...)
	case 'a':
		return append(dst, wall.Weekday().String()[:3]...)
	case 'p':
		return wall.AppendFormat(dst, "PM")
	case 'D':
		return append(appendPadded(dst, wall.Day(), 1), ordinalSuffix(wall.Day())...)
	default:
		return append(dst, letter)
	}
}

func ordinalSuffix(day int) string {
	if day/10 == 1 || day%10 > 3 {
		return "th"
	}
	return [...]string{"th", "st", "nd", "rd"}[day%10]
}
