package assign

import (
	"cmp"
	"errors"
	"fmt"

	"stageload/shards"
	"stageload/transform/statement/assign/datetime"
	"stageload/transform/statement/assign/number"
)

// kind is a family of MySQL's types. Of two kinds of number, the later one holds both.
type kind int

const (
	nullKind kind = iota
	integerKind
	decimalKind
	doubleKind
	timeKind
	textKind
)

func (k kind) isNumber() bool { return k >= integerKind && k <= doubleKind }

// value is the result of an expression for one row. IF and NULLIF hand on an argument as it is, so a value
// may be of another kind than its expression.
type value struct {
	kind kind
	// text is a text, which is never nil, or a DECIMAL's plain numeral.
	text []byte
	// scale is how many digits after the point are printed of a DECIMAL.
	scale   int
	integer number.Integer
	double  float64
	// width is the room in which a DOUBLE is printed, or 0 for the usual.
	width int
	time  datetime.Value
}

var (
	null       = &value{}
	falseValue = &value{kind: integerKind}
	trueValue  = &value{kind: integerKind, integer: number.Integer{Magnitude: 1}}
)

func truthValue(isTrue bool) *value {
	if isTrue {
		return trueValue
	}
	return falseValue
}

func (v *value) setText(text []byte) {
	if v.kind, v.text = textKind, text; text == nil {
		v.text = []byte{}
	}
}

func (v *value) setInteger(n number.Integer) { v.kind, v.integer = integerKind, n }

func (v *value) setDecimal(numeral []byte, scale int) {
	v.kind, v.text, v.scale = decimalKind, numeral, scale
}

func (v *value) setDouble(x float64) { v.kind, v.double = doubleKind, x }

func (v *value) setTime(t datetime.Value) { v.kind, v.time = timeKind, t }

func notNumber(text []byte) error {
	return fmt.Errorf("%s is not a number; correct the line, or test for the value with IF or NULLIF", shards.Excerpt(text))
}

// asDouble is for a number or a text.
func (v *value) asDouble() (float64, error) {
	switch v.kind {
	case integerKind:
		return v.integer.Double(), nil
	case doubleKind:
		return v.double, nil
	}
	x, ok := number.ParseDouble(v.text)
	if !ok {
		return 0, notNumber(v.text)
	}
	return x, nil
}

// row is what the expressions of a statement share while they work on one record.
type row struct {
	record [][]byte
	// texts holds all that has been built for the record.
	texts      []byte
	metInstant bool
}

// keep takes r.texts with something appended, and returns that something.
func (r *row) keep(extended []byte) []byte {
	start := len(r.texts)
	r.texts = extended
	return extended[start:len(extended):len(extended)]
}

// forgetFrom frees the texts that were kept since the row had so many bytes of them.
func (r *row) forgetFrom(length int) { r.texts = r.texts[:length] }

// numeral returns a number or a text as a DECIMAL.
func (r *row) numeral(v *value) ([]byte, error) {
	switch v.kind {
	case integerKind:
		return r.keep(v.integer.Append(r.texts)), nil
	case decimalKind:
		return v.text, nil
	case doubleKind:
		return r.keep(number.AppendShortest(r.texts, v.double)), nil
	}
	extended, ok := number.AppendPlain(r.texts, v.text)
	if !ok {
		return nil, notNumber(v.text)
	}
	return r.keep(extended), nil
}

var errLongDouble = errors.New("a DOUBLE has too many digits for its text; use a longer column, or one for numbers")

// print returns a value as text.
func (r *row) print(v *value) ([]byte, error) {
	switch v.kind {
	case integerKind:
		return r.keep(v.integer.Append(r.texts)), nil
	case decimalKind:
		return r.keep(number.AppendRounded(r.texts, v.text, v.scale)), nil
	case timeKind:
		return r.keep(v.time.Append(r.texts)), nil
	case doubleKind:
		extended, ok := number.AppendDouble(r.texts, v.double, cmp.Or(v.width, number.TextWidth))
		if !ok {
			return nil, errLongDouble
		}
		return r.keep(extended), nil
	default:
		return v.text, nil
	}
}
