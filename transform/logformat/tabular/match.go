package tabular

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"stageload/stage/specs"
	"stageload/transform/logformat"
)

// Match says which of the names in an input's header each of a stage's fields means.
type Match struct {
	Names  []string // all different
	Fields []string
	Source []int // by field, its cell or -1
}

// Lacks reports whether the header has no name for one of the fields.
func (m Match) Lacks(field int) bool { return field < len(m.Source) && m.Source[field] < 0 }

// NewMatch matches fields to a header's cells. It numbers a cell that is blank, or that repeats another.
func NewMatch(cells, fields []string) Match {
	m, taken := Match{Fields: fields}, NameSet{}
	columns := make([]string, len(cells))
	for i, cell := range cells {
		m.Names = append(m.Names, taken.Unique(cmp.Or(cell, Positional(i)), logformat.MaxLine))
		columns[i] = ColumnNameOf(m.Names[i])
	}
	for _, field := range fields {
		m.Source = append(m.Source, m.find(field, columns))
	}
	return m
}

// find returns the cell that a field names, by its own name or by that of its column.
func (m Match) find(field string, columns []string) int {
	field = strings.TrimSpace(field)
	if i := slices.IndexFunc(m.Names, func(name string) bool { return strings.EqualFold(name, field) }); i >= 0 {
		return i
	}
	return slices.Index(columns, field)
}

// Missing returns the fields that the header lacks.
func (m Match) Missing() (fields []string) {
	for i, cell := range m.Source {
		if cell < 0 {
			fields = append(fields, m.Fields[i])
		}
	}
	return fields
}

// Unknown returns the names that are no field.
func (m Match) Unknown() (names []string) {
	for i, name := range m.Names {
		if !slices.Contains(m.Source, i) {
			names = append(names, name)
		}
	}
	return names
}

// HasEnough reports whether this is a header for the fields at all. An older file lacks those
// that were appended since.
func (m Match) HasEnough() bool {
	found := len(m.Fields) - len(m.Missing())
	return found > 0 && 2*found >= len(m.Fields) || found > 1 && slices.Index(m.Source, -1) == found
}

// Check refuses a header under which values would be lost. Messages call it the subject.
func (m Match) Check(r specs.InputFormat, subject string) error {
	unknown, missing := m.Unknown(), m.Missing()
	switch {
	case len(unknown) > 0 && !r.Chosen:
		return logformat.InputError(fmt.Sprintf("%s has %s, which the table lacks; list it with the others under columns: in the job file",
			subject, QuoteNames(unknown)))
	case len(unknown) > 0 && len(missing) > 0:
		return logformat.InputError(fmt.Sprintf("%s lacks %s, and has %s; if a column was renamed, rename it back",
			subject, QuoteNames(missing), QuoteNames(unknown)))
	case len(unknown) > 0 && r.ChoseAll:
		return logformat.InputError(fmt.Sprintf("%s has %s, which is new; add it under columns: in the job file, or to leave it out add --fields %s",
			subject, QuoteNames(unknown), headerFieldsFlag(slices.Concat(m.Fields, unknown))))
	default:
		return nil
	}
}

// headerFieldsFlag returns the value of --fields for some of a header's names. One that the flag
// cannot spell goes by its column's name.
func headerFieldsFlag(names []string) string {
	spelled := slices.Clone(names)
	for i, name := range names {
		if strings.ContainsFunc(name, func(r rune) bool { return r == ',' || r == '\\' || !strconv.IsPrint(r) }) {
			spelled[i] = ColumnNameOf(name)
		}
	}
	return logformat.ShellWord(strings.Join(spelled, ","))
}
