package assign

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"strconv"

	"stageload/shards"
	"stageload/transform/statement/assign/number"
)

// numberStorer is for a node whose type is a number. MySQL converts by that type, whichever branch of IF a value is from.
func (r *row) numberStorer(n node, column shards.Type) (storer, error) {
	switch {
	case column.Kind == shards.Float:
		return func(v *value) ([]byte, error) { return r.storeFloat(v, column) }, nil
	case column.IsNumber():
		return func(v *value) ([]byte, error) { return r.storeExact(v, n.kind, column) }, nil
	case isPlainText(column) || column.IsBinary():
		return r.printingStorer(n, column), checkText(n)
	case column.Kind == shards.Time || column.Kind == shards.JSON || column.NeedsMariaDB():
		return nil, cannotStore("a number", column)
	}
	members := column.Members()
	return func(v *value) ([]byte, error) {
		numeral, err := r.numeral(v)
		if err != nil {
			return nil, err
		}
		whole, fraction := number.Split(numeral)
		code, ok := number.ParseInteger(whole)
		if ok && number.IsZero(fraction) && !number.IsNegative(numeral) && (n.kind != doubleKind || code.Magnitude < 1<<53) {
			if extended, ok := appendCoded(r.texts, code.Magnitude, column, members); ok {
				return r.keep(extended), nil
			}
		}
		return nil, fmt.Errorf("the number %s stands for no value of %s; correct the line, or compute a text", shards.Excerpt(numeral), column)
	}, nil
}

func outOfRange(numeral []byte, column shards.Type) error {
	return fmt.Errorf("the result %s is out of range for %s; correct the line, or choose a wider type", shards.Excerpt(numeral), column)
}

// storeExact is for the integers and DECIMAL. A DOUBLE's half rounds to the even integer, and any other away from zero.
func (r *row) storeExact(v *value, k kind, column shards.Type) (_ []byte, err error) {
	if k == doubleKind {
		x, err := v.asDouble()
		if err != nil {
			return nil, err
		}
		if column.Kind == shards.Integer {
			if x = math.RoundToEven(x); x == 0 {
				x = 0 // not -0
			}
			return r.keep(strconv.AppendFloat(r.texts, x, 'f', 0, 64)), nil
		}
		v = &value{kind: doubleKind, double: x}
	}
	numeral, err := r.numeral(v)
	if err != nil {
		return nil, err
	}
	if column.Unsigned && number.IsNegative(numeral) {
		return nil, outOfRange(numeral, column)
	}
	return r.keep(number.AppendRounded(r.texts, numeral, column.Scale)), nil
}

func (r *row) storeFloat(v *value, column shards.Type) ([]byte, error) {
	x, err := v.asDouble()
	if err != nil {
		return nil, err
	}
	stored, isInRange := x, column.Size == 8 || math.Abs(x) <= math.MaxFloat32
	if column.IsScaledFloat() {
		stored, isInRange = column.StoreScaled(x)
	}
	switch {
	case !isInRange || column.Unsigned && x < 0:
		return nil, outOfRange(strconv.AppendFloat(nil, x, 'g', -1, 64), column)
	case column.IsScaledFloat():
		return r.keep(column.AppendScaled(r.texts, stored)), nil
	case column.Size == 4:
		return r.keep(shards.AppendFloat32(r.texts, float64(float32(x)))), nil
	default:
		return r.keep(strconv.AppendFloat(r.texts, x, 'g', -1, 64)), nil
	}
}

// printingStorer is for columns of text or bytes. They get all the digits that a DECIMAL holds, and as many of a DOUBLE as fit.
func (r *row) printingStorer(n node, column shards.Type) storer {
	width := column.Size
	if column.Kind == shards.Text || column.Kind == shards.Blob {
		if width = number.TextWidth; n.origin == fromColumn {
			width = number.ColumnWidth
		}
	}
	return func(v *value) ([]byte, error) {
		if n.kind != doubleKind {
			return r.numeral(v)
		}
		x, err := v.asDouble()
		if err != nil {
			return nil, err
		}
		return r.print(&value{kind: doubleKind, double: x, width: width})
	}
}

// appendCoded appends the value for which a whole number stands, in a column that is not for numbers.
func appendCoded(dst []byte, code uint64, column shards.Type, members []string) ([]byte, bool) {
	switch column.Kind {
	case shards.Bit:
		var all [8]byte
		binary.BigEndian.PutUint64(all[:], code)
		return append(dst, all[8-bitBytes(column):]...), bits.Len64(code) <= column.Size
	case shards.Enum:
		if code < 1 || code > uint64(len(members)) {
			return dst, false
		}
		return append(dst, members[code-1]...), true
	case shards.Set:
		for i, member := range members {
			if code&(1<<i) != 0 {
				if code&(1<<i-1) != 0 {
					dst = append(dst, ',')
				}
				dst = append(dst, member...)
			}
		}
		return dst, bits.Len64(code) <= len(members)
	case shards.Year:
		if code > 0 && code < 100 {
			code = 1970 + (code+30)%100
		}
		return strconv.AppendUint(dst, code, 10), code >= 1901 && code <= 2155
	default: // a date, as in 20240305 or 20240305100000
		return strconv.AppendUint(dst, code, 10), code >= 1000_01_01 && code <= 9999_12_31 || code >= 1000_01_01_000000 && code <= 9999_12_31_235959
	}
}
