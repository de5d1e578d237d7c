package shape

import (
	"cmp"
	"errors"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/expr-lang/expr/ast"
)

// signature is one way to call an operator or a function.
type signature struct {
	params []kind
	result kind
	run    operation
}

func (s signature) takes(args []term) bool {
	return slices.EqualFunc(s.params, args, func(param kind, arg term) bool { return param.takes(arg.kind) })
}

// numeric returns the signatures of an operation that keeps whole numbers whole.
func numeric(count int, run operation) []signature {
	return []signature{{slices.Repeat([]kind{integer}, count), integer, run}, {slices.Repeat([]kind{number}, count), number, run}}
}

var powers = []signature{{[]kind{integer, integer}, integer, power}, {[]kind{number, integer}, number, power}}

// operators has those that compute something. The first signature that fits is taken.
var operators = map[string][]signature{
	"+": append(numeric(2, add),
		signature{[]kind{text, text}, text, func(args ...value) (value, error) { return boundedText(args[0].(string) + args[1].(string)) }},
		signature{[]kind{moment, duration}, moment, shift(1)}),
	"-": append(numeric(2, subtract),
		signature{[]kind{moment, duration}, moment, shift(-1)},
		signature{[]kind{moment, moment}, duration, between}),
	"*":  numeric(2, multiply),
	"/":  {{[]kind{number, number}, number, divide}},
	"%":  numeric(2, remainder),
	"**": powers,
	"^":  powers,
}

func shift(sign int64) operation {
	return func(args ...value) (value, error) {
		return args[0].(time.Time).Add(time.Duration(sign * int64(args[1].(time.Duration)))), nil
	}
}

func between(args ...value) (value, error) {
	end, start := args[0].(time.Time), args[1].(time.Time)
	if d := end.Sub(start); start.Add(d).Equal(end) {
		return d, nil
	}
	return nil, errors.New("the times are more than 292 years apart")
}

// comparisons say what each makes of the order of its sides.
var comparisons = map[string]func(order int) bool{
	"==": func(order int) bool { return order == 0 },
	"<":  func(order int) bool { return order < 0 },
	"<=": func(order int) bool { return order <= 0 },
	">":  func(order int) bool { return order > 0 },
	">=": func(order int) bool { return order >= 0 },
}

// compare takes two values of a common kind. Text goes by its bytes.
func compare(a, b value) int {
	switch a := a.(type) {
	case string:
		return strings.Compare(a, b.(string))
	case time.Time:
		return a.Compare(b.(time.Time))
	case time.Duration:
		return cmp.Compare(a, b.(time.Duration))
	case bool:
		order := []value{false, true}
		return slices.Index(order, value(a)) - slices.Index(order, b)
	default:
		return compareNumbers(a, b)
	}
}

var textTests = map[string]func(text, part string) bool{
	"startsWith": strings.HasPrefix, "endsWith": strings.HasSuffix, "contains": strings.Contains,
}

func (t *translator) unary(node *ast.UnaryNode) (term, error) {
	if node.Operator == "not" || node.Operator == "!" {
		condition, err := t.condition(node.Node)
		return negation(condition), err
	}
	operand, err := t.translate(node.Node)
	if err != nil {
		return term{}, err
	}
	if !number.takes(operand.kind) {
		return term{}, t.errorIn(node, "%s takes a number, and this is %s", node.Operator, operand.kind)
	}
	if operand.literal == nil {
		return t.compute(node, node.Operator, literal(integer, 0), operand)
	}
	signed, err := operators[node.Operator][0].run(0, operand.literal)
	return literal(operand.kind, signed), err
}

