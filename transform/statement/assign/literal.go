package assign

import (
	"errors"
	"fmt"
	"strings"

	"stageload/transform/statement"
	"stageload/transform/statement/assign/number"
)

func literal(e statement.Expression) (n node, err error) {
	var v value
	switch e.Kind {
	case statement.NumberLiteral:
		n, err = numberLiteral(e.Text)
	case statement.StringLiteral:
		v.setText([]byte(e.Text))
		n = constantNode(valueType{kind: textKind, textType: literalText}, v)
	case statement.BytesLiteral:
		v.setText([]byte(e.Text))
		n = constantNode(valueType{kind: textKind, textType: literalBytes, notNumber: "a hexadecimal or bit literal inside a function"}, v)
		n.origin = fromHexLiteral
		return n, nil
	default:
		n = constantNode(valueType{}, v)
	}
	n.origin = fromLiteral
	return n, err
}

func numberLiteral(text string) (node, error) {
	var v value
	if strings.ContainsAny(text, "eE") {
		x, ok := number.ParseDouble([]byte(text))
		if !ok {
			return node{}, fmt.Errorf("%.40q is out of range for DOUBLE", text)
		}
		v.setDouble(x)
		return constantNode(valueType{kind: doubleKind}, v), nil
	}
	if n, ok := number.ParseInteger([]byte(text)); ok {
		v.setInteger(n)
		return constantNode(valueType{kind: integerKind, isUnsigned: !n.Fits(false)}, v), nil
	}
	numeral, ok := number.AppendPlain(nil, []byte(text))
	if !ok || !number.FitsDecimal(numeral) {
		return node{}, fmt.Errorf("%.40q has more digits than DECIMAL keeps; write it with an exponent, as a DOUBLE", text)
	}
	v.setDecimal(numeral, number.ScaleOf(numeral))
	return constantNode(valueType{kind: decimalKind, scale: v.scale}, v), nil
}

// hexAsInteger returns the number that a hexadecimal or bit literal stands for.
func hexAsInteger(literal node) (node, error) {
	text := literal.constant.text
	if len(text) == 0 || len(text) > 8 {
		return node{}, errors.New("a hexadecimal or bit literal that is a number must have 1 to 8 bytes")
	}
	var n number.Integer
	for _, c := range text {
		n.Magnitude = n.Magnitude<<8 | uint64(c)
	}
	return constantNode(valueType{kind: integerKind, isUnsigned: true}, value{kind: integerKind, integer: n}), nil
}
