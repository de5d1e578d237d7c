package convert

import (
	"errors"
	"fmt"
	"time"

	"stageload/shards"
	"stageload/stage/chunk"
	"stageload/stage/specs"
)

// The ends of TIMESTAMP's range.
var (
	firstTimestamp = time.Unix(1, 0)
	endOfTimestamp = time.Unix(1<<31, 0)
)

const longestTime = 838*time.Hour + 59*time.Minute + 59*time.Second

// resolutions has the step between times with so many digits of fraction.
var resolutions = [...]time.Duration{1e9, 1e8, 1e7, 1e6, 1e5, 1e4, 1e3}

// timeFitter is for DATE, TIME, DATETIME and TIMESTAMP.
type timeFitter struct {
	t      shards.Type
	source specs.Source
	layout *layout // nil for any spelling

	Options
	// fromFormat says that the values are instants which a log format has read, and written in UTC.
	fromFormat bool
	metInstant bool
	// printedLength is that of the values that need no work, since the format has checked them.
	printedLength int
	// shape is that of the values that may need no more than a check, or "".
	shape string
	// isShaped says that those of its length have it, and are real in the years from 1600 on. See Converter.Expect.
	isShaped bool
}

func newTimeFitter(t shards.Type, source specs.Source, field shards.Type, options Options) (fitter, error) {
	f := &timeFitter{t: t, source: source, Options: options}
	if field.Kind == shards.DateTime && source.Constant == nil {
		if source.Layout != "" {
			return nil, errors.New("the format reads this field's times itself; remove `layout`")
		}
		f.fromFormat, f.metInstant = true, true
		if t.Kind == shards.DateTime && f.TableZone == time.UTC {
			f.printedLength = len(f.appendDateTime(nil, firstTimestamp))
		}
	}
	if source.Layout == "" {
		if !f.fromFormat {
			f.shape = printedShape(t)
		}
		return f, nil
	}
	var err error
	if f.layout, err = parseLayout(source.Layout); err != nil {
		return nil, err
	}
	if !f.layout.hasDate && t.Kind != shards.Time {
		return nil, fmt.Errorf("the `layout` %q has no date, which %s needs; use TIME", source.Layout, t)
	}
	return f, nil
}

func (f *timeFitter) fit(dst, value []byte) ([]byte, bool, error) {
	if len(value) == f.printedLength {
		return value, false, nil
	}
	if printed := f.asPrinted(value); printed != nil {
		return printed, false, nil
	}
	var m moment
	if f.t.Kind == shards.Time && f.layout == nil {
		s := scanner{value}
		negative, _ := s.sign()
		if s.number(&m.hour, 1, 4) && m.readAfterHour(&s) && s.done() {
			return f.fitTime(dst, value, &m, negative)
		}
		m = moment{}
	}
	if err := f.read(&m, value); err != nil {
		return nil, false, reject(value, err.Error())
	}
	m.zoned = m.zoned || f.fromFormat
	if f.t.Kind == shards.DateTime || f.t.Kind == shards.Timestamp {
		return f.fitDateTime(dst, value, &m)
	}
	// A log's time and a Unix time are in UTC for no reason of their own. But a Unix time that
	// must not be cut is a date, written as its midnight in UTC.
	if f.fromFormat || m.unix && f.source.Cut {
		wall, _ := m.wall() // both are real times
		m.setClock(wall.In(f.TableZone))
		f.metInstant = true
	}
	if f.t.Kind == shards.Date {
		return f.fitDate(dst, value, &m)
	}
	return f.fitTimeOfDay(dst, value, &m)
}

func (f *timeFitter) read(m *moment, value []byte) error {
	if f.layout == nil {
		return m.readAny(value)
	}
	if !f.layout.read(m, value) {
		return fmt.Errorf("which does not follow the `layout` %s", f.source.Layout)
	}
	return nil
}

// fitDate takes the date as it is written, whatever the zone.
func (f *timeFitter) fitDate(dst, value []byte, m *moment) ([]byte, bool, error) {
	wall, err := m.wall()
	altered := m.hour != 0 || m.minute != 0 || m.second != 0 || m.nanos != 0 || m.finer
	switch {
	case err != nil:
		return nil, false, reject(value, err.Error())
	case altered && !f.source.Cut:
		return nil, false, reject(value, "and DATE drops the time of day; use DATETIME, or set `cut`")
	case m.year < 1 || m.year > 9999:
		return nil, false, outOfRange(value, f.t)
	default:
		return appendDate(dst, wall), altered, nil
	}
}

