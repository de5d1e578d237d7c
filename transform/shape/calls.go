package shape

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"stageload/transform/shape/funcs"
)

var quantifiers = []string{"all", "any", "none"}

const dateName = "date"

func (t *translator) call(node *ast.CallNode) (term, error) {
	if callee, ok := node.Callee.(*ast.IdentifierNode); ok {
		return t.function(node, callee.Value, node.Arguments)
	}
	methods := t.clock.methods()
	if member, ok := node.Callee.(*ast.MemberNode); ok {
		if name, ok := member.Property.(*ast.StringNode); ok && methods[name.Value] != nil {
			args, err := t.translateEach(append([]ast.Node{member.Node}, node.Arguments...)...)
			if err != nil {
				return term{}, err
			}
			return t.builtin(node, name.Value, methods[name.Value], args)
		}
	}
	return term{}, t.errorIn(node.Callee, "there is no such method; choose from %s", strings.Join(slices.Sorted(maps.Keys(methods)), ", "))
}

func (t *translator) function(node ast.Node, name string, arguments []ast.Node) (term, error) {
	if slices.Contains(quantifiers, name) {
		return t.quantifier(node, name, arguments)
	}
	own, isOwn := funcs.Lookup(name)
	if !isOwn && builtins[name] == nil && name != dateName {
		return term{}, t.errorIn(node, "there is no function %q; choose from %s", name, strings.Join(functionNames(), ", "))
	}
	args, err := t.translateEach(arguments...)
	switch {
	case err != nil:
		return term{}, err
	case isOwn:
		return t.own(node, own, args)
	case name != dateName:
		return t.builtin(node, name, builtins[name], args)
	case len(args) != 1 || args[0].kind != text:
		return term{}, t.errorIn(node, "date takes one text; read other spellings with a column's `layout`")
	default:
		return t.date(node, args[0])
	}
}

func functionNames() (names []string) {
	for _, f := range funcs.All {
		names = append(names, f.Name)
	}
	return append(names, slices.Sorted(slices.Values(slices.Concat(slices.Collect(maps.Keys(builtins)), quantifiers, []string{dateName})))...)
}

func (t *translator) builtin(node ast.Node, name string, signatures []signature, args []term) (term, error) {
	at := slices.IndexFunc(signatures, func(s signature) bool { return s.takes(args) })
	if at < 0 {
		return term{}, t.errorIn(node, "%s takes %s, and is given %s", name, describe(signatures...), describe(signatureOf(args)))
	}
	if name == "join" && !text.takes(args[0].item) {
		return term{}, t.errorIn(node, "join takes a list of text")
	}
	s := signatures[at]
	result := t.apply(s.result, s.run, args...)
	result.isInTableZone = args[0].kind == moment
	t.writesPoint = t.writesPoint || s.result == text && args[0].kind == number
	switch {
	case s.result == list:
		result.item = text
	case s.result == anItem && args[0].kind == null:
		result.kind = null
	case s.result == anItem:
		result.kind = args[0].item
	case slices.Contains(shrinking, name):
		result.bound = textBound(args[0])
	case s.result == duration && args[0].literal != nil:
		written, err := s.run(args[0].literal)
		if err != nil {
			return term{}, t.errorIn(node, "%v", err)
		}
		result = literal(duration, written)
	}
	return result, nil
}

func signatureOf(args []term) (s signature) {
	for _, arg := range args {
		s.params = append(s.params, arg.kind)
	}
	return s
}

// describe lists parameters, as in (text) or (text, a number).
func describe(signatures ...signature) string {
	ways := make([]string, len(signatures))
	for i, s := range signatures {
		params := make([]string, len(s.params))
		for i, param := range s.params {
			params[i] = string(param)
		}
		ways[i] = "(" + strings.Join(params, ", ") + ")"
	}
	return strings.Join(ways, " or ")
}