func (t *translator) binary(node *ast.BinaryNode) (term, error) {
	if slices.Contains([]string{"and", "&&", "or", "||"}, node.Operator) {
		left, leftErr := t.condition(node.Left)
		right, rightErr := t.condition(node.Right)
		return junction(node.Operator, left, right), cmp.Or(leftErr, rightErr)
	}
	if bounds, ok := node.Right.(*ast.BinaryNode); ok && node.Operator == "in" && bounds.Operator == ".." {
		return t.inRange(node, bounds)
	}
	sides, err := t.translateEach(node.Left, node.Right)
	if err != nil {
		return term{}, err
	}
	switch left, right := sides[0], sides[1]; {
	case node.Operator == "??":
		result, err := t.either(node, left, right)
		result.node = &ast.BinaryNode{Operator: "??", Left: left.node, Right: right.node}
		return result, err
	case node.Operator == "!=":
		equal, err := t.comparison(node, "==", left, right)
		if err != nil {
			return term{}, err
		}
		return negation(isTrue(equal)), nil
	case comparisons[node.Operator] != nil:
		return t.comparison(node, node.Operator, left, right)
	case node.Operator == "in":
		return t.membership(node, left, right)
	case node.Operator == "matches":
		return t.match(node, left, right)
	case textTests[node.Operator] != nil:
		return t.textTest(node, left, right)
	case node.Operator == "..":
		return term{}, t.errorIn(node, "a range can only follow in, as in status in 200..299")
	default:
		return t.compute(node, node.Operator, left, right)
	}
}

// negation returns the opposite of a condition.
func negation(condition term) term {
	result := term{kind: boolean, node: &ast.UnaryNode{Operator: "not", Node: condition.node}}
	if holds := condition.holds; holds != nil {
		result.holds = func() (bool, error) {
			passes, err := holds()
			return !passes, err
		}
	}
	return result
}

// junction joins two conditions with and or or. The right one is tested only if the left leaves the result open.
func junction(operator string, left, right term) term {
	result := term{kind: boolean, node: &ast.BinaryNode{Operator: operator, Left: left.node, Right: right.node}}
	if first, second := left.holds, right.holds; first != nil && second != nil {
		deciding := operator == "or" || operator == "||"
		result.holds = func() (bool, error) {
			if passes, err := first(); passes == deciding || err != nil {
				return passes, err
			}
			return second()
		}
	}
	return result
}

func (t *translator) mismatch(node ast.Node, operator string, left, right term) error {
	return t.errorIn(node, "%s cannot take %s and %s%s", operator, left.kind, right.kind, conversionHint(left, right))
}

func conversionHint(a, b term) string {
	if a.kind != text && b.kind != text {
		return ""
	}
	return "; convert with int(), float(), date() or string(), or give a data file's field a column with a type"
}

func (t *translator) compute(node ast.Node, operator string, left, right term) (term, error) {
	for _, s := range operators[operator] {
		if s.takes([]term{left, right}) {
			return t.apply(s.result, s.run, left, right), nil
		}
	}
	return term{}, t.mismatch(node, operator, left, right)
}

// comparable returns two terms with a common kind, for which it reads a literal beside a time as one.
func (t *translator) comparable(node ast.Node, operator string, left, right term) (_, _ term, err error) {
	if left.kind == moment && right.kind == text && right.literal != nil {
		right, err = t.date(node, right)
	} else if right.kind == moment && left.kind == text && left.literal != nil {
		left, err = t.date(node, left)
	}
	if common, ok := commonKind(left.kind, right.kind); err == nil && (!ok || common == list) {
		err = t.mismatch(node, operator, left, right)
	}
	return left, right, err
}

func (t *translator) comparison(node *ast.BinaryNode, operator string, left, right term) (term, error) {
	if operator == "==" && (left.kind == null || right.kind == null) {
		return term{kind: boolean, node: &ast.BinaryNode{Operator: "==", Left: left.node, Right: right.node}}, nil
	}
	left, right, err := t.comparable(node, node.Operator, left, right)
	holds := comparisons[operator]
	if other, ok := right.literal.(string); ok {
		return t.test(left, func(s string) bool { return holds(strings.Compare(s, other)) }), err
	}
	if other, ok := right.literal.(int); ok && left.kind == integer && left.read != nil {
		return t.test(left, func(digits string) bool { return holds(compareDigits(digits, other)) }), err
	}
	return t.apply(boolean, func(args ...value) (value, error) { return holds(compare(args[0], args[1])), nil }, left, right), err
}

