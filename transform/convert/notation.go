package convert

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"stageload/stage/specs"
)

// notation is how a column's numbers are written.
type notation struct {
	point      string   // before the fraction
	groupMarks []string // between groups of three digits
	thousands  string   // as the column names it
}

var plainNotation = notation{point: "."}

// groupMarks has the characters that stand for each separator of thousands.
var groupMarks = map[string][]string{",": {","}, ".": {"."}, " ": {" ", "\u00a0", "\u202f"}, "'": {"'", "’"}}

func notationOf(source specs.Source) notation {
	n := notation{point: ".", groupMarks: groupMarks[source.Thousands], thousands: source.Thousands}
	if source.DecimalComma {
		n.point = ","
	}
	if source.DecimalComma && source.Thousands == "" {
		n.groupMarks = slices.Concat(groupMarks["."], groupMarks[" "])
	}
	return n
}

var (
	errComma = errors.New("which has a comma; set `decimal-comma` if that marks the fraction, or `thousands` to a comma if it separates thousands")
	errPoint = errors.New("but with `decimal-comma` numbers are written like 1234,5 or 1.234,5")
	errGroup = errors.New("whose digits are in groups; if those are thousands, set `thousands` to what separates them")
)

// explain says why a text is no number in this notation.
func (n *notation) explain(text []byte) error {
	switch {
	case len(bytes.Trim(text, "0123456789+-,.'’ \u00a0\u202f")) > 0 || !bytes.ContainsAny(text, "0123456789"):
		return errNotNumber
	case n.thousands != "":
		return fmt.Errorf("but with this column's `thousands` numbers are written like 1234567%s5 or 1%s234%[2]s567%[1]s5", n.point, n.thousands)
	case n.point == "," && bytes.Contains(text, []byte(".")):
		return errPoint
	case n.point == "." && bytes.Contains(text, []byte(",")):
		return errComma
	case n.readsWith(" ", text) || n.readsWith("'", text):
		return errGroup
	default:
		return errNotNumber
	}
}

// readsWith reports whether a text would be a number with another separator of thousands.
func (n *notation) readsWith(thousands string, text []byte) bool {
	return new(number).parse(text, &notation{point: n.point, groupMarks: groupMarks[thousands], thousands: thousands}) == nil
}
