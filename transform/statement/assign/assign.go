// Package assign decodes the fields of a LOAD DATA statement's records, and runs its SET on them.
//
// A result is the one that MySQL 8.4 stores. Where MySQL would warn, or where its result cannot be known here,
// the statement is refused or the row is a reject.
package assign

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"stageload/shards"
	"stageload/stage/specs"
	"stageload/transform/statement"
)

// Options describe a statement and its records.
type Options struct {
	Statement specs.Statement
	// Fields names the values of a record, as statement.WithAssigned does. Of two with one name, the last counts.
	Fields []string
	// Read is how many of the Fields come from the line. The others arrive as nil.
	Read int
	// Columns has the column that stores each field. One with no Type is for a variable, or for a field that is only text.
	Columns []shards.Column
	// Zone is the session's time zone. Nil is UTC.
	Zone *time.Location
}

// Evaluator runs one statement on records, for one goroutine.
type Evaluator struct {
	row  *row
	file fileText
	// encoded are the fields to decode.
	encoded     []int
	assignments []assignment
	names       []string
	isAssigned  []bool
	// hasConstantInstant says that a value which New has computed depends on the zone.
	hasConstantInstant bool
}

type assignment struct {
	field int
	// stored gives text, as the field is to have it.
	stored node
}

// New returns the evaluator of a statement. Its errors wrap statement.ErrUnsupported or statement.ErrSyntax.
func New(o Options) (*Evaluator, error) {
	set, err := statement.ParseSet(o.Statement.Set)
	if err := cmp.Or(err, CheckCharset(o.Statement.Charset), CheckCollation(o.Statement.Collation)); err != nil {
		return nil, err
	}
	if len(o.Columns) != len(o.Fields) || o.Read < 0 || o.Read > len(o.Fields) {
		return nil, fmt.Errorf("%w: it has %d fields, of which %d are read, and %d columns", statement.ErrUnsupported, len(o.Fields), o.Read, len(o.Columns))
	}
	c := newCompiler(o)
	e := &Evaluator{row: c.row, file: c.file, names: o.Fields, isAssigned: make([]bool, len(o.Fields))}
	for i, column := range o.Columns[:o.Read] {
		if c.file.set != nil && !isVariable(o.Fields[i]) && !column.Type.IsBinary() && column.Type.Kind != shards.Bit {
			e.encoded = append(e.encoded, i)
		}
	}
	for _, a := range set {
		compiled, err := c.assignment(a)
		if err != nil {
			return nil, fmt.Errorf("%w: in the value for %.64q, %w", statement.ErrUnsupported, a.Column, err)
		}
		e.assignments, e.isAssigned[compiled.field] = append(e.assignments, compiled), true
	}
	e.hasConstantInstant, e.row.metInstant = e.row.metInstant, false
	return e, nil
}

func isVariable(field string) bool { return strings.HasPrefix(field, specs.VariableMark) }

// IsIdle reports whether Apply would change nothing.
func (e *Evaluator) IsIdle() bool { return len(e.encoded) == 0 && len(e.assignments) == 0 }

// Assigns reports whether SET gives a field its value.
//
// A FLOAT that SET has computed has all its bits, which convert takes only with Options.Typed. A BIT is its bytes.
func (e *Evaluator) Assigns(field int) bool {
	return field >= 0 && field < len(e.isAssigned) && e.isAssigned[field]
}

// MetInstant reports whether any result so far has depended on Options.Zone.
func (e *Evaluator) MetInstant() bool { return e.row.metInstant }

var errShortRecord = errors.New("the line has fewer values than the statement has fields")

// Apply decodes a record's fields into UTF-8, and then runs the assignments from left to right. Variables and the fields
// of binary and BIT columns keep the file's bytes. Nil is NULL. The new values must not be written to, and are valid
// until the next call. An error makes the row a reject.
func (e *Evaluator) Apply(record [][]byte) error {
	if len(record) < len(e.names) {
		return errShortRecord
	}
	e.row.record, e.row.texts = record, e.row.texts[:0]
	e.row.metInstant = e.row.metInstant || e.hasConstantInstant
	for _, i := range e.encoded {
		decoded, err := e.file.recode(e.row, record[i], inSingleBytes, inUTF8)
		if err != nil {
			return fmt.Errorf("in the field %q, %w", e.names[i], err)
		}
		record[i] = decoded
	}
	for i := range e.assignments {
		a := &e.assignments[i]
		v, err := a.stored.evaluate()
		if err != nil {
			return fmt.Errorf("in SET's value for %q, %w", e.names[a.field], err)
		}
		record[a.field] = v.text
	}
	return nil
}
