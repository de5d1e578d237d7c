package assign

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"stageload/shards"
	"stageload/transform/charset"
	"stageload/transform/statement/assign/collation"
	"stageload/transform/statement/assign/datetime"
	"stageload/transform/statement/assign/number"
)

// comparer returns the order of two values that are not NULL.
type comparer func(a, b *value) (collation.Order, error)

// comparable chooses how MySQL compares some nodes, and converts them for that.
func (c *compiler) forComparison(args []node) ([]node, comparer, error) {
	switch {
	case slices.ContainsFunc(args, func(n node) bool { return n.origin == fromYearColumn }):
		return nil, nil, errors.New("a YEAR column cannot be compared; read the field into a variable, and use that")
	case slices.ContainsFunc(args, func(n node) bool { return n.kind.isNumber() }):
		args, err := each(args, asNumber)
		if err != nil {
			return nil, nil, err
		}
		if !slices.ContainsFunc(args, func(n node) bool { return n.kind > decimalKind }) {
			return args, c.row.compareExactly, nil
		}
		for i, arg := range args {
			args[i] = c.row.withDouble(arg)
		}
		return args, c.row.compareDoubles, nil
	case slices.ContainsFunc(args, func(n node) bool { return n.kind == timeKind }):
		args, err := each(args, c.asDateTime)
		if len(args) > 2 && args[0].kind != timeKind {
			err = errors.New("IN looks for a text among times; compare them with =")
		}
		return args, compareTimes, err
	default:
		t := commonText(args...)
		args, err := c.asTexts(args, t)
		return args, c.textComparer(t), err
	}
}

func (c *compiler) textComparer(t textType) comparer {
	return func(a, b *value) (_ collation.Order, err error) {
		defer c.row.forgetFrom(len(c.row.texts))
		left, right := a.text, b.text
		if t.encoding == inSingleBytes && !t.collation.ComparesBytes() {
			if left, err = c.file.recode(c.row, left, inSingleBytes, inUTF8); err == nil {
				right, err = c.file.recode(c.row, right, inSingleBytes, inUTF8)
			}
		}
		order := t.collation.Compare(left, right)
		if t.encoding == inUnknownSet && order != collation.Equal && (!charset.IsASCII(left) || !charset.IsASCII(right)) {
			order = max(order, collation.Unequal)
		}
		return order, err
	}
}

func (r *row) compareExactly(a, b *value) (collation.Order, error) {
	if a.kind == integerKind && b.kind == integerKind {
		return collation.Order(a.integer.Compare(b.integer)), nil
	}
	defer r.forgetFrom(len(r.texts))
	left, errLeft := r.numeral(a)
	right, errRight := r.numeral(b)
	return collation.Order(number.CompareDecimals(left, right)), cmp.Or(errLeft, errRight)
}

// withDouble returns a node whose values are unchanged, but have their field double set too.
func (r *row) withDouble(n node) node {
	return r.mapped(n.valueType, n, func(result, v *value) (err error) {
		*result = *v
		result.double, err = v.asDouble()
		return err
	})
}

// doubleDigits is how many digits every DOUBLE keeps.
const doubleDigits = 15

var errCloseNumbers = errors.New("two numbers differ by less than a DOUBLE shows, so that MySQL's answer depends on its plan; compare numbers of one type")

// compareDoubles takes care over ties, since MySQL turns some constants into the exact type of what they are compared with.
func (r *row) compareDoubles(a, b *value) (collation.Order, error) {
	x, y := a.double, b.double
	if x != y || min(a.kind, b.kind) > decimalKind {
		return collation.Order(cmp.Compare(x, y)), nil
	}
	if len(a.text) <= doubleDigits && len(b.text) <= doubleDigits && x < 1e15 && x > -1e15 {
		return collation.Equal, nil
	}
	if order, err := r.compareExactly(a, b); err != nil || order != collation.Equal {
		return 0, errCloseNumbers
	}
	return collation.Equal, nil
}

// asDateTime returns a node whose values are all dates, with or without a time, or NULL.
func (c *compiler) asDateTime(n node) (node, error) {
	if n.kind == timeKind && n.timeKind == datetime.Time {
		return node{}, errors.New("a time of day cannot be compared; compare the text that it was read from")
	}
	return c.row.mapped(n.valueType, n, func(result, v *value) error {
		if v.kind == timeKind && v.time.Kind != datetime.Time {
			result.setTime(v.time)
			return nil
		}
		text, err := c.row.print(v)
		t, ok := datetime.ParsePrinted(bytes.TrimRight(text, " "))
		if err != nil || !ok {
			return fmt.Errorf("%s is compared with a time; write it like 2024-03-05 10:00:00, or read it with STR_TO_DATE", shards.Excerpt(text))
		}
		result.setTime(t)
		return nil
	}), nil
}

func compareTimes(a, b *value) (collation.Order, error) {
	return collation.Order(a.time.Wall.Compare(b.time.Wall)), nil
}
