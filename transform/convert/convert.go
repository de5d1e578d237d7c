// Package convert turns the values of records into those of columns.
//
// LOAD DATA LOCAL cuts, clips and rounds what does not fit, at times with no warning, so this
// is the only check that a value gets. Its errors read on from a column's name.
package convert

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"time"

	"stageload/shards"
	"stageload/stage/specs"
)

// Options are what all the columns of an input share.
type Options struct {
	// Zone is that of times that name none, and TableZone is that of the results. Nil is UTC.
	Zone, TableZone *time.Location
	// AsWritten says that times which name no zone are in the tables' zone, whichever that is.
	AsWritten bool
	// Tabular says that text which is not UTF-8 means a wrong --encoding.
	Tabular bool
	// RawBits says that a BIT may be written as its bytes, as SELECT INTO OUTFILE does.
	RawBits bool
	// Typed says that the values were printed from binary ones, as Parquet's are, and so have no character set to choose.
	Typed bool
}

// Converter fills one column, for one goroutine.
type Converter struct {
	passBelow   int // the length from which plain text, or a number that is expected, needs a closer look
	digitsBelow int // and that from which an integer does

	column   shards.Column
	source   specs.Source
	options  Options
	fit      fitter
	verbatim bool   // spaces and the empty value mean themselves
	fallback []byte // the constant or the default, converted
	// fallbackIsInstant says that the fallback depends on Options.TableZone.
	fallbackIsInstant bool

	out []byte // scratch for the result
}

// A fitter returns a value as a column of one type stores it, or nil for NULL. It may build the
// result in dst, which has room for any number or time.
type fitter interface {
	fit(dst, value []byte) (out []byte, altered bool, err error)
}

var errNull = errors.New("is empty, and the column is NOT NULL; give it a `default`")

// New returns the converter for a column, whose source field has the given type by default.
func New(column shards.Column, source specs.Source, field shards.Type, options Options) (*Converter, error) {
	options.Zone, options.TableZone = cmp.Or(options.Zone, time.UTC), cmp.Or(options.TableZone, time.UTC)
	fit, err := newFitter(column.Type, source, field, options)
	if err != nil {
		return nil, err
	}
	c := &Converter{
		column: column, source: source, options: options, fit: fit,
		verbatim: isVerbatim(column.Type), out: make([]byte, 0, 128),
	}
	if source.Constant == nil && len(source.Nulls) == 0 {
		switch t := column.Type; t.Kind {
		case shards.Integer:
			c.digitsBelow = len(newIntegerFitter(t, source).most)
		case shards.VarChar:
			c.passBelow = t.Size + 1
		case shards.Text:
			c.passBelow = int(min(t.MaxBytes()+1, math.MaxInt32))
		}
	}
	switch {
	case source.Constant != nil:
		c.fallback, err = c.literal("constant", *source.Constant)
	case source.Default != nil:
		c.fallback, err = c.literal("default", *source.Default)
	}
	if err != nil {
		return nil, err
	}
	return c, nil
}

func newFitter(t shards.Type, source specs.Source, field shards.Type, options Options) (fitter, error) {
	if err := checkSpelling(t, source); err != nil {
		return nil, err
	}
	switch t.Kind {
	case shards.Date, shards.Time, shards.DateTime, shards.Timestamp:
		return newTimeFitter(t, source, field, options)
	}
	if source.Layout != "" {
		return nil, fmt.Errorf("`layout` is for dates and times, and the column is %s; give it a type such as DATETIME", t)
	}
	switch t.Kind {
	case shards.Integer:
		return newIntegerFitter(t, source), nil
	case shards.Decimal:
		return &decimalFitter{t: t, source: source, notation: notationOf(source)}, nil
	case shards.Float:
		if t.IsScaledFloat() {
			return &scaledFitter{t: t, source: source, notation: notationOf(source), typed: options.Typed}, nil
		}
		return &floatFitter{t: t, source: source, notation: notationOf(source), typed: options.Typed}, nil
	case shards.Bit:
		return newBitFitter(t, source, field, options), nil
	case shards.Year:
		return yearFitter{}, nil
	case shards.Enum:
		return newEnumFitter(t), nil
	case shards.Set:
		return newSetFitter(t, source), nil
	case shards.UUID:
		return uuidFitter{takesBytes: field.IsBinary()}, nil
	case shards.Inet4, shards.Inet6:
		return addressFitter{t: t}, nil
	case shards.JSON:
		return &jsonFitter{round: source.Round, typed: options.Typed}, nil
	case shards.Binary, shards.VarBinary, shards.Blob:
		return &binaryFitter{t: t, cut: source.Cut, swapUUID: source.SwapUUID}, nil
	default:
		return &textFitter{t: t, cut: source.Cut, tabular: options.Tabular, typed: options.Typed}, nil
	}
}

