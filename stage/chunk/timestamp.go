package chunk

import "time"

const offsetLayout = "-07:00"

// When clocks go back they show some times twice. A staged TIMESTAMP in that hour ends in its
// offset, as in 2024-10-27 02:30:00+01:00.

// IsRepeated reports whether the clocks of a time's zone show that time twice.
func IsRepeated(t time.Time) bool {
	offsetAt := func(t time.Time) time.Duration {
		_, seconds := t.Zone()
		return time.Duration(seconds) * time.Second
	}
	start, end := t.ZoneBounds()
	return !start.IsZero() && t.Sub(start) < offsetAt(start.Add(-time.Second))-offsetAt(t) ||
		end.After(t) && end.Sub(t) <= offsetAt(t)-offsetAt(end)
}

// AppendDSTOffset ends a staged TIMESTAMP, whose time is t, with its offset if it needs one.
func AppendDSTOffset(dst []byte, t time.Time) []byte {
	if !IsRepeated(t) {
		return dst
	}
	return t.AppendFormat(dst, offsetLayout)
}

// CutDSTOffset splits a staged TIMESTAMP into what the server prints and its offset, which is
// mostly empty.
func CutDSTOffset(value []byte) (printed, offset []byte) {
	at := len(value) - len(offsetLayout)
	if at < len(time.DateTime) || value[at] != '+' && value[at] != '-' {
		return value, nil
	}
	return value[:at], value[at:]
}
