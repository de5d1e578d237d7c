// Package logformat says what a format is: its columns, and a Parser that turns records into values. A Reader
// runs any such parser. The formats are in the packages below, and registry lists them.
package logformat

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"stageload/shards"
)

// Format is a kind of input, ready to be read.
type Format struct {
	// Columns are the default columns for the values of a record, in their order.
	Columns []shards.Column
	// Fields are the names by which a job file knows those values, if not the columns' names.
	Fields []string
	// NewParser returns a parser for one goroutine.
	NewParser func() Parser
	// DoubtStart, if set, says why the text that starts an input could be read in another way, or returns "".
	DoubtStart func(text []byte) InputError

	// Decodes says that a line that is plain, in the sense of chunk.IsPlain, may give values that
	// are not.
	Decodes bool
	// Tabular says that the inputs are data and no logs, so that text which is not UTF-8 means a
	// wrong --encoding.
	Tabular bool
	// IsTabularLog says that such data is an access log or a wrapped log after all, in which any bytes may come.
	IsTabularLog bool
	// IsEditable says that people put its fields together in a server's settings, so that an edit may shift them.
	IsEditable bool
	// IsParquet says that the inputs are Parquet files, whose rows come as lines of parquettext.
	IsParquet bool
	// LineEnd, if set, is all that ends a line, and every other byte is data: no CR, zero or blank
	// line is skipped. The parser must be Framed.
	LineEnd string
	// Null, if set, is a text that the Reader turns into NULL.
	Null *string
	// Encoding is the inputs' character set, as in specs.InputFormat.
	Encoding string
}

// IsData reports whether the inputs are data files, and no logs of any kind.
func (f Format) IsData() bool { return f.Tabular && !f.IsTabularLog }

// WrittenAs returns the type that tells a converter how a field's values are written. Those of a data
// file are plain text whatever their type, and so a time says itself whether it is in UTC.
func (f Format) WrittenAs(field int) shards.Type {
	if f.IsData() {
		return shards.PlainText
	}
	return f.Columns[field].Type
}

// Parser reads records, which in most formats are lines.
type Parser interface {
	// Parse reads one record, which has no line ending. It must not change it, and must not
	// allocate unless it fails. The result is valid until the next call. An error makes the
	// record a reject, unless it is ErrSkipped or an InputError.
	Parse(record []byte) (Record, error)
}

// Stateful is a Parser to which some records, such as a header, say how to read the later ones.
// Blocks of an input go to different parsers, so its state must be able to travel.
type Stateful interface {
	Parser
	// State returns all that the records so far have told the parser, as UTF-8.
	State() string
	// SetState restores a state; "" is that at the start of an input.
	SetState(state string)
	// MayChange quickly reports whether parsing some whole records could change the state.
	MayChange(records []byte) bool
}

// ErrSkipped is returned for a header, a comment or an empty row.
var ErrSkipped = errors.New("the line holds no data")

// InputError says why no row of an input can be trusted, and so sets it aside.
type InputError string

func (e InputError) Error() string { return string(e) }

// Record holds a value for each of a format's columns. Nil is NULL, times are in UTC as MySQL
// writes them, and text is the bytes that the server meant, which need not be UTF-8.
type Record [][]byte

// FieldIndex returns the position of a field in the format's records.
func (f Format) FieldIndex(name string) (int, error) {
	names := shards.Layout{Columns: f.Columns}.ColumnNames()
	same := func(other string) bool { return strings.EqualFold(other, name) }
	alike := func(field string) bool { return shards.MatchesField(field, name) } // as --fields may have to spell it
	for _, at := range []int{
		slices.Index(f.Fields, name), slices.IndexFunc(f.Fields, same), slices.IndexFunc(names, same), slices.IndexFunc(f.Fields, alike),
	} {
		if at >= 0 {
			return at, nil
		}
	}
	return 0, fmt.Errorf("the format has no field %q; give the column a constant, or a source from: %s", name, strings.Join(names, ", "))
}

// IndexOfColumn returns the position of the column with a name, or -1.
func IndexOfColumn(all []shards.Column, name string) int {
	return slices.IndexFunc(all, func(c shards.Column) bool { return c.Name == name })
}

// ShellWord quotes a flag's value for a message, as a shell takes it.
func ShellWord(value string) string {
	quoted := strconv.Quote(value)
	return "'" + strings.NewReplacer(`\"`, `"`, "'", `'\''`).Replace(quoted[1:len(quoted)-1]) + "'"
}
