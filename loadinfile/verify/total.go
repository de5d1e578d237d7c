package verify

import (
	"context"
	"fmt"
	"slices"

	"stageload/loadinfile/markers"
	"stageload/loadinfile/readback"
	"stageload/stage"
	"stageload/stage/chunk"
)

// ErrUndecided marks a table that only the row hashes which the stage lacks could show to be right or wrong.
var ErrUndecided = fmt.Errorf("%w: sums cannot tell whether its rows are right", stage.ErrDamaged)

// total is what the values of all a table's rows should add up to.
type total struct {
	loaded, unloaded chunk.Sum
	// duplicates is the most rows that may have given way to others.
	duplicates int64
	// isMixed says that loaded is right only once the withdrawn rows are deleted, and their sums recorded.
	isMixed bool
	// doubt says why the right rows may have another sum.
	doubt string
}

// checkTotal compares the sum of the table's values with that of the manifests. It needs no row hashes.
func (a *audit) checkTotal(ctx context.Context) error {
	want, condition := a.expectTotal(), "TRUE"
	if a.table.StoresID(a.spec.Layout) {
		condition = a.ourIDs().Condition(a.spec.Layout)
	}
	var found chunk.Sum
	err := a.scan(ctx, a.session, condition, func(r *readback.Row) error {
		found = found.Plus(r.Hash(readback.AllColumns).Sum())
		return nil
	})
	if err != nil {
		return err
	}
	a.result.note("checked by sums, which cannot name lines: the row hashes were lost before recover, and not all their inputs were found")
	switch {
	case want.isMixed && !a.isRemovedRecorded:
		return fmt.Errorf("%w, since %s is missing or may not be read", ErrUndecided, markers.RemovedTable.Name)
	case want.isMixed && !a.table.Withdrawal.Covers(a.table.Claim, a.removals.Files):
		return fmt.Errorf("%w until stageload load has finished a withdrawal", ErrUndecided)
	case found.SameValues(want.loaded.Plus(want.unloaded)):
		a.result.Matched, a.result.Staged = found.Rows, found.Rows+a.result.Refused
	case want.unloaded.Rows > 0:
		a.result.count(NotLoaded, want.unloaded.Rows)
	default:
		return a.judgeTotal(found, want)
	}
	return nil
}

// judgeTotal says what is wrong with a loaded table whose sum differs, or why that cannot be told.
func (a *audit) judgeTotal(found chunk.Sum, want total) error {
	switch more := found.Rows - want.loaded.Rows; {
	case more < -want.duplicates:
		a.result.count(Missing, -more-want.duplicates).AtLeast = true
	case more > 0 && !a.table.Withdrawal.Covers(a.table.Claim, a.removals.Files):
		a.result.count(NotWithdrawn, more)
	case want.doubt != "":
		return fmt.Errorf("%w, since %s", ErrUndecided, want.doubt)
	case more == 0:
		a.result.count(Changed, 1).AtLeast = true
	case a.sole && len(a.givenUp) == 0:
		a.result.count(Stray, more).AtLeast = true
	default:
		return fmt.Errorf("%w, since it has %s beside the staged ones, which may be another program's", ErrUndecided, rowCount(more))
	}
	return nil
}

func (a *audit) expectTotal() (want total) {
	for _, g := range a.groupByID() {
		unloaded := chunk.Sum{}
		for _, i := range g.chunks {
			c := a.chunks[i]
			if c.Marker.CommitOrder == 0 {
				unloaded = unloaded.Plus(c.Breakdown(a.removals).KeptSum())
			}
			if c.Values == 0 && !c.IsAllRemoved(a.removals) {
				want.doubt = "chunks of stage format 1 have no sum of their values"
			}
		}
		want.loaded, want.unloaded = want.loaded.Plus(g.staged).Minus(unloaded), want.unloaded.Plus(unloaded)
		want.isMixed = want.isMixed || g.isMixed
		switch {
		case g.isCounted:
			want.doubt = "the sums of the expired periods are not known"
		case g.width < len(a.spec.Layout.Columns):
			want.doubt = "a column with a default was added after some were staged"
		case slices.ContainsFunc(g.overlaps, func(s chunk.Sum) bool { return s.Rows > 0 }):
			want.doubt = "the sum of the withdrawn rows is not known"
		}
	}
	for _, c := range a.chunks {
		want.duplicates += c.Marker.AllDuplicates()
	}
	if want.duplicates > 0 {
		want.doubt = fmt.Sprintf("%s gave way to others with the same key", rowCount(want.duplicates))
	}
	return want
}
