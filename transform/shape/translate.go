package shape

import (
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/builtin"
	"github.com/expr-lang/expr/compiler"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/vm"

	"stageload/shards"
)

// translator checks one expression, and turns it into one for the virtual machine.
type translator struct {
	*Evaluator
	expression string
	config     *conf.Config // has the functions that the translation calls
	variables  map[string]term
	loop       *loop // or nil
	// metTableZone says that a term within the one at hand is in the tables' zone.
	metTableZone bool
	// writesPoint says that the expression makes text of a number that may have a decimal point.
	writesPoint bool
}

// loop is the any, all or none whose condition is being translated.
type loop struct {
	item kind
	// isInTableZone is that of the list.
	isInTableZone bool
	// isLong says that the list comes from the row, so that the condition must take little work.
	isLong bool
}

func (e *Evaluator) newTranslator(expression string) *translator {
	return &translator{Evaluator: e, expression: expression, config: conf.CreateNew(), variables: map[string]term{}}
}

func (t *translator) translateAll() (term, error) {
	root, err := parse(t.expression)
	if err != nil {
		return term{}, err
	}
	return t.translate(root)
}

func (t *translator) compile(root term) (*vm.Program, error) {
	return compiler.Compile(&parser.Tree{Node: root.node}, t.config)
}

func (t *translator) errorAt(offset int, format string, args ...any) error {
	return &Error{Expression: t.expression, Offset: offset, Message: fmt.Sprintf(format, args...)}
}

func (t *translator) errorIn(node ast.Node, format string, args ...any) error {
	return t.errorAt(node.Location().From, format, args...)
}

func (t *translator) translate(node ast.Node) (term, error) {
	before := t.metTableZone
	t.metTableZone = false
	result, err := t.translateNode(node)
	result.isInTableZone = (result.isInTableZone || t.metTableZone) && result.kind != boolean && result.kind != moment
	t.metTableZone = before || result.isInTableZone
	return result, err
}

func (t *translator) translateNode(node ast.Node) (term, error) {
	if name, ok := FieldName(node); ok {
		return t.name(node, name)
	}
	switch node := node.(type) {
	case *ast.NilNode:
		return term{node: node, kind: null}, nil
	case *ast.BoolNode:
		return literal(boolean, node.Value), nil
	case *ast.IntegerNode:
		return literal(integer, node.Value), nil
	case *ast.FloatNode:
		return t.fraction(node)
	case *ast.StringNode:
		return literal(text, node.Value), nil
	case *ast.ArrayNode:
		return t.array(node)
	case *ast.UnaryNode:
		return t.unary(node)
	case *ast.BinaryNode:
		return t.binary(node)
	case *ast.ConditionalNode:
		return t.conditional(node)
	case *ast.VariableDeclaratorNode:
		return t.let(node)
	case *ast.ChainNode: // everything is nil for nil anyway
		return t.translate(node.Node)
	case *ast.MemberNode:
		return t.index(node)
	case *ast.SliceNode:
		return t.slice(node)
	case *ast.CallNode:
		return t.call(node)
	case *ast.BuiltinNode:
		return t.function(node, node.Name, node.Arguments)
	case *ast.PointerNode:
		if t.loop != nil && node.Name == "" {
			return term{node: node, kind: t.loop.item, isInTableZone: t.loop.isInTableZone}, nil
		}
	}
	return term{}, t.errorIn(node, `a job's expressions cannot have this; a field with an odd name is written %s["its name"]`, allFields)
}

func (t *translator) translateEach(nodes ...ast.Node) (terms []term, err error) {
	terms = make([]term, len(nodes))
	for i, node := range nodes {
		if terms[i], err = t.translate(node); err != nil {
			return nil, err
		}
	}
	return terms, nil
}

// callOf returns a node that calls a function with the values of some terms.
func (t *translator) callOf(function operation, args ...term) ast.Node {
	name := "#" + strconv.Itoa(len(t.config.Functions))
	t.config.Functions[name] = &builtin.Function{Name: name, Func: function}
	call := &ast.CallNode{Callee: &ast.IdentifierNode{Value: name}}
	for _, arg := range args {
		call.Arguments = append(call.Arguments, arg.node)
	}
	return call
}

// operation computes a value from others, whose kinds have been checked.
type operation = func(args ...value) (value, error)

// apply returns the term of an operation that gives NULL if any argument is.
func (t *translator) apply(result kind, function operation, args ...term) term {
	return term{kind: result, node: t.callOf(func(values ...value) (value, error) {
		if slices.Contains(values, nil) {
			return nil, nil
		}
		return function(values...)
	}, args...)}
}

func literal(k kind, v value) term {
	result := term{node: &ast.ConstantNode{Value: v}, kind: k, literal: v}
	switch v := v.(type) {
	case string:
		result.bound = shards.VarCharOf(max(utf8.RuneCountInString(v), 1))
	case int:
		if 0 <= v && v <= math.MaxUint8 {
			result.bound = shards.Type{Kind: shards.Integer, Size: 1, Unsigned: true}
		}
	}
	return result
}

