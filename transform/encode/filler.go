package encode

import (
	"fmt"

	"stageload/shards"
	"stageload/stage/specs"
	"stageload/transform/convert"
	"stageload/transform/logformat"
	"stageload/transform/shape"
	"stageload/transform/shape/funcs"
)

// form is how a column's values are written in a chunk.
type form int8

const (
	bare form = iota // numbers and times
	escaped
	hexadecimal
)

func formOf(t shards.Type) form {
	switch {
	case t.IsBinary():
		return hexadecimal
	case t.IsText() || t.Kind == shards.JSON:
		return escaped
	default:
		return bare
	}
}

// filler makes one column's values from records.
type filler struct {
	shards.Column
	*convert.Converter // nil for stageload's id
	field              int
	readsField         bool // it is not the id, a constant or computed
	isComputed         bool
	isAssigned         bool // SET gives its field a value
	form               form
	binary             *binaryReader // or nil
	keepsNull          bool          // a NULL in the field is one in the column
	value              []byte        // in the row at hand
}

// newFillers also returns the evaluator whose records they read.
func newFillers(spec specs.Spec, format logformat.Format, env *funcs.Env) ([]filler, *shape.Evaluator, error) {
	options, err := convert.OptionsOf(spec, format.IsData())
	if err != nil {
		return nil, nil, err
	}
	expressions, err := shape.New(spec, format, env)
	if err != nil {
		return nil, nil, err
	}
	assigner, err := newAssigner(spec, format)
	if err != nil {
		return nil, nil, err
	}
	fillers := make([]filler, len(spec.Layout.Columns))
	for i, column := range spec.Layout.Columns {
		f, source, options, fieldType := &fillers[i], spec.Sources[i], options, shards.PlainText
		f.Column, f.form = column, formOf(column.Type)
		if column.LineID {
			continue
		}
		f.isComputed, f.keepsNull = source.Value != "", source.Constant == nil && !column.NotNull && source.Default == nil
		if f.isComputed {
			f.field, fieldType = expressions.Field(i)
			source, options = expressions.Spelling(i)
		} else if source.Constant == nil {
			f.field, err = format.FieldIndex(source.Field)
			f.readsField, fieldType = true, format.WrittenAs(f.field)
			f.isAssigned = err == nil && assigner.Assigns(f.field)
			if f.isAssigned {
				source, options = asAssigned(column.Type, source, options)
			}
			source, options = convert.SpellingIn(spec.InputFormat, f.field, column.Type, source, options)
			f.binary = newBinaryReader(spec.InputFormat, column.Type, source)
		}
		if err == nil {
			f.Converter, err = convert.New(column, source, fieldType, options)
		}
		if err != nil {
			return nil, nil, fmt.Errorf("column %s: %w", column.Name, err)
		}
	}
	return fillers, expressions, nil
}

// expect tells the columns from which types the values of their fields were printed, unless a mask may change them.
func (e *encoder) expect(types []shards.Type) {
	for i := range e.columns {
		if c := &e.columns[i]; c.readsField && c.field < len(types) && e.masker == nil {
			c.Expect(types[c.field])
		} else if c.readsField {
			c.Expect(shards.Type{})
		}
	}
}

// convert is Convert for a value as the inputs' dialect writes it.
func (c *filler) convert(value []byte) (_ []byte, altered bool, err error) {
	if c.binary != nil {
		if value, err = c.binary.read(value); err != nil {
			return nil, false, err
		}
	}
	return c.Convert(value)
}

// rejectReason returns the reason for a reject from the converter's error.
func (c *filler) rejectReason(err error) error {
	err = fmt.Errorf("%s %w", c.Name, err)
	if c.isComputed {
		return shapingError{err}
	}
	return err
}

// CheckColumns returns an error if a format's records could not fill a spec's columns.
func CheckColumns(spec specs.Spec, format logformat.Format) error {
	_, _, err := newFillers(spec, format, nil)
	return err
}
