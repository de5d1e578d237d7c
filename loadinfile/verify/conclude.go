package verify

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"stageload/loadinfile/readback"
	"stageload/loadinfile/target"
	"stageload/loadinfile/verify/match"
	"stageload/shards"
)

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
