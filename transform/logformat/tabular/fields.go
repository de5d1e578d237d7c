// Package tabular holds what all data files share: how their fields become columns, and the faults that any may have.
package tabular

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"stageload/shards"
	"stageload/stage/ledger"
	"stageload/transform/logformat"
)

// maxColumnName is MySQL's limit, in characters.
const maxColumnName = 64

// Format returns a format with a column of text for each field.
func Format(fields []string, newParser func() logformat.Parser) logformat.Format {
	f := logformat.Format{Fields: fields, NewParser: newParser, Tabular: true}
	taken := NameSet{}
	for i, field := range fields {
		name := taken.Unique(cmp.Or(ColumnNameOf(field), Positional(i)), maxColumnName)
		f.Columns = append(f.Columns, shards.Column{Name: name, Type: shards.MediumText})
	}
	return f
}

// ColumnNameOf returns a field's words in lower case, joined by underscores. MySQL takes no
// character past U+FFFF in a name.
func ColumnNameOf(field string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(field), func(r rune) bool {
		return r > 0xFFFF || r != '_' && !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark)
	}), "_")
}

// Positional names the field at an index, where nothing else does.
func Positional(index int) string { return "c" + strconv.Itoa(index+1) }

// NameSet holds names in lower case.
type NameSet map[string]bool

// Unique adds and returns name, cut to limit characters, and numbered if it is taken.
func (taken NameSet) Unique(name string, limit int) string {
	runes := []rune(name)
	for n, suffix := 2, ""; ; n, suffix = n+1, "_"+strconv.Itoa(n) {
		name = string(runes[:min(len(runes), limit-len(suffix))]) + suffix
		if key := strings.ToLower(name); !taken[key] {
			taken[key] = true
			return name
		}
	}
}

// MaxFieldName is the length of the longest name that is noted as unread, or that JSON's keys
// give a field.
const MaxFieldName = 256

// Unread lists the names that a parser has left out, each once.
type Unread []string

// UnreadFields is that of a logformat.Selective parser.
func (u *Unread) UnreadFields() []string { return *u }

// HasRoomFor reports whether a name of some length would be listed.
func (u *Unread) HasRoomFor(length int) bool {
	return len(*u) < ledger.MaxUnreadFields && length <= MaxFieldName
}

// Add lists a name, if it is new and there is room.
func (u *Unread) Add(name string) {
	if u.HasRoomFor(len(name)) && !slices.Contains(*u, name) {
		*u = append(*u, name)
	}
}

// Option returns the value of one of a dialect's options.
func Option[T string | int](given *T, otherwise T) T {
	if given != nil {
		return *given
	}
	return otherwise
}

// MaxCells is the width of a sheet in Excel. It bounds the memory that a row turns into.
const MaxCells = 16_384
