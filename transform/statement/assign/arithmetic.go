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

// withDouble converts a constant once, so that its rows need not.
func withDouble(n node) node {
	if n.constant != nil && n.constant.kind != nullKind {
		if x, err := n.constant.asDouble(); err == nil {
			return constantNode(valueType{kind: doubleKind}, value{kind: doubleKind, double: x})
		}
	}
	return n
}

func (c *compiler) arithmetic(op number.Operator, args []node) (node, error) {
	args, err := each(args, operand)
	if err != nil {
		return node{}, err
	}
	a, b := args[0], args[1]
	integerType := valueType{kind: integerKind, isUnsigned: a.isUnsigned || b.isUnsigned && op != number.Remainder}
	switch widest := max(a.kind, b.kind); {
	case widest == integerKind && op != number.Divide:
		return c.row.strict(integerType, args, func(result *value, args []*value) error {
			n, err := op.Integers(args[0].integer, args[1].integer)
			if err != nil {
				return err
			}
			return result.setInRange(n, integerType.isUnsigned)
		}), nil
	case op == number.WholeDivide:
		return c.wholeDivision(integerType, args), nil
	case widest <= decimalKind:
		scale := op.Scale(a.scale, b.scale)
		return c.row.strict(valueType{kind: decimalKind, scale: scale}, args, func(result *value, args []*value) error {
			numeral, err := c.row.decimals(op, args[0], args[1])
			result.setDecimal(numeral, scale)
			return err
		}), nil
	default:
		return c.row.strict(valueType{kind: doubleKind}, []node{withDouble(a), withDouble(b)}, func(result *value, args []*value) error {
			x, y, err := doubles(args[0], args[1])
			if err == nil {
				x, err = op.Doubles(x, y)
			}
			result.setDouble(x)
			return err
		}), nil
	}
}

// wholeDivision is DIV, for which MySQL makes a DECIMAL of any operand that is not an integer.
func (c *compiler) wholeDivision(t valueType, args []node) node {
	return c.row.strict(t, args, func(result *value, args []*value) error {
		numeral, err := c.row.decimals(number.WholeDivide, args[0], args[1])
		if err != nil {
			return err
		}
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

func doubles(a, b *value) (x, y float64, err error) {
	if x, err = a.asDouble(); err == nil {
		y, err = b.asDouble()
	}
	return x, y, err
}

// decimal is numeral for a value that MySQL computes with.
func (r *row) decimal(v *value) ([]byte, error) {
	numeral, err := r.numeral(v)
	if err == nil && !number.FitsDecimal(numeral) {
		return nil, number.ErrOverflow
	}
	return numeral, err
}

func (r *row) decimals(op number.Operator, a, b *value) ([]byte, error) {
	left, err := r.decimal(a)
	if err != nil {
		return nil, err
	}
	right, err := r.decimal(b)
	if err != nil {
		return nil, err
	}
	extended, err := op.AppendDecimals(r.texts, left, right)
	return r.keep(extended), err
}

func (c *compiler) negation(arg node) (node, error) {
	arg, err := operand(arg)
	if err != nil {
		return node{}, err
	}
	r, t := c.row, valueType{kind: min(arg.kind, doubleKind), scale: arg.scale}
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
