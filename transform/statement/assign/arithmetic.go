package assign

import (
	"errors"
	"fmt"

	"stageload/transform/statement/assign/number"
)

// asNumber checks that a node has numbers, or texts that are read as such.
func asNumber(n node) (node, error) {
	switch {
	case n.origin == fromHexLiteral:
		return hexAsInteger(n)
	case n.notNumber != "":
		return node{}, fmt.Errorf("%s cannot be used as a number; compute the value in the file, or in a generated column", n.notNumber)
	default:
		return n, nil
	}
}

// operand is asNumber for arithmetic, in which the type of a bare NULL would give the result a fixed number of digits.
func operand(n node) (node, error) {
	if n.kind == nullKind {
		return node{}, errors.New("arithmetic on NULL is always NULL; write that")
	}
	return asNumber(n)
}

// asDouble returns a node whose values are all DOUBLE, or NULL.
func (r *row) asDouble(n node) node {
	return r.mapped(valueType{kind: doubleKind}, n, func(result, v *value) error {
		x, err := v.asDouble()
		result.setDouble(x)
		return err
	})
}

// asDecimal returns a node whose values are all DECIMAL, or NULL.
func (r *row) asDecimal(n node) node {
	return r.mapped(valueType{kind: decimalKind}, n, func(result, v *value) error {
		numeral, err := r.numeral(v)
		if err == nil && !number.FitsDecimal(numeral) {
			return number.ErrOverflow
		}
		result.setDecimal(numeral, n.scale)
		return err
	})
}

func (r *row) arithmetic(op number.Operator, args []node) (node, error) {
	args, err := each(args, operand)
	if err != nil {
		return node{}, err
	}
	a, b := args[0], args[1]
	integerType := valueType{kind: integerKind, isUnsigned: a.isUnsigned || b.isUnsigned && op != number.Remainder}
	switch widest := max(a.kind, b.kind); {
	case widest == integerKind && op != number.Divide:
		return r.strict(integerType, args, func(result *value, args []*value) error {
			n, err := op.Integers(args[0].integer, args[1].integer)
			if err != nil {
				return err
			}
			return result.setInRange(n, integerType.isUnsigned)
		}), nil
	case op == number.WholeDivide:
		return r.wholeDivision(integerType, a, b), nil
	case widest <= decimalKind:
		scale := op.Scale(a.scale, b.scale)
		return r.strict(valueType{kind: decimalKind, scale: scale}, []node{r.asDecimal(a), r.asDecimal(b)}, func(result *value, args []*value) error {
			extended, err := op.AppendDecimals(r.texts, args[0].text, args[1].text)
			result.setDecimal(r.keep(extended), scale)
			return err
		}), nil
	default:
		return r.strict(valueType{kind: doubleKind}, []node{r.asDouble(a), r.asDouble(b)}, func(result *value, args []*value) error {
			x, err := op.Doubles(args[0].double, args[1].double)
			result.setDouble(x)
			return err
		}), nil
	}
}

// wholeDivision is DIV, for which MySQL makes a DECIMAL of any operand that is not an integer.
func (r *row) wholeDivision(t valueType, a, b node) node {
	return r.strict(t, []node{r.asDecimal(a), r.asDecimal(b)}, func(result *value, args []*value) error {
		extended, err := number.WholeDivide.AppendDecimals(r.texts, args[0].text, args[1].text)
		if err != nil {
			return err
		}
		numeral := r.keep(extended)
		n, ok := number.ParseInteger(numeral)
		if !ok {
			return number.ErrOverflow
		}
		return result.setInRange(n, t.isUnsigned)
	})
}

func (v *value) setInRange(n number.Integer, isUnsigned bool) error {
	if !n.Fits(isUnsigned) {
		return number.ErrOverflow
	}
	v.setInteger(n)
	return nil
}

func (r *row) negation(arg node) (node, error) {
	arg, err := operand(arg)
	if err != nil {
		return node{}, err
	}
	t := valueType{kind: min(arg.kind, doubleKind), scale: arg.scale}
	if t.kind == integerKind && arg.constant != nil && negatesAsDecimal(arg.constant.integer, arg.origin) {
		t.kind = decimalKind
	}
	return r.mapped(t, arg, func(result, v *value) error {
		switch t.kind {
		case integerKind:
			return result.setInRange(v.integer.Negated(), false)
		case decimalKind:
			numeral, err := r.numeral(v)
			result.setDecimal(r.keep(number.AppendNegated(r.texts, numeral)), t.scale)
			return err
		default:
			x, err := v.asDouble()
			result.setDouble(-x)
			return err
		}
	}), nil
}

// negatesAsDecimal reports whether a constant has its highest bit set, which MySQL takes for the risk of an overflow.
func negatesAsDecimal(n number.Integer, o origin) bool {
	return n.IsNegative || n.Magnitude > 1<<63 || n.Magnitude == 1<<63 && o != fromLiteral
}
