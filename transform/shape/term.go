package shape

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/expr-lang/expr/ast"

	"stageload/shards"
	"stageload/stage/specs"
)

// value is what the virtual machine computes with: nil for NULL, a bool, a string, a number, a
// time.Time, a time.Duration, or a []value. A number is an int or a decimal.Decimal, whatever its kind.
type value = any

// kind is the type of an expression.
type kind string

const (
	null     kind = "nil"
	boolean  kind = "true or false"
	integer  kind = "a whole number"
	number   kind = "a number"
	text     kind = "text"
	moment   kind = "a time"
	duration kind = "a duration"
	list     kind = "a list"
)

// preciseTime holds any time that a column can.
var preciseTime = shards.DateTimeOf(6)

// kindOf returns the kind that a field of some type has. A date and a time of day are text, since no zone applies to them.
func kindOf(t shards.Type) kind {
	switch t.Kind {
	case shards.Integer, shards.Year, shards.Bit:
		return integer
	case shards.Decimal, shards.Float:
		return number
	case shards.DateTime, shards.Timestamp:
		return moment
	default:
		return text
	}
}

// takes reports whether a value of another kind may stand where one of kind k is wanted.
func (k kind) takes(other kind) bool {
	return k == other || other == null || k == number && other == integer
}

// commonKind returns the kind that takes both of two, if there is one.
func commonKind(a, b kind) (kind, bool) {
	if a.takes(b) {
		return a, true
	}
	return b, b.takes(a)
}

// reader returns a value of the record at hand as text, or nil for NULL. It is valid until the next record.
type reader func() ([]byte, error)

// predicate tests the record at hand. NULL is false.
type predicate func() (bool, error)

// term is a part of an expression, checked and translated.
type term struct {
	node ast.Node
	kind kind
	item kind // of a list's items
	// bound, if it is known, is a type that holds all its values.
	bound shards.Type
	// isDeclared says that the bound is the type of a field or function, and so suits a column as it is.
	isDeclared bool
	// isInTableZone says that it is text or a number that was made of a time, and so shows that in the tables' zone.
	isInTableZone bool
	// literal is its value, if that is written out.
	literal value
	// read, if set, gives the value without the virtual machine, which must allocate to hold text.
	read reader
	// holds, if set, says whether the term is true, without the virtual machine.
	holds predicate
}

// fits reports whether a column's type suits the term's values. Each is still checked.
func (t term) fits(column shards.Type) bool {
	if t.bound == (shards.Type{}) {
		isOwnSyntax := t.kind == text && !column.IsText()
		return kindOf(column).takes(t.kind) && !isOwnSyntax
	}
	return kindOf(column).takes(t.kind) && column.Holds(t.bound)
}

// defaultType leaves room for other literals, as a stage keeps its types when an expression changes.
func (t term) defaultType() shards.Type {
	wideTypes := map[kind][]shards.Type{integer: {shards.BigInt}, text: {shards.VarCharOf(255), shards.PlainText}}[t.kind]
	switch {
	case t.kind == boolean:
		return shards.Bool
	case t.bound != (shards.Type{}):
		for _, wider := range wideTypes {
			if !t.isDeclared && wider.Holds(t.bound) {
				return wider
			}
		}
		return t.bound
	case t.kind == integer:
		return shards.BigInt
	case t.kind == number:
		return shards.DecimalOf(65, quotientDigits)
	case t.kind == moment:
		return preciseTime
	default:
		return shards.MediumText
	}
}

// checkSuits refuses a term whose values a column could never take. Its type may be zero.
func (t term) checkSuits(column shards.Type, source specs.Source) error {
	isTemporal := kindOf(column) == moment || column.Kind == shards.Date || column.Kind == shards.Time
	switch {
	case t.kind == list:
		return errors.New("a column cannot hold a list; take one item, or join them")
	case t.kind == duration:
		return errors.New("a column cannot hold a duration; take its .Seconds()")
	case t.kind == moment && number.takes(kindOf(column)):
		return fmt.Errorf("this is a time, and the column is %s; take its .Unix() or .Year(), or change the type", column)
	case isTemporal && (t.kind == boolean || number.takes(t.kind) && t.kind != null) && source.Layout == "":
		return fmt.Errorf("this is %s, and the column is %s; give it a `layout` such as unix, or change the type", t.kind, column)
	default:
		return nil
	}
}

// commonBound returns a type that holds the values of two terms, if that of either does.
func commonBound(a, b term) shards.Type {
	switch {
	case b.kind == null:
		return a.bound
	case a.kind == null:
		return b.bound
	case a.bound == (shards.Type{}) || b.bound == (shards.Type{}):
		return shards.Type{}
	case a.bound.Holds(b.bound), b.literal != nil && a.kind == number:
		return a.bound
	case b.bound.Holds(a.bound):
		return b.bound
	default:
		return shards.Type{}
	}
}

// asString shares the memory of b, which must not change while the string is in use.
func asString(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
