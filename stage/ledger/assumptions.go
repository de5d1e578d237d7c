package ledger

import (
	"slices"

	"stageload/shards"
)

// MaxUnreadFields bounds Assumptions.UnreadFields, as JSON keys may never repeat.
const MaxUnreadFields = 4096

// Assumptions are what a part takes for granted about its tables, which transform cannot see.
// A load checks them before it sends one of the part's chunks.
type Assumptions struct {
	// TimesInUTC says that the part has instants, and staged them in UTC for want of the tables' zone.
	TimesInUTC bool `json:"times_in_utc,omitempty"`
	// UnreadFields are the inputs' fields that fill no column, in order. The tables should have
	// no columns for them.
	UnreadFields []string `json:"unread_fields,omitempty"`
	// UnreadHashes stand for those in a manifest that was recovered. Names may be data, as the keys of JSON can be.
	UnreadHashes []uint32 `json:"unread_hashes,omitempty"`
	// Absent lists the inputs that lack columns. An update must not take their NULLs for values.
	Absent []AbsentColumns `json:"absent,omitempty"`
}

// AbsentColumns are those for which no row of an input, in one part, had the fields.
type AbsentColumns struct {
	File    int   `json:"file"`
	Columns []int `json:"columns"` // by position
}

// WithoutNames returns the assumptions with a hash in place of each unread field.
func (a Assumptions) WithoutNames() Assumptions {
	a.UnreadHashes = slices.Clip(a.UnreadHashes)
	for _, field := range a.UnreadFields {
		a.UnreadHashes = append(a.UnreadHashes, shards.FieldHash(field))
	}
	a.UnreadFields = nil
	return a
}

// UnreadAmong returns the unread fields, and those of some column names that match one whose name is lost.
func (a Assumptions) UnreadAmong(columns []string) []string {
	unread := slices.Clip(a.UnreadFields)
	for _, name := range columns {
		if slices.Contains(a.UnreadHashes, shards.FieldHash(name)) {
			unread = append(unread, name)
		}
	}
	return unread
}

// Add joins more assumptions to these, other than Absent.
func (a *Assumptions) Add(more Assumptions) {
	a.TimesInUTC = a.TimesInUTC || more.TimesInUTC
	fields := slices.Concat(a.UnreadFields, more.UnreadFields)
	slices.Sort(fields)
	fields = slices.Compact(fields)
	a.UnreadFields = fields[:min(len(fields), MaxUnreadFields)]
}
