package shape

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"unicode/utf8"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"

	"stageload/stage/specs"
	"stageload/transform/logformat"
)

// maxNodes bounds the size of an expression, and so the work on a row.
const maxNodes = 10_000

// allFields is how expr reaches a name that is no identifier: $env["Order ID"].
const allFields = "$env"

// Error is a mistake in an expression.
type Error struct {
	Expression string
	// Offset is the number of characters before the mistake.
	Offset  int
	Message string
}

func (e *Error) Error() string {
	return fmt.Sprintf("at character %d of %s: %s", e.Offset+1, logformat.ShellWord(e.Expression), e.Message)
}

func parse(expression string) (ast.Node, error) {
	if !utf8.ValidString(expression) { // the ledger could not hold it
		return nil, &Error{Expression: expression, Message: "an expression must be UTF-8"}
	}
	tree, err := parser.Parse(expression)
	if syntax, ok := errors.AsType[*file.Error](err); ok {
		return nil, syntaxError(expression, syntax)
	} else if err != nil {
		return nil, err
	}
	var size nodeCounter
	ast.Walk(&tree.Node, &size)
	if size > maxNodes {
		return nil, &Error{Expression: expression, Message: "the expression is too large; shorten it"}
	}
	return tree.Node, nil
}

var hugeLiteral = regexp.MustCompile(`^invalid integer literal: .*"(\d+)": value out of range`)

func syntaxError(expression string, syntax *file.Error) *Error {
	mistake := &Error{Expression: expression, Offset: syntax.From, Message: syntax.Message}
	if huge := hugeLiteral.FindStringSubmatch(syntax.Message); huge != nil {
		mistake.Message = fmt.Sprintf("%s is too large for a literal; write %[1]s.0, which is exact", huge[1])
	}
	return mistake
}

// nodeCounter counts a node each time that it is used, which the parser does not do for a in a ?: b.
// Past the limit it cuts the tree down, as a walk cannot be stopped.
type nodeCounter int

func (n *nodeCounter) Visit(node *ast.Node) {
	*n++
	if *n > maxNodes {
		*node = &ast.NilNode{}
	}
}

// FieldName returns the name of the field that a node stands for, unless that is a variable's.
func FieldName(node ast.Node) (name string, ok bool) {
	switch node := node.(type) {
	case *ast.IdentifierNode:
		return node.Value, node.Value != allFields
	case *ast.MemberNode:
		owner, isName := node.Node.(*ast.IdentifierNode)
		property, isText := node.Property.(*ast.StringNode)
		if isName && isText && owner.Value == allFields {
			return property.Value, true
		}
	}
	return "", false
}

// Expressions returns those of some columns, and then a filter's.
func Expressions(columns []specs.Column, where string) (all []string) {
	for _, c := range columns {
		all = append(all, c.Source.Value)
	}
	return slices.DeleteFunc(append(all, where), func(expression string) bool { return expression == "" })
}

// FieldNames returns the names of the fields that some expressions read, each once. It needs no format.
func FieldNames(expressions ...string) ([]string, error) {
	fields, _, err := findMentions(expressions)
	return namesOf(fields), err
}

// CheckFields returns an *Error for the first of some names that an expression reads and a format lacks.
func CheckFields(format logformat.Format, names, expressions []string) error {
	fields, _, err := findMentions(expressions)
	for _, m := range fields {
		if _, err := format.FieldIndex(m.name); err != nil && slices.Contains(names, m.name) {
			return &Error{Expression: m.expression, Offset: m.offset, Message: noField(format, m.name)}
		}
	}
	return err
}

// Calls returns the names of the functions that a spec's expressions call, each once.
func Calls(spec specs.Spec) ([]string, error) {
	expressions := Expressions(spec.Asked, spec.Where)
	for _, source := range spec.Sources {
		if source.Value != "" {
			expressions = append(expressions, source.Value)
		}
	}
	_, functions, err := findMentions(expressions)
	return namesOf(functions), err
}

// mention is a name in an expression.
type mention struct {
	name, expression string
	offset           int
}

func namesOf(mentions []mention) (names []string) {
	for _, m := range mentions {
		if !slices.Contains(names, m.name) {
			names = append(names, m.name)
		}
	}
	return names
}

func findMentions(expressions []string) (fields, functions []mention, err error) {
	for _, expression := range expressions {
		root, err := parse(expression)
		if err != nil {
			return nil, nil, err
		}
		finder := nameFinder{callees: map[ast.Node]bool{}, variables: map[ast.Node]bool{}}
		ast.Walk(&root, &finder)
		for _, node := range finder.names {
			name, _ := FieldName(node)
			if m := (mention{name, expression, node.Location().From}); finder.callees[node] {
				functions = append(functions, m)
			} else if !finder.variables[node] {
				fields = append(fields, m)
			}
		}
	}
	return fields, functions, nil
}

// nameFinder visits each node after its children.
type nameFinder struct {
	names              []ast.Node
	callees, variables map[ast.Node]bool
}

func (f *nameFinder) Visit(node *ast.Node) {
	if _, isName := FieldName(*node); isName {
		f.names = append(f.names, *node)
	}
	switch node := (*node).(type) {
	case *ast.CallNode:
		f.callees[node.Callee] = true
	case *ast.VariableDeclaratorNode:
		ast.Find(node.Expr, func(inner ast.Node) bool {
			if name, ok := inner.(*ast.IdentifierNode); ok && name.Value == node.Name {
				f.variables[name] = true
			}
			return false
		})
	}
}