func (f *timeFitter) fitDateTime(dst, value []byte, m *moment) ([]byte, bool, error) {
	t, err := f.inTableZone(m)
	if err != nil {
		return nil, false, reject(value, err.Error())
	}
	change, altered, ok := f.limit(m)
	t = t.Add(change)
	switch year := t.Year(); {
	case !ok:
		return nil, false, wouldRound(value, f.t)
	case f.t.Kind == shards.DateTime && (year < 1 || year > 9999):
		return nil, false, outOfRange(value, f.t)
	case f.t.Kind == shards.DateTime:
		return f.appendDateTime(dst, t), altered, nil
	case t.Before(firstTimestamp) || !t.Before(endOfTimestamp):
		return nil, false, reject(value, "out of range for TIMESTAMP, which runs from 1970 to 2038; use DATETIME")
	default:
		return chunk.AppendDSTOffset(f.appendDateTime(dst, t), t), altered, nil
	}
}

// inTableZone returns a time whose clock reads what the column is to show.
func (f *timeFitter) inTableZone(m *moment) (time.Time, error) {
	zone := f.Zone
	switch {
	case !f.AsWritten || m.zoned || m.zoneName != nil:
		f.metInstant = true
	case f.t.Kind == shards.DateTime: // it holds any reading, even one that the clocks skipped
		return m.wall()
	default:
		zone = f.TableZone
	}
	t, err := m.instant(zone)
	return t.In(f.TableZone), err
}

// fitTimeOfDay takes the clock's reading as it is written.
func (f *timeFitter) fitTimeOfDay(dst, value []byte, m *moment) ([]byte, bool, error) {
	if _, err := m.wall(); err != nil {
		return nil, false, reject(value, err.Error())
	}
	drops := f.layout == nil || f.layout.hasDate || m.offset != 0 || m.zoneName != nil
	if drops && !f.source.Cut {
		return nil, false, reject(value, "and TIME drops the date and zone; use DATETIME, or set `cut`")
	}
	out, altered, err := f.fitTime(dst, value, m, false)
	return out, err == nil && (altered || drops), err
}

func (f *timeFitter) fitTime(dst, value []byte, m *moment, negative bool) ([]byte, bool, error) {
	change, altered, ok := f.limit(m)
	d := time.Duration((m.hour*60+m.minute)*60+m.second)*time.Second + time.Duration(m.nanos) + change
	switch {
	case m.minute > 59 || m.second > 59:
		return nil, false, reject(value, errNotReal.Error())
	case !ok:
		return nil, false, wouldRound(value, f.t)
	case d > longestTime:
		return nil, false, outOfRange(value, f.t)
	case negative && d > 0:
		dst = append(dst, '-')
	}
	return f.appendClock(dst, int(d/time.Hour), int(d/time.Minute%60), int(d/time.Second%60), int(d%time.Second)), altered, nil
}

// limit returns what to add to a moment to bring it to the column's resolution, and whether
// the source allows that.
func (f *timeFitter) limit(m *moment) (change time.Duration, altered, ok bool) {
	step := resolutions[f.t.Size]
	excess := time.Duration(m.nanos) % step
	if f.source.Round && 2*excess >= step {
		return step - excess, true, true
	}
	altered = excess > 0 || m.finer
	return -excess, altered, !altered || f.source.Round || f.source.Cut
}

func (f *timeFitter) appendDateTime(dst []byte, t time.Time) []byte {
	hour, minute, second := t.Clock()
	return f.appendClock(append(appendDate(dst, t), ' '), hour, minute, second, t.Nanosecond())
}

func appendDate(dst []byte, t time.Time) []byte {
	year, month, day := t.Date()
	dst = append(appendPadded(dst, year, 4), '-')
	dst = append(appendPadded(dst, int(month), 2), '-')
	return appendPadded(dst, day, 2)
}

func (f *timeFitter) appendClock(dst []byte, hour, minute, second, nanos int) []byte {
	dst = append(appendPadded(dst, hour, 2), ':')
	dst = append(appendPadded(dst, minute, 2), ':')
	dst = appendPadded(dst, second, 2)
	if f.t.Size == 0 {
		return dst
	}
	return appendPadded(append(dst, '.'), nanos/int(resolutions[f.t.Size]), f.t.Size)
}

// appendPadded appends n with at least so many digits.
func appendPadded(dst []byte, n, width int) []byte {
	if width > 1 || n > 9 {
		dst = appendPadded(dst, n/10, width-1)
	}
	return append(dst, byte('0'+n%10))
}
