// Package specs defines what a stage's rows are: how its inputs are read, where each column's values come from,
// and which changes a stage that has rows accepts. It does no I/O.
package specs

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"stageload/shards"
	"stageload/stage/chunk"
)

// Spec is what a stage's rows are and where they go. Every batch carries it.
type Spec struct {
	// ID is random. It tells this stage from any other in the databases that it feeds.
	ID          string      `json:"id"`
	InputFormat InputFormat `json:"reading"`
	// Detected says that the format was chosen from a sample.
	Detected bool          `json:"detected,omitempty"`
	Task     int           `json:"task"`
	Layout   shards.Layout `json:"layout"`
	Zones    Zones         `json:"zones,omitzero"`
	// Where is the expression that a line must satisfy to become a row, or "".
	Where string `json:"where,omitempty"`
	// Sources has an entry for each of the layout's columns.
	Sources []Source `json:"sources"`
	Masking Masking  `json:"masking,omitzero"`
	// Resources are what the functions of its expressions read.
	Resources Resources `json:"resources,omitzero"`
	// Asked are the job's columns, kept while the spec is undecided, or if they have AllFields.
	Asked []Column `json:"asked,omitempty"`
	// FromTable is nil unless the columns are those of a table that existed.
	FromTable *FromTable `json:"from_table,omitempty"`
}

// IsUndecided reports whether the stage has yet to meet an input that tells its columns.
func (s Spec) IsUndecided() bool { return len(s.Layout.Columns) == 0 }

// differences collects the settings in which a stage is not as a command says.
type differences []string

func (d *differences) compare(flag, ours, theirs string) {
	if ours != theirs {
		*d = append(*d, fmt.Sprintf("--%s %s, not %s", flag, cmp.Or(ours, "unset"), cmp.Or(theirs, "unset")))
	}
}

// Differences names the settings in which another spec cannot follow this one in a stage that has rows.
// Indexes are not among them, nor are nullable columns appended, nor Amendments.
func (s Spec) Differences(other Spec) []string {
	d := differences(s.InputFormat.Differences(other.InputFormat))
	d = append(d, s.Zones.differences(other.Zones, len(s.InputFormat.Fields) > 0)...)
	d.compare("task", fmt.Sprint(s.Task), fmt.Sprint(other.Task))
	d.compare("table", s.Layout.Table, other.Layout.Table)
	d.compare("partition-by", string(s.Layout.PartitionBy), string(other.Layout.PartitionBy))
	d.compare("primary-key", strings.ToLower(strings.Join(s.Layout.PrimaryKey, ",")), strings.ToLower(strings.Join(other.Layout.PrimaryKey, ",")))
	d = append(d, s.Layout.Routing.Differences(other.Layout.Routing)...)
	if difference := s.columnDifference(other); difference != "" && len(d) == 0 {
		d = append(d, difference+" (only nullable columns may be added)")
	}
	return d
}

func (s Spec) columnDifference(other Spec) string {
	theirs := other.Layout.Columns
	for i, ours := range s.Layout.Columns {
		switch {
		case i == len(theirs):
			return "a column " + ours.Definition()
		case ours != theirs[i]:
			return fmt.Sprintf("%s as column %d, not %s", ours.Definition(), i+1, theirs[i].Definition())
		case s.Sources[i].Value != other.Sources[i].Value && s.keysOrRoutesBy(ours.Name):
			return fmt.Sprintf("the value %q for the column %s, which keys or routes the rows, not %q",
				cmp.Or(s.Sources[i].Value, s.Sources[i].Field), ours.Name, cmp.Or(other.Sources[i].Value, other.Sources[i].Field))
		case s.isAmended(i, other.Sources[i]):
		case s.Sources[i].Field != other.Sources[i].Field:
			return fmt.Sprintf("the source %q for the column %s, not %q", s.Sources[i].Field, ours.Name, other.Sources[i].Field)
		case !equalJSON(s.Sources[i], other.Sources[i]):
			return "other rules for the values of the column " + ours.Name
		}
	}
	for _, added := range theirs[len(s.Layout.Columns):] {
		if added.NotNull {
			return "no column " + added.Definition()
		}
	}
	return ""
}

