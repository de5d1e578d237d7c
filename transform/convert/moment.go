package convert

import (
	"errors"
	"strings"
	"time"
)

// moment is a date and time as it was written.
type moment struct {
	year, month, day     int
	hour, minute, second int
	nanos                int
	finer                bool // there are digits other than 0 beyond the nanoseconds

	unix     bool // it was written as a count since 1970
	zoned    bool
	offset   int    // in seconds east of UTC, if zoned
	zoneName []byte // an abbreviation, whose meaning depends on the place
}

var (
	errNotReal  = errors.New("not a real date or time")
	errZeroDate = errors.New("a zero date; add it to `nulls`")
	errSkipped  = errors.New("a time that the clocks skipped; check --timezone")
	errZoneName = errors.New("whose zone could mean several; give --timezone a place that uses it")
)

// wall returns the clock's reading as if it were in UTC.
func (m *moment) wall() (time.Time, error) {
	t := time.Date(m.year, time.Month(m.month), m.day, m.hour, m.minute, m.second, m.nanos, time.UTC)
	switch {
	case m.year == 0 && m.month == 0 && m.day == 0:
		return t, errZeroDate
	case m.month < 1 || m.month > 12 || m.hour > 23 || m.minute > 59 || m.second > 59 || t.Day() != m.day:
		return t, errNotReal
	default:
		return t, nil
	}
}

// setClock gives the moment the date and the time of day that t shows.
func (m *moment) setClock(t time.Time) {
	year, month, day := t.Date()
	m.year, m.month, m.day = year, int(month), day
	m.hour, m.minute, m.second = t.Clock()
}

// instant returns the moment in UTC, taking it to be in zone unless it says otherwise.
func (m *moment) instant(zone *time.Location) (time.Time, error) {
	wall, err := m.wall()
	switch {
	case err != nil, !m.zoned && m.zoneName == nil && zone == time.UTC:
		return wall, err
	case m.zoned:
		return wall.Add(-time.Duration(m.offset) * time.Second), nil
	case m.zoneName != nil:
		return inNamedZone(wall, zone, m.zoneName)
	}
	t, ok := InZone(wall, zone)
	if !ok {
		return t, errSkipped
	}
	return t, nil
}

const day = 24 * time.Hour

// InZone returns the first moment at which clocks in a zone showed wall's reading, and false
// if they skipped it.
func InZone(wall time.Time, zone *time.Location) (time.Time, bool) {
	for _, near := range [...]time.Time{wall.Add(-day), wall.Add(day)} {
		_, offset := near.In(zone).Zone()
		t := wall.Add(-time.Duration(offset) * time.Second)
		if _, actual := t.In(zone).Zone(); actual == offset {
			return t, true
		}
	}
	return wall, false
}

// inNamedZone trusts an abbreviation only if the zone used it at about that time: CST is in
// Chicago, Havana and Shanghai.
func inNamedZone(wall time.Time, zone *time.Location, abbreviation []byte) (time.Time, error) {
	for _, near := range [...]time.Time{wall.Add(-day), wall.Add(day)} {
		if name, offset := near.In(zone).Zone(); name == string(abbreviation) {
			return wall.Add(-time.Duration(offset) * time.Second), nil
		}
	}
	return wall, errZoneName
}

// readFraction reads the digits after a second's point.
func (m *moment) readFraction(s *scanner) bool {
	digits := s.digits()
	m.nanos = 0
	for i := range 9 {
		m.nanos *= 10
		if i < len(digits) {
			m.nanos += int(digits[i] - '0')
		}
	}
	for _, c := range digits[min(9, len(digits)):] {
		m.finer = m.finer || c != '0'
	}
	return len(digits) > 0
}

// readAnyFraction reads a point or comma and its digits, if those come next.
func (m *moment) readAnyFraction(s *scanner) {
	if ahead := *s; ahead.takeOne(".,") && m.readFraction(&ahead) {
		*s = ahead
	}
}

// readMeridiem reads AM or PM, and reports which.
func readMeridiem(s *scanner) (pm, ok bool) {
	pm = s.takeFold("pm") || s.takeFold("p.m.")
	return pm, pm || s.takeFold("am") || s.takeFold("a.m.")
}

// setHalf turns an hour from 1 to 12 into one of the whole day.
func (m *moment) setHalf(pm bool) bool {
	ok := m.hour >= 1 && m.hour <= 12
	m.hour %= 12
	if pm {
		m.hour += 12
	}
	return ok
}

// readZone reads Z, UTC, +01, +0100, +01:00, +00:53:28, GMT+1 or an abbreviation.
func (m *moment) readZone(s *scanner) bool {
	name := s.letters()
	switch string(name) {
	case "", "Z", "z", "UT", "UTC", "utc", "GMT":
	default:
		m.zoneName = name
		return len(name) >= 3 && len(name) <= 5
	}
	m.zoned = true
	west, signed := s.sign()
	if !signed {
		return len(name) > 0
	}
	var hours, minutes, seconds int
	switch digits := (scanner{s.digits()}); len(digits.rest) {
	case 1, 2:
		digits.number(&hours, 1, 2)
		if s.take(":") && !s.number(&minutes, 2, 2) {
			return false
		}
		if ahead := *s; ahead.take(":") && ahead.number(&seconds, 2, 2) { // as PostgreSQL writes local mean time
			*s = ahead
		}
	case 4:
		digits.number(&hours, 2, 2)
		digits.number(&minutes, 2, 2)
	default:
		return false
	}
	m.offset = (hours*60+minutes)*60 + seconds
	if west {
		m.offset = -m.offset
	}
	return hours < 24 && minutes < 60 && seconds < 60
}

var (
	monthNames   = strings.Fields("january february march april may june july august september october november december")
	weekdayNames = strings.Fields("sunday monday tuesday wednesday thursday friday saturday")
)

// readName reads an English name, or three or more of its first letters, and returns its
// position from 1, or 0.
func readName(s *scanner, names []string) int {
	ahead := *s
	word := ahead.letters()
	for i, name := range names {
		if try := (scanner{word}); len(word) >= 3 && len(word) <= len(name) && try.takeFold(name[:len(word)]) {
			*s = ahead
			return i + 1
		}
	}
	return 0
}

func (m *moment) readMonthName(s *scanner) bool {
	m.month = readName(s, monthNames)
	return m.month > 0
}