// checkSpelling refuses a way of writing values that does not suit the column.
func checkSpelling(t shards.Type, source specs.Source) error {
	switch {
	case source.Bits != "" && t.Kind != shards.Bit:
		return fmt.Errorf("`bits` is for BIT columns, and the column is %s", t)
	case source.Bytes != "" && (!t.IsBinary() || source.Value != "" || source.Constant != nil):
		return errors.New("`bytes` is for a binary column that reads a field")
	case source.Booleans && (t.Kind != shards.Integer || t.Size != 1):
		return fmt.Errorf("`booleans` is for TINYINT, and the column is %s", t)
	case source.SwapUUID && !TakesUUID(t):
		return fmt.Errorf("`swap-uuid` is for BINARY(16), and the column is %s", t)
	case source.Thousands == "":
		return nil
	case !t.IsNumber():
		return fmt.Errorf("`thousands` is for numbers, and the column is %s; give it a type such as DECIMAL(12,2)", t)
	case source.Thousands == "," && source.DecimalComma:
		return errors.New("`thousands` and `decimal-comma` both take the comma; leave out one of the two")
	case source.Thousands == "." && !source.DecimalComma:
		return errors.New("`thousands` takes the point, which then cannot mark a fraction; set `decimal-comma` too")
	default:
		return nil
	}
}

// literal converts a value from the job file, which is written plainly or else like the input's.
func (c *Converter) literal(key, text string) ([]byte, error) {
	var firstErr error
	own, options := c.source, c.options
	options.RawBits = false
	for _, spelling := range []specs.Source{{SwapUUID: own.SwapUUID}, {Layout: own.Layout, DecimalComma: own.DecimalComma, Thousands: own.Thousands, Bits: own.Bits}} {
		reader, err := New(c.column, spelling, shards.PlainText, options)
		if err != nil {
			return nil, err
		}
		out, _, err := reader.Convert([]byte(text))
		if err == nil {
			c.fallbackIsInstant = reader.MetInstant()
			return bytes.Clone(out), nil
		}
		firstErr = cmp.Or(firstErr, err)
	}
	return nil, fmt.Errorf("the `%s` %w", key, firstErr)
}

// MetInstant reports whether any result so far may depend on Options.TableZone.
func (c *Converter) MetInstant() bool {
	times, ok := c.fit.(*timeFitter)
	return c.fallbackIsInstant || ok && times.metInstant
}

// Passes is a quick test that Convert would return a value as it is. Text must be plain ASCII.
func (c *Converter) Passes(value []byte) bool { return value != nil && len(value) < c.passBelow }

// PassesAsInteger is a quick test that a value is an integer that Convert would return as it is.
func (c *Converter) PassesAsInteger(value []byte) bool {
	return len(value) < c.digitsBelow && len(value) > 0 && value[0] != '0' && allDigits(value)
}

// Convert returns a value as MySQL will print it once stored, but a BIT as its number and without
// ZEROFILL's zeros; or it says why the column cannot hold it.
// Nil is NULL. The result is valid until the next call, and altered says that it was
// rounded or cut, as the source allows.
func (c *Converter) Convert(value []byte) (out []byte, altered bool, err error) {
	if !c.verbatim {
		value = trim(value)
	}
	if value != nil && c.source.Constant == nil && !c.meansNull(value) {
		if out, altered, err = c.fit.fit(c.out, value); out != nil || err != nil {
			return out, altered, err
		}
	}
	if c.fallback == nil && c.column.NotNull {
		return nil, false, errNull
	}
	return c.fallback, false, nil
}

func (c *Converter) meansNull(value []byte) bool {
	for _, null := range c.source.Nulls {
		if null == string(value) {
			return true
		}
	}
	return false
}

// isVerbatim reports whether a value may be text or bytes, in which a space is like any other.
func isVerbatim(t shards.Type) bool {
	return t.IsText() || t.IsBinary() || t.Kind == shards.Bit || t.Kind == shards.UUID
}

// trim removes surrounding spaces, and returns nil if that leaves nothing.
func trim(value []byte) []byte {
	if len(value) > 0 && value[0]-'0' <= 9 && value[len(value)-1]-'0' <= 9 {
		return value
	}
	value = bytes.TrimSpace(value)
	if len(value) == 0 {
		return nil
	}
	return value
}

// reject returns the reason of a reject, which shows the value and then what is wrong with it.
func reject(value []byte, reason string) error {
	return fmt.Errorf("is %s, %s", shards.Excerpt(value), reason)
}

func outOfRange(value []byte, t shards.Type) error {
	return reject(value, "out of range for "+t.String())
}

func wouldRound(value []byte, t shards.Type) error {
	return reject(value, "which "+t.String()+" would round; choose a finer type, or set `round`")
}
