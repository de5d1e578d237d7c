// Package shape runs a job's expressions: the filter that decides whether a record becomes a row, and
// the values of computed columns.
//
// The language, its parser and its virtual machine are those of expr. Its operators fail on nil, wrap
// around on overflow and compute in floats, so each expression is translated into one that calls
// exact operators, which give NULL for NULL. The translation also checks names and types.
package shape

import (
	"errors"
	"fmt"
	"slices"

	"github.com/expr-lang/expr/vm"

	"stageload/shards"
	"stageload/stage/specs"
	"stageload/transform/convert"
	"stageload/transform/logformat"
	"stageload/transform/shape/funcs"
)

// Evaluator shapes records, for one goroutine.
type Evaluator struct {
	spec    specs.Spec
	format  logformat.Format
	env     *funcs.Env
	options convert.Options
	clock   clock

	where    predicate // or nil
	computed []computed
	fields   []int // those that the expressions read
	// filterFields are those that the filter reads.
	filterFields []int
	// converters are those that read fields and times.
	converters []*convert.Converter

	machine vm.VM
	record  logformat.Record // the one at hand, and then its computed values
}

// computed is a column that has a value.
type computed struct {
	column int
	result term
	read   reader
	fields []int // those that it reads
}

// New compiles a spec's expressions for the records of a format. A mistake in one is an *Error.
// Computed columns need not have their types yet. With a nil env, functions that need a key or a
// database fail on every row.
func New(spec specs.Spec, format logformat.Format, env *funcs.Env) (*Evaluator, error) {
	options, err := convert.OptionsOf(spec, format.IsData())
	if err != nil {
		return nil, err
	}
	e := &Evaluator{spec: spec, format: format, env: env, options: options}
	e.clock = clock{zone: options.TableZone, isWall: options.AsWritten && format.Tabular}
	if spec.Where != "" {
		if e.where, err = e.compileFilter(spec.Where); err != nil {
			return nil, err
		}
		e.filterFields = slices.Clone(e.fields)
	}
	for i, source := range spec.Sources {
		if source.Value == "" {
			continue
		}
		before := len(e.fields)
		c, err := e.compileValue(i)
		if err != nil {
			return nil, err
		}
		c.fields = slices.Clone(e.fields[before:])
		e.computed = append(e.computed, c)
	}
	e.record = make(logformat.Record, len(format.Columns)+len(e.computed))
	return e, nil
}

func (e *Evaluator) compileFilter(expression string) (predicate, error) {
	t := e.newTranslator(expression)
	result, err := t.translateAll()
	if err != nil {
		return nil, err
	}
	if result.kind != boolean {
		return nil, t.errorAt(0, "a filter must be true or false, and this is %s; compare it with something, as in status >= 400", result.kind)
	}
	if result.holds != nil {
		return result.holds, nil
	}
	program, err := t.compile(result)
	return func() (bool, error) {
		result, err := e.run(program)
		return result == true, err
	}, err
}

func (e *Evaluator) compileValue(column int) (computed, error) {
	source := e.spec.Sources[column]
	t := e.newTranslator(source.Value)
	result, err := t.translateAll()
	if err != nil {
		return computed{}, err
	}
	if err := result.checkSuits(e.spec.Layout.Columns[column].Type, source); err != nil {
		return computed{}, t.errorAt(0, "%v", err)
	}
	if source.DecimalComma && result.kind == text && t.writesPoint {
		return computed{}, t.errorAt(0, "string writes a decimal point, which decimal-comma would take for a separator of thousands; leave out one of the two")
	}
	if result.kind == moment && e.spec.Layout.Columns[column].Type.IsText() {
		result = t.apply(text, timeText, result)
	}
	c := computed{column: column, result: result, read: result.read}
	if c.read != nil {
		return c, nil
	}
	program, err := t.compile(result)
	buffer := []byte{}
	c.read = func() ([]byte, error) {
		value, err := e.run(program)
		if value == nil || err != nil {
			return nil, err
		}
		buffer, err = appendValue(buffer[:0], value)
		return buffer, err
	}
	return c, err
}

