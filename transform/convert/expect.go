package convert

import (
	"bytes"
	"strconv"
	"unsafe"

	"stageload/shards"
)

// Expect says that the values from now on were printed from binary ones of a type, as package parquet does it: an integer
// with no zeros before it, a decimal with all of its scale, a float with the fewest digits, and a time in full. Their
// spelling then needs no check. Their range still gets one, since a file may hold more than its type says.
// The zero Type promises nothing.
func (c *Converter) Expect(printed shards.Type) {
	t, source := c.column.Type, &c.source
	isPlain := printed != (shards.Type{}) && printed.Kind == t.Kind && source.Constant == nil && !source.DecimalComma && source.Thousands == ""
	hasSign := !t.Unsigned || printed.Unsigned
	passes := isPlain && hasSign && len(source.Nulls) == 0
	switch f := c.fit.(type) {
	case *integerFitter:
		c.passBelow = 0
		if passes {
			c.passBelow = len(f.most)
		}
	case *decimalFitter:
		c.passBelow = 0
		if passes && printed.Scale == t.Scale {
			c.passBelow = t.Size + min(t.Scale, 1) + 1
		}
	case *floatFitter:
		f.isShortest = isPlain && hasSign && t.Size == 8
	case *timeFitter:
		f.isShaped = isPlain && printed.Size == t.Size
	}
}

// asShortest is the quick way for a float that is printed with the fewest digits, which a DOUBLE always keeps.
// It returns nil for NaN, Infinity and -0.
func asShortest(dst, value []byte) []byte {
	digits := bytes.TrimPrefix(value, []byte("-"))
	if digits[0] > '9' || string(value) == "-0" {
		return nil
	}
	// A chunk has an exponent on those under 0.0001, and from a million on.
	isBelowMillion := len(digits) <= 6 || bytes.IndexByte(digits[:7], '.') >= 0
	if isBelowMillion && !bytes.HasPrefix(digits, []byte("0.0000")) && bytes.IndexByte(digits, 'e') < 0 {
		return value
	}
	x, err := strconv.ParseFloat(unsafe.String(&value[0], len(value)), 64) // which keeps none of its argument
	if err != nil {
		return nil
	}
	return strconv.AppendFloat(dst, x, 'g', -1, 64)
}
