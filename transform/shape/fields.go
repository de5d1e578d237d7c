package shape

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"stageload/shards"
	"stageload/stage/specs"
	"stageload/transform/convert"
	"stageload/transform/logformat"
)

// name translates a variable or a field.
func (t *translator) name(node ast.Node, name string) (term, error) {
	if t.loop != nil && t.loop.isLong {
		return term{}, t.errorIn(node, "a condition on each item of a list from the row can read only #; look for a field in a list with in")
	}
	if _, isBare := node.(*ast.IdentifierNode); isBare && t.variables[name].node != nil {
		return t.variables[name], nil
	}
	at, err := t.format.FieldIndex(name)
	if err != nil && t.spec.Layout.ColumnIndex(name) >= 0 {
		return term{}, t.errorIn(node, "expressions do not read columns, and %s", noField(t.format, name))
	} else if err != nil {
		return term{}, t.errorIn(node, "%s", noField(t.format, name))
	}
	t.fields = append(t.fields, at)
	return t.field(at)
}

var identifier = regexp.MustCompile(`^[\pL_][\pL\d_]*$`)

func noField(format logformat.Format, name string) string {
	names := shards.Layout{Columns: format.Columns}.ColumnNames()
	for i, name := range names {
		if !identifier.MatchString(name) {
			names[i] = fmt.Sprintf("%s[%q]", allFields, name)
		}
	}
	if strings.EqualFold(name, "null") {
		return "NULL is written nil"
	}
	return fmt.Sprintf("the input has no field %q; choose from %s", name, strings.Join(names, ", "))
}

// typeOf returns a field's type, and how its values are written. Where the format has only text, those
// are of the first plain column that reads it.
func (e *Evaluator) typeOf(field int) (shards.Type, specs.Source) {
	own := e.format.Columns[field].Type
	if !own.IsText() || !e.format.Tabular && e.spec.InputFormat.Format != specs.FormatPattern {
		return own, specs.Source{}
	}
	at := slices.IndexFunc(e.spec.Sources, func(s specs.Source) bool {
		at, err := e.format.FieldIndex(s.Field)
		return s.Field != "" && err == nil && at == field
	})
	if at < 0 {
		return own, specs.Source{}
	}
	source := e.spec.Sources[at]
	source.Default = nil
	return e.spec.Layout.Columns[at].Type, source
}

func (t *translator) field(at int) (term, error) {
	e, name := t.Evaluator, t.format.Columns[at].Name
	typ, source := t.typeOf(at)
	result := term{kind: kindOf(typ), bound: typ, isDeclared: true}
	result.read = func() ([]byte, error) { return e.record[at], nil }
	if typ.IsText() && !typ.HasMembers() || typ.IsBinary() {
		if len(source.Nulls) > 0 {
			result.read = withNulls(result.read, source.Nulls)
		}
		return t.withNode(result), nil
	}
	source, options := convert.SpellingIn(e.spec.InputFormat, at, typ, source, t.options)
	if result.kind == moment {
		typ, options = shards.DateTimeOf(typ.Size), t.clock.converterOptions(options)
	}
	converter, err := t.newConverter(typ, source, t.format.WrittenAs(at), options)
	result.read = func() ([]byte, error) {
		converted, _, err := converter.Convert(e.record[at])
		if err != nil {
			return nil, fmt.Errorf("%s %w", name, err)
		}
		return converted, nil
	}
	return t.withNode(result), err
}

func (e *Evaluator) newConverter(t shards.Type, source specs.Source, field shards.Type, options convert.Options) (*convert.Converter, error) {
	converter, err := convert.New(shards.Column{Type: t}, source, field, options)
	e.converters = append(e.converters, converter)
	return converter, err
}

func withNulls(read reader, nulls []string) reader {
	return func() ([]byte, error) {
		text, err := read()
		if slices.Contains(nulls, asString(text)) {
			return nil, err
		}
		return text, err
	}
}

// withNode completes a term that has a reader with the node that calls it.
func (t *translator) withNode(result term) term {
	parse := func(s string) (value, error) { return s, nil }
	switch result.kind {
	case integer, number:
		parse = parseNumber
	case moment:
		parse = t.clock.parse
	}
	result.node = t.callOf(func(...value) (value, error) {
		text, err := result.read()
		if text == nil || err != nil {
			return nil, err
		}
		return parse(asString(text))
	})
	return result
}
