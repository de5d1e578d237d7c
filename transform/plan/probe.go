package plan

import (
	"iter"
	"math/bits"
	"strings"

	"stageload/stage/fingerprint"
	"stageload/stage/ledger"
)

// Start is the first 4 KiB of a file's records.
type Start struct {
	// Marks joins, for each line, a short hash of the text up to its end. It is empty if the file has no records.
	Marks string
	// IsAll says that the file has no more whole lines.
	IsAll bool
}

// Head returns as much of the start as a ledger keeps.
func (s Start) Head() fingerprint.Head { return fingerprint.NewHead(s.Marks) }

func (s Start) all() iter.Seq[fingerprint.Mark] { return fingerprint.Head(s.Marks).Marks() }

// Has reports whether one of the lines has a mark.
func (s Start) Has(mark fingerprint.Mark) bool {
	for own := range s.all() {
		if own == mark {
			return true
		}
	}
	return false
}

// Key returns a mark that is in the head of every log that starts with the file.
func (s Start) Key() fingerprint.Mark {
	lines := len(s.Marks) / fingerprint.MarkLength
	if s.IsAll && lines > 0 {
		lines = 1 << (bits.Len(uint(lines)) - 1)
	}
	// The copy lets go of the other marks.
	return fingerprint.Head(strings.Clone(s.Marks[max(lines-1, 0)*fingerprint.MarkLength : lines*fingerprint.MarkLength])).Last()
}

// Match is how a file's text compares with what is staged of a log.
type Match int

// The matches.
const (
	Differs Match = iota // some byte that both have differs
	Shorter              // it is shorter, and neither proven nor disproven to be the log's start
	Longer               // it starts with all of the log
	Prefix               // it is proven to be the log's start
	Same                 // it is all of the log, and no more
)

// Relation is what comparing a file with a log has shown.
type Relation struct {
	Log   *Log
	Match Match
	// Stays says that the log is still where it was last seen, so the file is another one.
	Stays bool
	// IsUnproven says that a Parquet file is the same only as far as the log's columns were fetched.
	IsUnproven bool
}

// Probe is what a run has found out about a file that the history does not know.
type Probe struct {
	// Outcome has the file, its head if that was read, and a verdict if it could not be read.
	ledger.Outcome
	// Key is the Key of its Start.
	Key       fingerprint.Mark
	Relations []Relation
	// Resembles are the unsettled inputs that it starts with, as far as their heads tell.
	Resembles []*ledger.Outcome
	IsParquet bool
	// IsPending says that it may share lines with an input of an unfinished part.
	IsPending bool
	// Whole is a hash of all its text, set if another new file may start with it. Prefixes has the
	// Whole of each new file that it starts with, and its own.
	Whole    string
	Prefixes []string
}