// fraction reads a literal again, since the parser has made a float of it.
func (t *translator) fraction(node *ast.FloatNode) (term, error) {
	at := node.Location()
	written := slices.DeleteFunc([]rune(t.expression)[at.From:at.To], func(r rune) bool { return r == '_' })
	exact, err := parseNumber(string(written))
	if err != nil {
		return term{}, t.errorIn(node, "%v", err)
	}
	return literal(number, exact), nil
}

func (t *translator) array(node *ast.ArrayNode) (term, error) {
	items, err := t.translateEach(node.Nodes...)
	if err != nil {
		return term{}, err
	}
	result, array, literals := term{kind: list, item: null}, &ast.ArrayNode{}, []value{}
	for i, item := range items {
		common, ok := commonKind(result.item, item.kind)
		if !ok || item.kind == list {
			return term{}, t.errorIn(node.Nodes[i], "the items of a list must be of one type, and no lists; this one is %s", item.kind)
		}
		result.item, array.Nodes = common, append(array.Nodes, item.node)
		if item.literal != nil {
			literals = append(literals, item.literal)
		}
	}
	result.node = array
	if len(literals) == len(items) {
		result.node, result.literal = &ast.ConstantNode{Value: literals}, literals
	}
	return result, nil
}

// condition translates what must be true or false, and makes NULL false.
func (t *translator) condition(node ast.Node) (term, error) {
	operand, err := t.translate(node)
	if err != nil {
		return term{}, err
	}
	if !boolean.takes(operand.kind) {
		return term{}, t.errorIn(node, `true or false is needed here, and this is %s; compare it with something, and after "not" put the comparison in parentheses`, operand.kind)
	}
	return isTrue(operand), nil
}

// isTrue gives its nodes a type, without which the virtual machine would look for a pointer in each value.
func isTrue(t term) term {
	truth := &ast.BoolNode{Value: true}
	test := &ast.BinaryNode{Operator: "==", Left: t.node, Right: truth}
	for _, node := range []ast.Node{t.node, truth, test} {
		node.SetType(reflect.TypeFor[bool]())
	}
	return term{kind: boolean, node: test, holds: t.holds}
}

func (t *translator) conditional(node *ast.ConditionalNode) (term, error) {
	condition, err := t.condition(node.Cond)
	if err != nil {
		return term{}, err
	}
	branches, err := t.translateEach(node.Exp1, node.Exp2)
	if err != nil {
		return term{}, err
	}
	result, err := t.either(node.Exp2, branches[0], branches[1])
	result.node = &ast.ConditionalNode{Cond: condition.node, Exp1: branches[0].node, Exp2: branches[1].node}
	return result, err
}

// either returns the type of what is one of two terms.
func (t *translator) either(node ast.Node, a, b term) (term, error) {
	common, isAlike := commonKind(a.kind, b.kind)
	item, haveLikeItems := commonKind(a.item, b.item)
	if a.kind == null || b.kind == null {
		item, haveLikeItems = a.item+b.item, true
	}
	if !isAlike || !haveLikeItems {
		return term{}, t.errorIn(node, "one side is %s and the other %s; give both one type%s", a.kind, b.kind, conversionHint(a, b))
	}
	return term{kind: common, item: item, bound: commonBound(a, b)}, nil
}

func (t *translator) let(node *ast.VariableDeclaratorNode) (term, error) {
	assigned, err := t.translate(node.Value)
	if err != nil {
		return term{}, err
	}
	outer := t.variables
	defer func() { t.variables = outer }()
	t.variables = maps.Clone(outer)
	t.variables[node.Name] = term{
		node: &ast.IdentifierNode{Value: node.Name}, kind: assigned.kind, item: assigned.item, bound: assigned.bound, isInTableZone: assigned.isInTableZone,
	}
	body, err := t.translate(node.Expr)
	declaration := &ast.VariableDeclaratorNode{Name: node.Name, Value: assigned.node, Expr: body.node}
	return term{node: declaration, kind: body.kind, item: body.item, bound: body.bound}, err
}

// quantifier translates any, all or none. NULL is a list with no items.
func (t *translator) quantifier(node ast.Node, name string, args []ast.Node) (term, error) {
	predicate, ok := args[len(args)-1].(*ast.PredicateNode)
	if t.loop != nil || !ok {
		return term{}, t.errorIn(node, "%s cannot stand inside any, all or none", name)
	}
	items, err := t.translate(args[0])
	if err != nil {
		return term{}, err
	}
	if items.kind != list {
		return term{}, t.errorIn(args[0], "%s takes a list, and this is %s", name, items.kind)
	}
	t.loop = &loop{item: items.item, isInTableZone: items.isInTableZone, isLong: items.literal == nil}
	defer func() { t.loop = nil }()
	condition, err := t.condition(predicate.Node)
	orEmpty := &ast.BinaryNode{Operator: "??", Left: items.node, Right: &ast.ArrayNode{}}
	return term{kind: boolean, node: &ast.BuiltinNode{Name: name, Arguments: []ast.Node{orEmpty, &ast.PredicateNode{Node: condition.node}}}}, err
}
