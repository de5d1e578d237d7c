// Package dialect cuts up rows as PostgreSQL, Spark and Hive write them, and decodes their binary values.
//
// Unlike a file that a person has saved, such an export has no titles, padding or empty rows, so every byte counts.
package dialect

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strings"

	"stageload/stage/specs"
	"stageload/transform/logformat/tabular"
)

// options are the texts that give a row its shape. A program that has no quote escapes anywhere, and one that has
// escapes only within quotes.
type options struct{ separator, quote, escape, null string }

// programs has the defaults of each program. Without an escape, a quote is doubled.
var programs = map[specs.DialectName]options{
	specs.Postgres:     {separator: ",", quote: `"`},
	specs.PostgresText: {separator: "\t", escape: `\`, null: `\N`},
	specs.Spark:        {separator: ",", quote: `"`, escape: `\`},
	specs.Hive:         {separator: "\x01", null: `\N`},
}

// IsExport reports whether this package reads a dialect.
func IsExport(name specs.DialectName) bool {
	_, ok := programs[name]
	return ok
}

// Syntax is how one export is written. It never changes, so goroutines may share it.
type Syntax struct {
	Separator []byte

	name          specs.DialectName
	quote, escape []byte // one byte, or none
	null          []byte
	// nullMayBeQuoted is for Spark, whose option quoteAll puts quotes around the text for NULL too.
	nullMayBeQuoted bool
	lineEnd         string // as the user has named it, or ""
}

// New returns the syntax of a dialect that is an export.
func New(d specs.Dialect) *Syntax {
	usual := programs[d.Name]
	quote, null := tabular.Option(d.FieldsEnclosedBy, usual.quote), tabular.Option(d.Null, usual.null)
	return &Syntax{
		Separator: []byte(tabular.Option(d.FieldsTerminatedBy, usual.separator)),
		name:      d.Name, quote: []byte(quote), escape: []byte(cmp.Or(tabular.Option(d.FieldsEscapedBy, usual.escape), quote)),
		null: []byte(null), nullMayBeQuoted: d.Name == specs.Spark && null != "" && !strings.HasPrefix(null, quote),
		lineEnd: tabular.Option(d.LinesTerminatedBy, ""),
	}
}

// Check refuses options that the program could not have written with.
func (s *Syntax) Check() error {
	switch hasQuotes := programs[s.name].quote != ""; {
	case hasQuotes && len(s.quote) == 0:
		return fmt.Errorf("--dialect %s needs a quote; leave out --fields-enclosed-by, or name another character", s.name)
	case !hasQuotes && len(s.quote) > 0:
		return fmt.Errorf("--dialect %s has no quotes; leave out --fields-enclosed-by", s.name)
	case len(s.escape) > 1 || bytes.ContainsAny(s.escape, "\r\n"+string(s.Separator)):
		return errors.New("--fields-escaped-by takes one ASCII character, which is no separator or line ending")
	case s.lineEnd == "\r":
		return fmt.Errorf("--dialect %s has lines that end in LF or CRLF; leave out --lines-terminated-by", s.name)
	default:
		return nil
	}
}

// Quote returns the quote, or none.
func (s *Syntax) Quote() []byte { return s.quote }

// Decodes reports whether a line without a backslash may give values that have control characters.
func (s *Syntax) Decodes() bool { return len(s.quote) == 0 && len(s.escape) > 0 && s.escape[0] != '\\' }

// Row is the cells of one record, which are valid until it is split into again.
type Row struct {
	// Cells are decoded, but one that is NULL is as it was written.
	Cells [][]byte
	Marks []Mark
	// Decoded backs the cells that had escapes.
	Decoded []byte
	// KeepsRaw asks for all cells as they were written, with their quotes and escapes.
	KeepsRaw bool
}

// Mark points out a cell that is NULL, or that could be in another dialect.
type Mark struct {
	Cell           int
	Quoted, IsNull bool
}

// Reset empties the row.
func (r *Row) Reset() { r.Cells, r.Marks, r.Decoded = r.Cells[:0], r.Marks[:0], r.Decoded[:0] }

// ErrTooManyCells is for a row that is wider than tabular.MaxCells.
var ErrTooManyCells = errors.New("the row has more than 16,384 fields; check the separator, and how the lines end")

// Cut returns the length of the record that starts text, or 0 if its newline is not there.
func (s *Syntax) Cut(text []byte) int {
	end := bytes.IndexByte(text, '\n')
	if end < 0 || len(s.quote) == 0 {
		return end + 1
	}
	return s.cutQuoted(text, end)
}

// Trim takes off a record's ending.
func (s *Syntax) Trim(record []byte) []byte {
	record = bytes.TrimSuffix(record, []byte("\n"))
	if s.keepsCR() {
		return record
	}
	return bytes.TrimSuffix(record, []byte("\r"))
}

// keepsCR is for Hive, which writes a CR in a value as it is.
func (s *Syntax) keepsCR() bool { return s.name == specs.Hive && s.lineEnd != "\r\n" }

// Split divides a trimmed record. It marks the cells that are NULL, and the empty ones in quotes.
func (s *Syntax) Split(record []byte, row *Row) error {
	row.Reset()
	if len(s.quote) > 0 {
		return s.splitQuoted(record, row)
	}
	return s.splitEscaped(record, row)
}
