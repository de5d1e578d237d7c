package verify

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"stageload/loadinfile/loss"
	"stageload/loadinfile/readback"
	"stageload/loadinfile/target"
	"stageload/loadinfile/verify/match"
	"stageload/shards"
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

func (a *audit) addFault(fault match.Fault) {
	f := a.result.count(faultKinds[fault.Kind], max(fault.Among, 1))
	switch {
	case f.More:
	case fault.Among > 0:
		c := a.chunks[fault.Chunk]
		for _, l := range target.Locate(c.Manifest, target.IDRange{First: c.FirstID, Last: c.LastID}) {
			f.add(l, false)
		}
	case fault.Kind == match.Stray:
		f.add(target.Location{Key: fmt.Sprintf("%s = %d", a.spec.Layout.Columns[0].Name, fault.ID)}, false)
	default:
		url, line := a.chunks[fault.Chunk].Manifest.Line(fault.ID)
		f.add(target.Location{Input: url, First: line, Last: line}, false)
	}
}

// conclude adds a comparison's tally to the result.
func (a *audit) conclude(ctx context.Context, terms match.Terms, tally match.Tally) error {
	result := &a.result
	result.Matched += tally.Matched
	result.Duplicates = tally.Duplicates + tally.Excused + tally.Displaced
	if tally.Displaced > 0 {
		result.note("%s gave way to rows of an input that is withdrawn, so the table has neither", rowCount(tally.Displaced))
	}
	if tally.Unproven > 0 {
		result.note("checked by count only: %d of the rows that gave way to withdrawn ones", tally.Unproven)
	}
	if a.hasMixed && len(result.Findings) == 0 {
		result.Staged = result.Matched + result.Duplicates + result.Refused
	}
	const unreplayed = "the markers count duplicates that verify cannot replay (of other rows, in another UNIQUE index, or by a collation)"
	if tally.Excused > 0 {
		result.note("checked by count only: %s absent or different, as %s", rowCount(tally.Excused), unreplayed)
	}
	if tally.Slack > 0 {
		result.note("up to %s could be lost unnoticed, as %s", rowCount(tally.Slack), unreplayed)
	}
	if tally.Doubtful > 0 {
		result.note("%d of the rows that are listed as missing or changed may be in order, as %s", tally.Doubtful, unreplayed)
	}
	if terms.Identity == match.ByRow {
		result.advise(Missing, "or changed: the table has neither the ids nor the key that would tell")
	}
	switch {
	case terms.HasIDs:
		return a.noteOtherIDs(ctx)
	case tally.Others <= 0:
		return nil
	case a.sole:
		return a.nameStrays(ctx, tally)
	default:
		result.note("not checked: %s beside the staged ones", rowCount(tally.Others))
		return nil
	}
}

// noteOtherIDs counts the rows that were not checked, where the primary key makes that cheap and
// none is expected.
func (a *audit) noteOtherIDs(ctx context.Context) error {
	if !a.sole || !a.spec.Layout.InInputOrder() {
		return nil
	}
	var others int64
	_, err := a.session.Row(ctx, "SELECT COUNT(*) FROM "+a.db.Qualify(a.table.Name)+" WHERE NOT ("+a.ourIDs().Condition(a.spec.Layout)+")", nil, &others)
	if others > 0 {
		a.result.note("not checked: %s with the ids of other tasks", rowCount(others))
	}
	return err
}

// nameStrays reads the table once more for the keys of a few rows that have no id.
func (a *audit) nameStrays(ctx context.Context, tally match.Tally) error {
	f, layout := a.result.count(Stray, tally.Others), a.spec.Layout
	f.Detail, f.More = "if others write to the table, pass --shared", tally.Others > int64(len(tally.OtherKeys))
	return a.scan(ctx, a.session, "TRUE", func(r *readback.Row) error {
		if slices.Contains(tally.OtherKeys, r.Hash(readback.AllColumns).Key) {
			var parts []string
			for _, name := range layout.PrimaryKey {
				parts = append(parts, name+" = "+shards.Excerpt(r.Field(layout.ColumnIndex(name))))
			}
			f.Places = append(f.Places, target.Location{Key: strings.Join(parts, " and ")})
		}
		return nil
	})
}
