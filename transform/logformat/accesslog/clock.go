package accesslog

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"time"

	"stageload/shards"
	"stageload/transform/convert"
	"stageload/transform/logformat"
	"stageload/transform/logformat/scan"
)

// Layouts for a count since 1970. Seconds may have a fraction.
const (
	UnixSeconds = "unix"
	UnixMillis  = "unix-ms"
	UnixMicros  = "unix-us"
)

// Clock turns logged times into UTC as MySQL writes it. Neighbouring lines mostly share their
// second and its layout, so it remembers the last of each.
type Clock struct {
	layouts []string       // the first is the one to show in messages
	zone    *time.Location // for times that name none; nil if they must

	layout string
	Offset *time.Location // of the last time that named one; reusing it saves an allocation
	second []byte         // the last good time as logged, without its fraction
	next   []byte         // scratch for the one after
	utc    []byte
	Moment time.Time // the last good time, without its fraction
}

// ErrNoZone is for a time that names no zone, where none is known.
const ErrNoZone logformat.InputError = "the log's times name no zone; add --timezone with that of the server that wrote it, " +
	"such as UTC or Europe/Berlin"

// NewClock returns a clock for times in some layouts. The zone is nil if each time must name its own.
func NewClock(zone *time.Location, layouts ...string) Clock {
	return Clock{layouts: layouts, zone: zone, layout: layouts[0], Offset: time.UTC}
}

// Read returns the time, valid until the next call.
func (c *Clock) Read(logged []byte) ([]byte, error) {
	if len(logged) > 0 && bytes.Equal(logged, c.second) && !isUnix(c.layout) {
		return c.utc[:len(time.DateTime)], nil
	}
	second, fraction := c.cutFraction(logged)
	if len(second) == 0 || !bytes.Equal(second, c.second) {
		t, ok := c.parse(c.layout, second)
		for i := 0; !ok && i < len(c.layouts); i++ {
			if t, ok = c.parse(c.layouts[i], second); ok {
				c.layout = c.layouts[i]
			}
		}
		t = t.UTC()
		if !ok || t.Nanosecond() != 0 || t.Year() < 1000 || t.Year() > 9999 {
			return nil, fmt.Errorf("the time %s is not a real one in a form like %s", shards.Excerpt(logged), ExampleTime(c.layouts[0]))
		}
		if c.zone == nil && !namesZone(c.layout) {
			return nil, ErrNoZone
		}
		c.second, c.Moment = append(c.second[:0], second...), t
		// Package time has a fast path for RFC 3339, which differs from MySQL's form in two letters.
		c.utc = t.AppendFormat(c.utc[:0], time.RFC3339)
		c.utc[len(time.DateOnly)] = ' '
	}
	for len(fraction) > 0 && fraction[len(fraction)-1] == '0' {
		fraction = fraction[:len(fraction)-1]
	}
	c.utc = c.utc[:len(time.DateTime)]
	if len(fraction) > 0 {
		c.utc = append(append(c.utc, '.'), fraction...)
	}
	return c.utc, nil
}

// cutFraction takes the digits of a second's fraction out of a time.
func (c *Clock) cutFraction(logged []byte) (second, fraction []byte) {
	switch n := len(logged); {
	case c.layout == UnixMillis && n > 3 && scan.DigitChars.Spans(logged):
		return logged[:n-3], logged[n-3:]
	case c.layout == UnixMicros && n > 6 && scan.DigitChars.Spans(logged):
		return logged[:n-6], logged[n-6:]
	}
	point := bytes.LastIndexByte(logged, '.')
	if point < 0 {
		point = bytes.LastIndexByte(logged, ',')
	}
	if point < 3 || logged[point-3] != ':' && !scan.DigitChars.Spans(logged[:point]) {
		return logged, nil
	}
	end := point + 1 + scan.DigitChars.Prefix(logged[point+1:])
	if end == point+1 {
		return logged, nil
	}
	c.next = append(append(c.next[:0], logged[:point]...), logged[end:]...)
	return c.next, logged[point+1 : end]
}

func isUnix(layout string) bool { return strings.HasPrefix(layout, UnixSeconds) }

func hasOffset(layout string) bool { return strings.Contains(layout, "07") }

func namesZone(layout string) bool {
	return hasOffset(layout) || isUnix(layout) || strings.HasSuffix(layout, "Z")
}

// ExampleTime returns a time in a layout, for a message.
func ExampleTime(layout string) string {
	switch layout {
	case UnixSeconds:
		return "1711360800.123"
	case UnixMillis:
		return "1711360800123"
	case UnixMicros:
		return "1711360800123456"
	default:
		return time.Date(2024, time.March, 25, 10, 0, 0, 0, time.UTC).Format(layout)
	}
}

func (c *Clock) parse(layout string, logged []byte) (time.Time, bool) {
	if isUnix(layout) {
		// Nine or ten digits span 1973 to 2286; any other number is a date, or in another unit.
		seconds, err := strconv.ParseUint(string(logged), 10, 64)
		return time.Unix(int64(seconds), 0), err == nil && (len(logged) == 9 || len(logged) == 10)
	}
	if hasOffset(layout) {
		t, err := time.ParseInLocation(layout, string(logged), c.Offset)
		c.Offset = t.Location()
		return t, err == nil
	}
	wall, err := time.Parse(layout, string(logged))
	if err != nil || c.zone == nil {
		return wall, err == nil
	}
	return convert.InZone(wall, c.zone)
}
