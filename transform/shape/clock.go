package shape

import (
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/shopspring/decimal"

	"stageload/shards"
	"stageload/stage/specs"
	"stageload/transform/convert"
)

const timeLayout = "2006-01-02 15:04:05.999999999"

var errTimeRange = errors.New("the time is out of range")

// clock says how expressions hold times, which they see in the tables' zone.
type clock struct {
	zone *time.Location
	// isWall says that times are taken as written. Each is then held as that reading in UTC, where
	// none is skipped or repeated. Otherwise times are instants, and their text is in UTC, as a log format's is.
	isWall bool
}

// converterOptions returns the options under which a converter gives the text that parse takes.
func (c clock) converterOptions(options convert.Options) convert.Options {
	if c.isWall {
		return options
	}
	if options.AsWritten {
		options.Zone = c.zone
	}
	options.TableZone, options.AsWritten = time.UTC, false
	return options
}

func (c clock) parse(text string) (value, error) {
	t, err := time.Parse(time.DateTime, text)
	if c.isWall {
		return t, err
	}
	return t.In(c.zone), err
}

// zoned returns a time with the offset that it has in the tables' zone.
func (c clock) zoned(t time.Time) time.Time {
	if !c.isWall {
		return t
	}
	in := func(zone *time.Location) time.Time {
		return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), zone)
	}
	return in(time.FixedZone(in(c.zone).Zone()))
}

// appendValue appends a value as a converter takes it.
func appendValue(dst []byte, v value) ([]byte, error) {
	switch v := v.(type) {
	case bool:
		if v {
			return append(dst, '1'), nil
		}
		return append(dst, '0'), nil
	case int:
		return strconv.AppendInt(dst, int64(v), 10), nil
	case decimal.Decimal:
		return append(dst, v.String()...), nil
	case time.Time:
		if year := v.UTC().Year(); year < 1 || year > 9999 {
			return dst, errTimeRange
		}
		return v.UTC().AppendFormat(dst, timeLayout), nil
	default:
		return append(dst, v.(string)...), nil
	}
}

// newTimeReader returns a function that reads text as a column of times would. Text that names no
// zone is in the input's, or if isInTableZone is set in the tables'.
func (e *Evaluator) newTimeReader(isInTableZone bool) (func(string) (value, error), error) {
	options := e.options
	options.AsWritten = options.AsWritten || isInTableZone
	converter, err := e.newConverter(preciseTime, specs.Source{}, shards.PlainText, e.clock.converterOptions(options))
	return func(written string) (value, error) {
		converted, _, err := converter.Convert([]byte(written))
		if err != nil {
			return nil, fmt.Errorf("the time %w", err)
		}
		if converted == nil {
			return nil, nil
		}
		return e.clock.parse(asString(converted))
	}, err
}