// test returns the term that tests some text. It allocates nothing if that has a reader.
func (t *translator) test(operand term, passes func(string) bool) term {
	if operand.read == nil {
		return t.apply(boolean, func(args ...value) (value, error) { return passes(args[0].(string)), nil }, operand)
	}
	read := operand.read
	result := term{kind: boolean, node: t.callOf(func(...value) (value, error) {
		text, err := read()
		if text == nil || err != nil {
			return nil, err
		}
		return passes(asString(text)), nil
	})}
	result.holds = func() (bool, error) {
		text, err := read()
		return text != nil && err == nil && passes(asString(text)), err
	}
	return result
}

func (t *translator) textTest(node *ast.BinaryNode, left, right term) (term, error) {
	if !text.takes(left.kind) || !text.takes(right.kind) {
		return term{}, t.mismatch(node, node.Operator, left, right)
	}
	passes := textTests[node.Operator]
	if part, ok := right.literal.(string); ok {
		return t.test(left, func(s string) bool { return passes(s, part) }), nil
	}
	return t.apply(boolean, func(args ...value) (value, error) { return passes(args[0].(string), args[1].(string)), nil }, left, right), nil
}

func (t *translator) match(node *ast.BinaryNode, left, right term) (term, error) {
	written, isLiteral := right.literal.(string)
	if !text.takes(left.kind) || !isLiteral {
		return term{}, t.errorIn(node, "matches takes text, and then a regular expression in quotes")
	}
	pattern, err := regexp.Compile(written)
	if err != nil {
		return term{}, t.errorIn(node.Right, "%q", err.Error())
	}
	return t.test(left, pattern.MatchString), nil
}

func (t *translator) membership(node *ast.BinaryNode, wanted, items term) (term, error) {
	if items.kind != list {
		return term{}, t.errorIn(node, `in takes a list like ["GET", "HEAD"], and this is %s; look within text with contains`, items.kind)
	}
	if _, _, err := t.comparable(node, "in", term{kind: wanted.kind}, term{kind: items.item}); err != nil {
		return term{}, err
	}
	if literals, ok := items.literal.([]value); ok && wanted.kind == text {
		if slices.ContainsFunc(literals, isNetwork) {
			return term{}, t.errorIn(node, `in compares text, and finds no address in a network; write mask_ip(client, 8, 0) == "10.0.0.0" for that, `+
				`or compare with == if you mean this very text`)
		}
		return t.test(wanted, func(s string) bool { return slices.ContainsFunc(literals, func(item value) bool { return item == s }) }), nil
	}
	return t.apply(boolean, func(args ...value) (value, error) {
		return slices.ContainsFunc(args[1].([]value), func(item value) bool { return item != nil && compare(args[0], item) == 0 }), nil
	}, wanted, items), nil
}

func isNetwork(item value) bool {
	written, _ := item.(string)
	_, err := netip.ParsePrefix(written)
	return err == nil
}

// inRange makes no list of the range, which may be long.
func (t *translator) inRange(node, bounds *ast.BinaryNode) (term, error) {
	args, err := t.translateEach(node.Left, bounds.Left, bounds.Right)
	if err != nil {
		return term{}, err
	}
	if slices.ContainsFunc(args, func(arg term) bool { return !integer.takes(arg.kind) }) {
		return term{}, t.errorIn(node, "a range is of whole numbers; compare anything else with >= and <=")
	}
	return t.apply(boolean, func(args ...value) (value, error) {
		return compareNumbers(args[0], args[1]) >= 0 && compareNumbers(args[0], args[2]) <= 0, nil
	}, args...), nil
}
