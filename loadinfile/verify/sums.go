package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"stageload/loadinfile/markers"
	"stageload/loadinfile/readback"
	"stageload/loadinfile/target"
	"stageload/loadinfile/verify/match"
	"stageload/stage"
	"stageload/stage/chunk"
	"stageload/stage/ledger"
)

// idGroup is the chunks that share a range of ids: one, or all of a part that was sorted.
type idGroup struct {
	target.IDRange
	chunks        []int
	manifest      *ledger.Manifest
	width         int
	marked        bool      // any of them
	staged, found chunk.Sum // of the rows that are kept
	open          bool      // its rows are to be compared one by one

	// isMixed says that staged rests on the record of withdrawn rows, in which any one of overlaps may count twice.
	isMixed  bool
	overlaps []chunk.Sum
	// isCounted says that the checksum of the kept periods is not known.
	isCounted bool
	lingering chunk.Sum // of the withdrawn rows that were found
}

// agrees reports whether the rows that were found are the staged ones, or with countsOnly as many.
func (g *idGroup) agrees(countsOnly bool) bool {
	found := []chunk.Sum{g.found}
	if g.isMixed { // Withdrawn rows that linger are still among the staged, unless they were put back.
		found = append(found, g.found.Plus(g.lingering))
	}
	for _, overlap := range append([]chunk.Sum{{}}, g.overlaps...) {
		want := g.staged.Plus(overlap)
		if slices.ContainsFunc(found, func(have chunk.Sum) bool { return have.SameRows(want) || countsOnly && have.Rows == want.Rows }) {
			return true
		}
	}
	return false
}

// columns returns how many columns count for a row of the group, which may be nil.
func (g *idGroup) columns() int {
	if g == nil {
		return readback.AllColumns
	}
	return g.width
}

// idGroups are in the order of their ids.
type idGroups []*idGroup

// find returns the group that has an id, or nil.
func (all idGroups) find(id uint64) *idGroup {
	at, _ := slices.BinarySearchFunc(all, id, func(g *idGroup, id uint64) int { return cmp.Compare(g.Last, id) })
	if at == len(all) || id < all[at].First {
		return nil
	}
	return all[at]
}

// groupByID returns what each range of ids should hold.
func (a *audit) groupByID() (all idGroups) {
	byID := a.allChunks()
	slices.SortFunc(byID, func(x, y int) int { return cmp.Compare(a.chunks[x].FirstID, a.chunks[y].FirstID) })
	for _, i := range byID {
		c := a.chunks[i]
		if len(all) == 0 || all[len(all)-1].Last < c.FirstID {
			all = append(all, &idGroup{IDRange: target.IDRange{First: c.FirstID}, manifest: c.Manifest, width: a.width(c.Manifest)})
		}
		g := all[len(all)-1]
		g.Last, g.chunks, g.marked = max(g.Last, c.LastID), append(g.chunks, i), g.marked || c.Marker.CommitOrder > 0
	}
	for _, g := range all {
		a.expect(g)
	}
	for id, row := range a.refused {
		if g := all.find(id); g != nil && !a.removals.IsExpired(row.Period) && (g.isMixed || !a.removals.IsWithdrawn(id)) {
			g.staged = g.staged.Minus(row.Sum)
		}
	}
	return all
}

// findByID settles what checksums can, and gives the matcher the rest of the table's rows. It
// returns the chunks that those are to be compared with.
func (a *audit) findByID(ctx context.Context, m *match.Matcher) (open []int, err error) {
	all, layout := a.groupByID(), a.spec.Layout
	err = a.scanStretches(ctx, all, func(r *readback.Row) error {
		g := all.find(r.ID)
		if a.addIfWithdrawn(r, g) || g == nil && a.isGivenUpID(r.ID) {
			return nil
		}
		if g == nil {
			return m.Found(ctx, r.Hash(readback.AllColumns))
		}
		g.found = g.found.Plus(r.Hash(g.width).Sum())
		return nil
	})
	if err != nil {
		return nil, err
	}
	var again target.IDRange
	for _, g := range all {
		if err := a.settle(ctx, g); err != nil {
			return nil, err
		}
		if g.open {
			open, again = append(open, g.chunks...), target.IDRange{First: cmp.Or(again.First, g.First), Last: g.Last}
		}
	}
	if len(open) == 0 {
		return nil, nil
	}
	return open, a.scan(ctx, a.session, again.Condition(layout), func(r *readback.Row) error {
		if g := all.find(r.ID); g != nil && g.open && !a.removals.IsWithdrawn(r.ID) {
			return m.Found(ctx, r.Hash(g.width))
		}
		return nil
	})
}

// settle judges a group by its sums, or opens it if its hashes can say more.
func (a *audit) settle(ctx context.Context, g *idGroup) error {
	switch {
	case g.agrees(false):
		a.result.Matched += g.found.Rows
		return nil
	case g.found.Rows == 0 && !g.marked:
		a.result.addAmong(NotLoaded, g.staged.Rows, g)
		return nil
	}
	err := a.checkRowHashes(ctx, g.chunks)
	g.open = err == nil
	switch {
	case !errors.Is(err, stage.ErrDamaged):
		return err
	case g.isMixed && !a.isRemovedRecorded:
		return a.db.Refuse(fmt.Sprintf("cannot check the cleaned chunks of %s that have rows of a withdrawn input and of others, as %s is missing or may not be read; "+
			"run %s, or stageload transform --repair --restore-cleaned", a.table.Label, markers.RemovedTable.Name, a.session.GrantOn(markers.RemovedTable.Name, "SELECT")))
	case g.isCounted && g.agrees(true):
		a.result.note("checked by count only: cleaned chunks of stage format 1, some of whose periods have expired")
		a.result.Matched += g.found.Rows
		return nil
	case g.isMixed:
		a.result.note("in a cleaned chunk with many inputs, a withdrawn row that was changed or deleted by hand looks like a fault of the others")
	}
	a.result.note("where lines are not exact, the chunk is cleaned or damaged; " +
		"after stageload transform --repair --restore-cleaned, verify names them")
	switch more := g.found.Rows - g.staged.Rows; {
	case more < 0:
		a.result.addAmong(Missing, -more, g)
	case more > 0:
		a.result.addAmong(Stray, more, g)
	default:
		a.result.addAmong(Changed, 1, g)
	}
	return nil
}

// checkRowHashes reports why the hashes of some chunks cannot be read.
func (a *audit) checkRowHashes(ctx context.Context, chunks []int) error {
	for _, at := range chunks {
		if a.chunks[at].IsAllRemoved(a.removals) {
			continue
		}
		for _, err := range a.view.Stage.RowHashes(ctx, a.chunks[at].TableChunk) {
			if err != nil {
				return err
			}
		}
	}
	return nil
}
