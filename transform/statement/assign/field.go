package assign

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"stageload/shards"
	"stageload/stage/specs"
	"stageload/transform/convert"
	"stageload/transform/statement/assign/collation"
	"stageload/transform/statement/assign/datetime"
	"stageload/transform/statement/assign/number"
)

func (c *compiler) field(name string) (node, error) {
	i, isField := c.fields[strings.ToLower(name)]
	switch {
	case isVariable(name) && (!isField || !c.hasValue[i]):
		return node{}, fmt.Errorf("the variable %.64q is not in the column list; add it there, or write its value", name)
	case !isField || !c.hasValue[i]:
		return node{}, fmt.Errorf("the column %.64q is read before it has a value; add it to the column list, or assign it first", name)
	case isVariable(name) && c.hasNamesake(name):
		return node{}, fmt.Errorf("MySQL may take the variable %.64q for another, since it ignores accents; give them names in ASCII", name)
	case isVariable(name):
		return c.row.field(i, c.file.variables), nil
	case c.columns[i].Type.Kind == 0:
		return c.row.field(i, columnText), nil
	default:
		return c.column(name, i)
	}
}

// plainName matches the names that no collation takes for one another, unless they differ only in case.
var plainName = regexp.MustCompile(`^@?\w+$`)

// hasNamesake reports whether another variable may differ from one only in its accents.
func (c *compiler) hasNamesake(variable string) bool {
	names, own, others := collation.Named("utf8mb4_general_ci"), strings.ToLower(variable), c.unusual
	if !plainName.MatchString(variable) {
		others = slices.Collect(maps.Keys(c.fields))
	}
	return slices.ContainsFunc(others, func(other string) bool {
		order := names.Compare([]byte(own), []byte(other))
		return other != own && (order == collation.Equal || order == collation.Undecided)
	})
}

// field returns the node for a field's text.
func (r *row) field(i int, t textType) node {
	result := &value{kind: textKind}
	return node{valueType: valueType{kind: textKind, textType: t}, origin: fromVariable, evaluate: func() (*value, error) {
		if result.text = r.record[i]; result.text == nil {
			return null, nil
		}
		return result, nil
	}}
}

// column returns the node for what a column stores of its field.
func (c *compiler) column(name string, i int) (node, error) {
	column, source, isTimestamp := c.columns[i], specs.Source{}, c.columns[i].Type.Kind == shards.Timestamp
	t, isReadable := typeOfColumn(column.Type)
	if !isReadable {
		return node{}, fmt.Errorf("the %s column %q cannot be read; read the field into a variable, and use that", column.Type, name)
	}
	switch column.Type.Kind {
	case shards.Bit:
		source.Bits = specs.BitsBytes
	case shards.Timestamp: // it reads back as the session's clock shows it
		column.Type.Kind = shards.DateTime
	}
	options := convert.Options{Zone: c.zone, TableZone: c.zone, AsWritten: true, Tabular: true, Typed: column.Type.Kind == shards.Float}
	converter, err := convert.New(column, source, shards.PlainText, options)
	if err != nil {
		return node{}, err
	}
	r, result := c.row, &value{width: number.ColumnWidth}
	n := node{valueType: t, origin: fromColumn, evaluate: func() (*value, error) {
		stored, _, err := converter.Convert(r.record[i])
		r.metInstant = r.metInstant || converter.MetInstant()
		switch {
		case err != nil:
			return nil, fmt.Errorf("the column %q %w", name, err)
		case r.record[i] == nil:
			return null, nil
		case stored == nil || !result.setStored(stored, t.kind, column.Type):
			return nil, fmt.Errorf("the column %q is %s, which SET cannot read as MySQL does; read the field into a variable, and use that",
				name, shards.Excerpt(r.record[i]))
		case isTimestamp && isRepeated(result.time.Wall, c.zone):
			return nil, fmt.Errorf("the column %q is %s, which the clocks show twice; read the field into a variable, and use that", name, shards.Excerpt(stored))
		case t.kind == doubleKind && result.double == 0 && bytes.HasPrefix(r.record[i], []byte("-")): // convert drops the sign of -0
			result.double = math.Copysign(0, -1)
		}
		return result, nil
	}}
	if column.Type.Kind == shards.Year {
		n.origin = fromYearColumn
	}
	return n, nil
}

func typeOfColumn(column shards.Type) (t valueType, isReadable bool) {
	switch column.Kind {
	case shards.Integer:
		t = valueType{kind: integerKind, isUnsigned: column.Unsigned}
	case shards.Year:
		t = valueType{kind: integerKind, isUnsigned: true}
	case shards.Bit:
		t = valueType{kind: integerKind, isUnsigned: true, notText: "a BIT column"}
	case shards.Decimal:
		t = valueType{kind: decimalKind, scale: column.Scale}
	case shards.Float:
		if t.kind = doubleKind; column.Size == 4 {
			t.notText = "a FLOAT column"
		}
	case shards.Date:
		t = timeType(datetime.Date, 0)
	case shards.Time:
		t = timeType(datetime.Time, column.Size)
	case shards.DateTime, shards.Timestamp:
		t = timeType(datetime.DateTime, column.Size)
	case shards.Char, shards.VarChar, shards.Text:
		t = valueType{kind: textKind, textType: columnText}
	case shards.Enum, shards.Set:
		t = valueType{kind: textKind, textType: columnText, notNumber: "an ENUM or SET column"}
	case shards.Binary, shards.VarBinary, shards.Blob:
		t = valueType{kind: textKind, textType: fieldBytes}
	}
	if column.Zerofill {
		t.notText = "a ZEROFILL column"
	}
	return t, t.kind != nullKind && !column.IsScaledFloat()
}

// setStored reads what convert has made of a field.
func (v *value) setStored(stored []byte, k kind, column shards.Type) (ok bool) {
	switch v.kind = k; k {
	case integerKind:
		v.integer, ok = number.ParseInteger(stored)
	case doubleKind:
		if v.double, ok = number.ParseDouble(stored); column.Size == 4 {
			v.double = float64(float32(v.double))
		}
	case timeKind:
		if column.Kind == shards.Time {
			v.time, ok = datetime.ParseTimeOfDay(stored)
		} else {
			v.time, ok = datetime.ParsePrinted(stored)
		}
	default:
		v.text, v.scale, ok = stored, column.Scale, true
	}
	return ok
}
