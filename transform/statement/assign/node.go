package assign

import (
	"bytes"
	"errors"
	"slices"

	"stageload/transform/statement/assign/datetime"
)

// node is an expression that is ready to run.
type node struct {
	valueType
	// evaluate returns a value that is valid until the next record.
	evaluate func() (*value, error)
	// constant is the value for every row, or nil.
	constant *value
	origin   origin
}

// origin tells the expressions that MySQL treats in ways of their own.
type origin int

const (
	fromCall origin = iota
	fromLiteral
	// fromHexLiteral is a text, but an integer where a number is wanted.
	fromHexLiteral
	fromVariable
	fromColumn
	fromYearColumn
)

// valueType is what MySQL knows of an expression before it reads any row.
type valueType struct {
	kind       kind
	isUnsigned bool
	// scale is the digits after the point of a DECIMAL, or of a time's second.
	scale    int
	timeKind datetime.Kind
	textType
	// notNumber and notText name what keeps the value from being used as a number or as a text, or are "".
	notNumber, notText string
}

var truthType = valueType{kind: integerKind}

func constantNode(t valueType, v value) node {
	v.text = slices.Clip(bytes.Clone(v.text))
	return node{valueType: t, constant: &v, evaluate: func() (*value, error) { return &v, nil }}
}

// folded returns a node that is evaluated only once if its arguments are constant. An error is left for the rows that meet it.
func folded(t valueType, args []node, evaluate func() (*value, error)) node {
	if !slices.ContainsFunc(args, func(arg node) bool { return arg.constant == nil }) {
		if v, err := evaluate(); err == nil {
			return constantNode(t, *v)
		}
	}
	return node{valueType: t, evaluate: evaluate}
}

// maxTextBytes is the default of max_allowed_packet, beyond which MySQL builds no text.
const maxTextBytes = 64 << 20

var errLongText = errors.New("the row's texts come to more than 64 MiB; compute them in the file")

// strict returns a node that is NULL if any argument is. Otherwise compute sets its result.
func (r *row) strict(t valueType, args []node, compute func(result *value, args []*value) error) node {
	result, values := new(value), make([]*value, len(args))
	return folded(t, args, func() (_ *value, err error) {
		hasNull := false
		for i := range args {
			if values[i], err = args[i].evaluate(); err != nil {
				return nil, err
			}
			hasNull = hasNull || values[i].kind == nullKind
		}
		switch {
		case hasNull:
			return null, nil
		case len(r.texts) > maxTextBytes:
			return nil, errLongText
		default:
			return result, compute(result, values)
		}
	})
}

// mapped is strict for one argument.
func (r *row) mapped(t valueType, arg node, compute func(result, arg *value) error) node {
	result, evaluate := new(value), arg.evaluate
	return folded(t, []node{arg}, func() (*value, error) {
		v, err := evaluate()
		switch {
		case err != nil || v.kind == nullKind:
			return null, err
		case len(r.texts) > maxTextBytes:
			return nil, errLongText
		default:
			return result, compute(result, v)
		}
	})
}