// keysOrRoutesBy reports whether a column is in the key, or chooses a row's table or database.
func (s Spec) keysOrRoutesBy(column string) bool {
	routing := s.Layout.Routing
	return s.Layout.IsInKey(column) || strings.EqualFold(routing.By, column) || strings.EqualFold(routing.Topology.By, column)
}

// isAmended reports whether a column gets another `value`, starts to round times, as a further format may need,
// or is told how its values are written.
func (s Spec) isAmended(column int, to Source) bool {
	from, kind := s.Sources[column], s.Layout.Columns[column].Type.Kind
	if from.Value != to.Value {
		return kind != shards.JSON || from.Round == to.Round // see IsHashed
	}
	startsToRound := to.Round && !from.Round && (kind == shards.DateTime || kind == shards.Timestamp)
	amended := from.settledBy(to, s.Layout.Columns[column].Type)
	amended.Round = amended.Round || startsToRound
	return !equalJSON(from, to) && equalJSON(amended, to)
}

// Amendments says how another spec would give other rows, in the ways that a stage which has rows
// accepts for its new lines. Columns that it appends are not among them.
func (s Spec) Amendments(other Spec) (amendments []string) {
	compare := func(what, was, now string) {
		if was != now {
			amendments = append(amendments, fmt.Sprintf("%s %s in place of %s", what, cmp.Or(now, "none"), cmp.Or(was, "none")))
		}
	}
	ours, theirs := s.InputFormat.FurtherLogFormats, other.InputFormat.FurtherLogFormats
	if len(theirs) < len(ours) || !slices.Equal(ours, theirs[:len(ours)]) { // only in a stage that has no rows
		compare("the further --log-format", strings.Join(ours, " and "), strings.Join(theirs, " and "))
	} else {
		for _, format := range theirs[len(ours):] {
			amendments = append(amendments, "a further --log-format "+format)
		}
	}
	compare("--stderr", string(s.InputFormat.Wrapping.Stderr), string(other.InputFormat.Wrapping.Stderr))
	compare("--where", s.Where, other.Where)
	for i := range min(len(s.Sources), len(other.Sources)) {
		switch was, now, name := s.Sources[i], other.Sources[i], s.Layout.Columns[i].Name; {
		case !s.isAmended(i, now):
		case was.Value != now.Value:
			amendments = append(amendments, fmt.Sprintf("%s in the column %s in place of %s",
				cmp.Or(now.Value, "the plain value"), name, cmp.Or(was.Value, "the plain value")))
		case was.Round != now.Round && !s.Layout.Columns[i].Type.IsNumber():
			amendments = append(amendments, "rounded times in the column "+name)
		default:
			was.Guessed = now.Guessed
			if !equalJSON(was, now) {
				amendments = append(amendments, "the job file's way to read the column "+name)
			}
		}
	}
	return amendments
}

// Equal reports whether two specs are the same in every way.
func (s Spec) Equal(other Spec) bool { return equalJSON(s, other) }

// equalJSON compares two values as the ledger would hold them.
func equalJSON[T Spec | Source](a, b T) bool {
	x, errX := json.Marshal(a)
	y, errY := json.Marshal(b)
	return errX == nil && errY == nil && bytes.Equal(x, y)
}

// IsHashed reports whether row hashes cover a column's values. They cannot for JSON with `round`.
func (s Spec) IsHashed(column int) bool {
	return s.Layout.Columns[column].Type.Kind != shards.JSON || !s.Sources[column].Round
}

// NewRowHasher returns a hasher for a spec's rows.
func NewRowHasher(spec Spec) *chunk.RowHasher { return chunk.NewRowHasher(spec.Layout, spec.IsHashed) }
