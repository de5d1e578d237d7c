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
)

// idGroup is the chunks that share a range of ids: one, or all of a part that was sorted.
type idGroup struct {
	target.IDRange
	chunks        []int
	manifest      *stage.Manifest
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
func (s *idGroup) agrees(countsOnly bool) bool {
	found := []chunk.Sum{s.found}
	if s.isMixed { // Withdrawn rows that linger are still among the staged, unless they were put back.
		found = append(found, s.found.Plus(s.lingering))
	}
	for _, overlap := range append([]chunk.Sum{{}}, s.overlaps...) {
		want := s.staged.Plus(overlap)
		if slices.ContainsFunc(found, func(have chunk.Sum) bool { return have.SameRows(want) || countsOnly && have.Rows == want.Rows }) {
			return true
		}
	}
	return false
}

// columns returns how many columns count for a row of the group, which may be nil.
func (s *idGroup) columns() int {
	if s == nil {
		return readback.AllColumns
	}
	return s.width
}

// idGroups are in the order of their ids.
type idGroups []*idGroup

// find returns the group that has an id, or nil.
func (all idGroups) find(id uint64) *idGroup {
	at, _ := slices.BinarySearchFunc(all, id, func(s *idGroup, id uint64) int { return cmp.Compare(s.Last, id) })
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
		s := all[len(all)-1]
		s.Last, s.chunks, s.marked = max(s.Last, c.LastID), append(s.chunks, i), s.marked || c.Marker.CommitOrder > 0
	}
	for _, s := range all {
		a.expect(s)
	}
	for id, row := range a.refused {
		if s := all.find(id); s != nil && !a.removals.IsExpired(row.Period) && (s.isMixed || !a.removals.IsWithdrawn(id)) {
			s.staged = s.staged.Minus(row.Sum)
		}
	}
	return all
}

// findByID settles what checksums can, and gives the matcher the rest of the table's rows. It
// returns the chunks that those are to be compared with.
func (a *audit) findByID(ctx context.Context, m *match.Matcher) (open []int, err error) {
	all, layout := a.groupByID(), a.spec.Layout
	err = a.scanStretches(ctx, all, func(r *readback.Row) error {
		s := all.find(r.ID)
		if a.addIfWithdrawn(r, s) || s == nil && a.isGivenUpID(r.ID) {
			return nil
		}
		if s == nil {
			return m.Found(ctx, r.Hash(readback.AllColumns))
		}
		s.found = s.found.Plus(r.Hash(s.width).Sum())
		return nil
	})
	if err != nil {
		return nil, err
	}
	var again target.IDRange
	for _, s := range all {
		if err := a.settle(ctx, s); err != nil {
			return nil, err
		}
		if s.open {
			open, again = append(open, s.chunks...), target.IDRange{First: cmp.Or(again.First, s.First), Last: s.Last}
		}
	}
	if len(open) == 0 {
		return nil, nil
	}
	return open, a.scan(ctx, a.session, again.Condition(layout), func(r *readback.Row) error {
		if s := all.find(r.ID); s != nil && s.open && !a.removals.IsWithdrawn(r.ID) {
			return m.Found(ctx, r.Hash(s.width))
		}
		return nil
	})
}

// settle judges a group by its sums, or opens it if its hashes can say more.
func (a *audit) settle(ctx context.Context, s *idGroup) error {
	switch {
	case s.agrees(false):
		a.result.Matched += s.found.Rows
		return nil
	case s.found.Rows == 0 && !s.marked:
		a.result.addAmong(NotLoaded, s.staged.Rows, s)
		return nil
	}
	err := a.checkRowHashes(ctx, s.chunks)
	s.open = err == nil
	switch {
	case !errors.Is(err, stage.ErrDamaged):
		return err
	case s.isMixed && !a.isRemovedRecorded:
		return a.db.Refuse(fmt.Sprintf("cannot check the cleaned chunks of %s that have rows of a withdrawn input and of others, as %s is missing or may not be read; "+
			"run %s, or stageload transform --repair --restore-cleaned", a.table.Label, markers.RemovedTable.Name, a.session.GrantOn(markers.RemovedTable.Name, "SELECT")))
	case s.isCounted && s.agrees(true):
		a.result.note("checked by count only: cleaned chunks of stage format 1, some of whose periods have expired")
		a.result.Matched += s.found.Rows
		return nil
	case s.isMixed:
		a.result.note("in a cleaned chunk with many inputs, a withdrawn row that was changed or deleted by hand looks like a fault of the others")
	}
	a.result.note("where lines are not exact, the chunk is cleaned or damaged; " +
		"after stageload transform --repair --restore-cleaned, verify names them")
	switch more := s.found.Rows - s.staged.Rows; {
	case more < 0:
		a.result.addAmong(Missing, -more, s)
	case more > 0:
		a.result.addAmong(Stray, more, s)
	default:
		a.result.addAmong(Changed, 1, s)
	}
	return nil
}

// checkRowHashes reports why the hashes of some chunks cannot be read.
func (a *audit) checkRowHashes(ctx context.Context, chunks []int) error {
	for _, at := range chunks {
		if a.removals.RemovesAll(a.chunks[at].TableChunk) {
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
