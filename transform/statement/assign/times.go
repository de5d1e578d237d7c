package assign

import (
	"errors"
	"fmt"
	"time"

	"stageload/shards"
	"stageload/stage/chunk"
	"stageload/transform/charset"
	"stageload/transform/statement/assign/datetime"
	"stageload/transform/statement/assign/number"
)

func timeType(k datetime.Kind, digits int) valueType {
	return valueType{kind: timeKind, timeKind: k, scale: digits, notNumber: "a date or a time"}
}

func formatOf(function string, format node) (string, error) {
	if format.constant == nil || format.constant.kind != textKind || len(format.constant.text) == 0 || format.encoding != inUTF8 {
		return "", fmt.Errorf("the format of %s must be a text in quotes, and not empty; choose between formats with IF around the whole call", function)
	}
	return string(format.constant.text), nil
}

func (c *compiler) strToDate(arg, formatArg node) (node, error) {
	format, err := formatOf("STR_TO_DATE", formatArg)
	if err != nil {
		return node{}, err
	}
	parser, err := datetime.NewParser(format)
	if err != nil {
		return node{}, fmt.Errorf("the format %.64q of STR_TO_DATE %w; change it, or complete the text with CONCAT", format, err)
	}
	t := commonText(arg)
	if t.encoding != inUTF8 && t.encoding != inBytes && !charset.IsASCII([]byte(format)) {
		return node{}, fmt.Errorf("the format %.64q of STR_TO_DATE is not ASCII, so it needs a variable of a file in UTF-8", format)
	}
	if arg, err = c.asText(arg, t); err != nil {
		return node{}, err
	}
	return c.row.mapped(timeType(parser.Kind, parser.Digits), arg, func(result, v *value) error {
		t, ok := parser.Parse(v.text)
		if !ok {
			return fmt.Errorf("STR_TO_DATE gets %s, which is no real time in its format; correct the line, or test for the value with IF or NULLIF", shards.Excerpt(v.text))
		}
		result.setTime(t)
		return nil
	}), nil
}

func (c *compiler) fromUnixTime(args []node) (node, error) {
	arg, err := asNumber(args[0])
	if err != nil {
		return node{}, err
	}
	r, digits := c.row, datetime.MaxDigits
	if arg.kind <= decimalKind {
		digits = min(digits, arg.scale)
	}
	moment := r.mapped(timeType(datetime.DateTime, digits), r.asDecimal(arg), func(result, v *value) error {
		r.metInstant = true
		return result.setUnixTime(v.text, digits, c.zone)
	})
	if len(args) == 1 {
		return moment, nil
	}
	return c.dateFormat(moment, args[1])
}

// lastUnixTime is the last second that FROM_UNIXTIME takes, in the year 3001. Outside its range it gives NULL, with no warning.
const lastUnixTime = 32536771199

var errHiddenDigits = errors.New("FROM_UNIXTIME gets more digits of a second than its type has; multiply its argument by 1e0")

// endOfZoneTables is where MySQL's tables of named zones end. It keeps their last offset from then on, but not the system's.
var endOfZoneTables = time.Date(2038, 1, 1, 0, 0, 0, 0, time.UTC)

var errPastZoneTables = errors.New("FROM_UNIXTIME gets a time after 2037, whose summer time depends on the server; write the date and time in the file")

func (v *value) setUnixTime(numeral []byte, digits int, zone *time.Location) error {
	whole, fraction := number.Split(numeral)
	seconds, ok := number.ParseInteger(whole)
	if !ok || !seconds.Fits(false) {
		return number.ErrOverflow
	}
	var nanos time.Duration
	for i := range 9 {
		if nanos *= 10; i < len(fraction) {
			nanos += time.Duration(fraction[i] - '0')
		}
	}
	nanos, isBeforeEpoch := nanos.Round(time.Microsecond), number.IsNegative(numeral) && (seconds.Magnitude > 0 || nanos > 0)
	if isBeforeEpoch || seconds.Magnitude > lastUnixTime || seconds.Magnitude == lastUnixTime && nanos == time.Second {
		*v = value{}
		return nil
	}
	// MySQL rounds what the clock shows, and not the instant.
	instant := time.Unix(int64(seconds.Magnitude), 0).In(zone)
	_, offset := instant.Zone()
	if instant.After(endOfZoneTables) {
		if _, last := endOfZoneTables.In(zone).Zone(); offset != last {
			return errPastZoneTables
		}
	}
	t := datetime.Value{Kind: datetime.DateTime, Wall: instant.UTC().Add(time.Duration(offset)*time.Second + nanos), Digits: digits}
	if !t.Rounded(digits).Wall.Equal(t.Wall) {
		return errHiddenDigits
	}
	t.Offset = chunk.AppendDSTOffset(nil, instant)
	v.setTime(t)
	return nil
}

// isRepeated reports whether a zone's clocks show a time twice.
func isRepeated(wall time.Time, zone *time.Location) bool {
	return chunk.IsRepeated(time.Date(wall.Year(), wall.Month(), wall.Day(), wall.Hour(), wall.Minute(), wall.Second(), 0, zone))
}

func (c *compiler) dateFormat(moment, formatArg node) (node, error) {
	format, err := formatOf("FROM_UNIXTIME", formatArg)
	if err != nil {
		return node{}, err
	}
	printer, err := datetime.NewPrinter(format)
	if err != nil {
		return node{}, fmt.Errorf("the format %.64q of FROM_UNIXTIME %w; compute the value in a generated column", format, err)
	}
	r := c.row
	return r.mapped(valueType{kind: textKind, textType: literalText}, moment, func(result, v *value) error {
		result.setText(r.keep(printer.Append(r.texts, v.time.Wall)))
		return nil
	}), nil
}