func (e *Evaluator) run(program *vm.Program) (value, error) {
	result, err := e.machine.Run(program, nil)
	if cause := errors.Unwrap(err); cause != nil {
		return nil, cause // without the drawing of the expression
	}
	return result, err
}

// IsIdle reports whether the spec has no expressions, so that Shape need not be called.
func (e *Evaluator) IsIdle() bool { return e.where == nil && len(e.computed) == 0 }

// Shape returns a record with the values of the computed columns after its own, or nil if the
// filter leaves it out. The caller may change the result, which is valid until the next call.
// An error shows values only in quotes.
func (e *Evaluator) Shape(record logformat.Record) (logformat.Record, error) {
	values := e.record[len(e.format.Columns):]
	copy(e.record[:len(e.format.Columns)], record)
	if e.where != nil {
		passes, err := e.where()
		if err != nil {
			return nil, fmt.Errorf("where fails: %w", err)
		}
		if !passes {
			return nil, nil
		}
	}
	for i := range e.computed {
		c := &e.computed[i]
		text, err := c.read()
		if err != nil {
			return nil, fmt.Errorf("the value of %s fails: %w", e.spec.Layout.Columns[c.column].Name, err)
		}
		values[i] = text
	}
	return e.record, nil
}

// Reads reports whether an expression reads a field.
func (e *Evaluator) Reads(field int) bool { return slices.Contains(e.fields, field) }

// FieldsOf returns the fields that a computed column reads.
func (e *Evaluator) FieldsOf(column int) []int { return e.computed[e.indexOf(column)].fields }

// FilterFields returns the fields that the filter reads.
func (e *Evaluator) FilterFields() []int { return e.filterFields }

// MetInstant reports whether any result so far may depend on the tables' zone.
func (e *Evaluator) MetInstant() bool {
	return slices.ContainsFunc(e.converters, (*convert.Converter).MetInstant)
}

// Field returns where shaped records have the values of a computed column, and the type by which a
// converter knows how those are written.
func (e *Evaluator) Field(column int) (field int, written shards.Type) {
	at := e.indexOf(column)
	if e.computed[at].result.kind == moment && !e.clock.isWall {
		return len(e.format.Columns) + at, preciseTime
	}
	return len(e.format.Columns) + at, shards.PlainText
}

// Spelling returns the rules by which a converter reads the values of a computed column. The input's spelling
// and zone hold for the input's text, and not for a number or time that the expression has written.
func (e *Evaluator) Spelling(column int) (specs.Source, convert.Options) {
	result, source, options := e.computed[e.indexOf(column)].result, e.spec.Sources[column], e.options
	if result.kind != text {
		source.DecimalComma, source.Thousands = false, ""
	}
	if e.spec.Layout.Columns[column].Type.Kind == shards.Bit {
		if result.kind != text {
			source.Bits = specs.BitsDecimal
		} else if result.bound.IsBinary() {
			source.Bits = specs.BitsBytes
		}
	}
	if result.kind == moment || result.bound.Kind == shards.Date || result.bound.Kind == shards.Time {
		source.Layout = ""
	}
	options.AsWritten = options.AsWritten || result.kind == text && result.isInTableZone
	return source, options
}

// DefaultColumn returns the type and nullability of a computed column that names no type: those of
// the field of its name if they suit the expression, and otherwise the expression's own.
func (e *Evaluator) DefaultColumn(column int) shards.Column {
	result := e.computed[e.indexOf(column)].result
	if at, err := e.format.FieldIndex(e.spec.Layout.Columns[column].Name); err == nil && result.fits(e.format.Columns[at].Type) {
		return e.format.Columns[at]
	}
	return shards.Column{Type: result.defaultType()}
}

func (e *Evaluator) indexOf(column int) int {
	return slices.IndexFunc(e.computed, func(c computed) bool { return c.column == column })
}
