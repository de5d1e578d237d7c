package verify

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"

	"stageload/loadinfile/loss"
	"stageload/loadinfile/target"
	"stageload/loadinfile/verify/match"
)

// TableResult is what a Verifier found in one table. The table passes if there are no findings.
type TableResult struct {
	Table    string `json:"table"`
	Database string `json:"database"`
	Chunks   int64  `json:"chunks"`
	// Staged counts the rows that were looked for, which are neither expired nor withdrawn.
	// In a table that passes, each is Matched, or one of
	// the Duplicates that gave way to another row, or was Refused by the server.
	Staged     int64     `json:"staged"`
	Matched    int64     `json:"matched"`
	Duplicates int64     `json:"duplicates"`
	Refused    int64     `json:"refused"`
	Findings   []Finding `json:"findings"`
	// GivenUp are the chunks that the user has given up. They are not among those Staged.
	GivenUp []loss.GivenUpChunk `json:"withdrawn"`
	// Notes say what could not be checked.
	Notes []string `json:"notes"`
	// Unfinished says that the check ended at a part that is not staged yet.
	Unfinished bool `json:"-"`
}

// FindingKind is a way in which a table can be wrong.
type FindingKind string

// The kinds of finding.
const (
	NotLoaded     FindingKind = "not loaded"
	NotSwapped    FindingKind = "not swapped in"
	Missing       FindingKind = "missing"
	Changed       FindingKind = "changed"
	Stray         FindingKind = "stray"
	NotExpired    FindingKind = "expired but there"
	NotWithdrawn  FindingKind = "withdrawn but there"
	OtherStage    FindingKind = "other stage"
	MissingTable  FindingKind = "missing table"
	MissingColumn FindingKind = "missing column"
	MissingIndex  FindingKind = "missing index"
)

var faultKinds = [...]FindingKind{match.NotLoaded: NotLoaded, match.Missing: Missing, match.Changed: Changed, match.Stray: Stray, match.Withdrawn: NotWithdrawn}

// mostLocations is how many a finding lists.
const mostLocations = 10

// Finding is something that is wrong with a table.
type Finding struct {
	Kind FindingKind `json:"kind"`
	// Rows counts all that it concerns. AtLeast says that checksums alone could not count some.
	Rows    int64             `json:"rows,omitempty"`
	AtLeast bool              `json:"at_least,omitempty"`
	Places  []target.Location `json:"places,omitempty"`
	// More says that there are further locations.
	More   bool   `json:"more,omitempty"`
	Detail string `json:"detail,omitempty"`
}

func (r *TableResult) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(r.Notes, note) {
		r.Notes = append(r.Notes, note)
	}
}

func rowCount(n int64) string { return english.Plural(int(n), "row", "") }

// count adds rows to the finding of a kind, and returns it.
func (r *TableResult) count(kind FindingKind, rows int64) *Finding {
	at := slices.IndexFunc(r.Findings, func(f Finding) bool { return f.Kind == kind })
	if at < 0 {
		at, r.Findings = len(r.Findings), append(r.Findings, Finding{Kind: kind})
	}
	f := &r.Findings[at]
	f.Rows += rows
	if kind == NotLoaded {
		f.Detail = "run stageload load"
	}
	return f
}

func (r *TableResult) has(kind FindingKind) bool {
	return slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Kind == kind })
}

// advise sets the detail of the finding of a kind, if there is one.
func (r *TableResult) advise(kind FindingKind, detail string) {
	if at := slices.IndexFunc(r.Findings, func(f Finding) bool { return f.Kind == kind }); at >= 0 {
		r.Findings[at].Detail = detail
	}
}

// add lists a location, or joins it to the last if it goes on from there.
func (f *Finding) add(l target.Location, joinsGaps bool) {
	if n := len(f.Places); n > 0 && l.Key == "" && !f.More {
		last := &f.Places[n-1]
		if last.Input == l.Input && last.Among == l.Among && (l.First == last.Last+1 || joinsGaps && l.First > last.Last) {
			last.Last = l.Last
			return
		}
	}
	f.More = len(f.Places) == mostLocations
	if !f.More {
		f.Places = append(f.Places, l)
	}
}

// addAmong adds rows that are somewhere in a group.
func (r *TableResult) addAmong(kind FindingKind, rows int64, g *idGroup) {
	f := r.count(kind, rows)
	f.AtLeast = f.AtLeast || kind != NotLoaded
	for _, l := range target.Locate(g.manifest, g.IDRange) {
		f.add(l, kind == NotLoaded)
	}
}
