package specs

import (
	"slices"
	"strings"

	"stageload/shards"
)

// FromTable marks a spec whose columns were taken from a table that existed. Each of the inputs' fields
// then fills a column, unless it is ignored.
type FromTable struct {
	// Ignored are the fields that are left out on purpose.
	Ignored []string `json:"ignored,omitempty"`
}

// Ignores reports whether a field is left out on purpose. Without a FromTable none is known to be.
func (f *FromTable) Ignores(field string) bool { return f != nil && IsAmongFields(f.Ignored, field) }

// IsAmongFields reports whether some names have a field, or the JSON object that it lies within.
func IsAmongFields(names []string, field string) bool {
	for {
		if slices.ContainsFunc(names, func(name string) bool { return shards.MatchesField(name, field) }) {
			return true
		}
		dot := strings.LastIndexByte(field, '.')
		if dot < 0 {
			return false
		}
		field = field[:dot]
	}
}

// FollowingTable returns the spec with those of another's columns that a stage which has rows may take from its table.
func (s Spec) FollowingTable(other Spec) Spec {
	n := len(s.Layout.Columns)
	if s.FromTable == nil || other.FromTable == nil || len(other.Layout.Columns) < n {
		return s
	}
	s.Layout.Columns, s.Sources = slices.Concat(s.Layout.Columns, other.Layout.Columns[n:]), slices.Concat(s.Sources, other.Sources[n:])
	for i, now := range other.Layout.Columns[:n] {
		if mayBecome(s.Layout.Columns[i], now) {
			s.Layout.Columns[i] = now
		}
	}
	return s
}

// mayBecome reports whether a column can follow its table to another form, which takes all that the earlier one did.
func mayBecome(was, now shards.Column) bool {
	return was.Name == now.Name && was.LineID == now.LineID && (was.NotNull || !now.NotNull) && (was.Type == now.Type || now.Type.Holds(was.Type))
}

// Alterations names the columns that have followed their table in a later spec.
func (s Spec) Alterations(later Spec) (changes []string) {
	before, after := s.Layout.Columns, later.Layout.Columns
	for i := range min(len(before), len(after)) {
		switch was, now := before[i], after[i]; {
		case was == now:
		case now.Dropped:
			changes = append(changes, "no column "+now.Name+", which the table has lost")
		default:
			changes = append(changes, "the column "+now.Definition()+", as the table now has it")
		}
	}
	return changes
}
