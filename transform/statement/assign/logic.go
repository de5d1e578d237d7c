package assign

import (
	"cmp"
	"errors"

	"stageload/transform/charset"
	"stageload/transform/statement/assign/datetime"
)

// asTruth returns a node whose values are trueValue, falseValue and null.
func asTruth(n node) (node, error) {
	n, err := asNumber(n)
	if err != nil {
		return node{}, err
	}
	evaluate := n.evaluate
	return node{valueType: truthType, constant: n.constant, evaluate: func() (*value, error) {
		v, err := evaluate()
		if err != nil || v.kind == nullKind {
			return null, err
		}
		x, err := v.asDouble()
		return truthValue(x != 0), err
	}}, nil
}

func not(arg node) (node, error) {
	arg, err := asTruth(arg)
	if err != nil {
		return node{}, err
	}
	return folded(truthType, []node{arg}, func() (*value, error) {
		v, err := arg.evaluate()
		if err != nil || v == null {
			return null, err
		}
		return truthValue(v == falseValue), nil
	}), nil
}

// connective is OR if a true argument decides it, and AND if a false one does.
func connective(args []node, isDecidedBy bool) (node, error) {
	args, err := each(args, asTruth)
	if err != nil {
		return node{}, err
	}
	return folded(truthType, args, func() (*value, error) {
		result := truthValue(!isDecidedBy)
		for i := range args {
			v, err := args[i].evaluate()
			if err != nil || v == truthValue(isDecidedBy) {
				return v, err
			}
			if v == null {
				result = null
			}
		}
		return result, nil
	}), nil
}

func isNull(arg node) node {
	return folded(truthType, []node{arg}, func() (*value, error) {
		v, err := arg.evaluate()
		return truthValue(err == nil && v.kind == nullKind), err
	})
}

func (c *compiler) ifElse(condition, then, otherwise node) (node, error) {
	condition, err := asTruth(condition)
	if err != nil {
		return node{}, err
	}
	t := commonType(then, otherwise)
	switch t.kind {
	case textKind:
		err = cmp.Or(checkText(then), checkText(otherwise))
		then, otherwise = c.recoded(then, t.textType), c.recoded(otherwise, t.textType)
	case timeKind:
		if t.timeKind != datetime.Time && (then.timeKind == datetime.Time || otherwise.timeKind == datetime.Time) {
			err = errors.New("IF chooses between a date and a time of day; give both branches a date, or neither")
		}
		then, otherwise = c.row.widened(then, t), c.row.widened(otherwise, t)
	}
	if err != nil {
		return node{}, err
	}
	return folded(t, []node{condition, then, otherwise}, func() (*value, error) {
		switch v, err := condition.evaluate(); {
		case err != nil:
			return nil, err
		case v == trueValue:
			return then.evaluate()
		default:
			return otherwise.evaluate()
		}
	}), nil
}

// widened returns a node whose times print as those of a type that holds them.
func (r *row) widened(n node, t valueType) node {
	return r.mapped(t, n, func(result, v *value) error {
		result.setTime(datetime.Value{Kind: t.timeKind, Wall: v.time.Wall, Digits: t.scale})
		return nil
	})
}

// commonType returns the type of IF, given its branches.
func commonType(a, b node) valueType {
	if a.kind < b.kind {
		a, b = b, a
	}
	t := a.valueType
	t.notNumber, t.notText = cmp.Or(a.notNumber, b.notNumber), cmp.Or(a.notText, b.notText)
	switch {
	case b.kind == nullKind:
	case a.kind.isNumber():
		t.scale, t.isUnsigned = max(a.scale, b.scale), a.isUnsigned && b.isUnsigned
	case b.kind == timeKind && a.kind == timeKind:
		if t.scale = max(a.scale, b.scale); a.timeKind != b.timeKind {
			t.timeKind = datetime.DateTime
		}
	default:
		t.kind, t.textType = textKind, commonText(a, b)
	}
	return t
}

func (c *compiler) nullIf(a, b node) (node, error) {
	// MySQL converts such a constant for the comparison, and returns it converted.
	if a.kind == textKind && a.constant != nil && !charset.IsASCII(a.constant.text) && commonText(a, b).encoding != a.encoding {
		return node{}, errors.New("NULLIF starts with a literal outside ASCII, and compares it in another character set; write it with IF")
	}
	t := a.valueType
	if t.kind == timeKind {
		t.kind = textKind
	}
	// The comparison gets the value that is also the result, so that the time does not double with each NULLIF that is nested.
	first, compared, evaluate := a.constant, a, a.evaluate
	compared.evaluate = func() (*value, error) { return first, nil }
	isEqual, err := c.comparison("=", []node{compared, b})
	if err != nil {
		return node{}, err
	}
	return folded(t, []node{a, b}, func() (_ *value, err error) {
		if first, err = evaluate(); err != nil {
			return nil, err
		}
		v, err := isEqual.evaluate()
		if err != nil || v.kind != nullKind && v.integer.Magnitude != 0 {
			return null, err
		}
		return first, nil
	}), nil
}