func (t *translator) date(node ast.Node, arg term) (term, error) {
	written, isLiteral := arg.literal.(string)
	read, err := t.newTimeReader(isLiteral || arg.isInTableZone)
	if err != nil || !isLiteral {
		return t.apply(moment, func(args ...value) (value, error) { return read(args[0].(string)) }, arg), err
	}
	at, err := read(written)
	if err != nil {
		return term{}, t.errorIn(node, "%v", err)
	}
	return literal(moment, at), nil
}

// own translates a call of one of stageload's functions, which take a number as its digits.
func (t *translator) own(node ast.Node, f funcs.Func, args []term) (term, error) {
	constants, ok := constantsOf(f, args)
	if !ok || !text.takes(args[0].kind) && !number.takes(args[0].kind) {
		return term{}, t.errorIn(node, "write it as %s", usage(f))
	}
	call, err := f.Bind(t.env, constants)
	if err != nil {
		return term{}, t.errorIn(node, "%s: %v", f.Name, err)
	}
	result := term{bound: f.Type, isDeclared: true, kind: map[funcs.Kind]kind{funcs.Text: text, funcs.Bytes: text, funcs.Int: integer, funcs.Bool: boolean}[f.Result]}
	failure := func(err error) error { return fmt.Errorf("%s: %w", f.Name, err) }
	run := func(arg []byte) (value, error) {
		v, err := call(arg)
		if err != nil {
			return nil, failure(err)
		}
		return result.kind.valueOf(v), nil
	}
	read := args[0].read
	switch {
	case read == nil:
		buffer := []byte{}
		result.node = t.apply(result.kind, func(args ...value) (value, error) {
			buffer, _ = appendValue(buffer[:0], args[0]) // only a time can fail
			return run(buffer)
		}, args[0]).node
	case result.kind == text:
		result.read = chained(read, call, failure)
		result = t.withNode(result)
	default:
		result.node = t.callOf(func(...value) (value, error) {
			arg, err := read()
			if err != nil {
				return nil, err
			}
			return run(arg)
		})
	}
	return result, nil
}

// chained returns the reader of the text that a call makes of another reader's.
func chained(read reader, call funcs.Call, failure func(error) error) reader {
	return func() ([]byte, error) {
		arg, err := read()
		if err != nil {
			return nil, err
		}
		v, err := call(arg)
		if err != nil {
			return nil, failure(err)
		}
		return v.Text, nil
	}
}

func (k kind) valueOf(v funcs.Value) value {
	switch {
	case v.Null:
		return nil
	case k == integer:
		return int(v.Int)
	case k == boolean:
		return v.Bool
	default:
		return asString(v.Text)
	}
}

// constantsOf returns the arguments after the first, if they are the literals that a function takes.
func constantsOf(f funcs.Func, args []term) (constants []funcs.Constant, ok bool) {
	if len(args) < len(f.Params) || len(args) > len(f.Params) && !f.Variadic {
		return nil, false
	}
	for i := 1; i < len(args); i++ {
		s, isText := args[i].literal.(string)
		n, isInt := args[i].literal.(int)
		if wanted := f.Params[min(i, len(f.Params)-1)].Kind; isText != (wanted == funcs.Text) || isInt != (wanted == funcs.Int) {
			return nil, false
		}
		constants = append(constants, funcs.Constant{Text: []byte(s), Int: int64(n)})
	}
	return constants, true
}

// usage shows how a function is called.
func usage(f funcs.Func) string {
	params := []string{f.Params[0].Name}
	for _, p := range f.Params[1:] {
		if p.Kind == funcs.Text {
			p.Name = `"` + p.Name + `"`
		}
		params = append(params, p.Name)
	}
	if f.Variadic {
		params = append(params, "...")
	}
	call := f.Name + "(" + strings.Join(params, ", ") + "), where " + params[0] + " is text"
	if len(f.Params) > 1 {
		call += " and the rest are written out"
	}
	return call
}
