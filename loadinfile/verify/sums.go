package verify

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"stageload/loadinfile/readback"
	"stageload/loadinfile/target"
	"stageload/loadinfile/verify/match"
	"stageload/stage"
)

// idGroup is the chunks that share a range of ids: one, or all of a part that was sorted.
type idGroup struct {
	target.IDRange
	chunks        []int
	manifest      *stage.Manifest
	width         int
	marked        bool // any of them
	staged, found sum
	open          bool // its rows are to be compared one by one
}

// sum stands for a set of rows.
type sum struct {
	rows     int64
	checksum uint64
}

func (s *sum) add(rows int64, checksum uint64) { s.rows, s.checksum = s.rows+rows, s.checksum+checksum }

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
		s.staged.add(c.Rows, c.Checksum)
	}
	for id, checksum := range a.refused {
		if s := all.find(id); s != nil {
			s.staged.add(-1, -checksum)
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
		if s == nil && a.isWithdrawnID(r.ID) {
			return nil
		}
		if s == nil {
			return m.Found(ctx, r.Hash(readback.AllColumns))
		}
		s.found.add(1, r.Hash(s.width).Checksum())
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
		if s := all.find(r.ID); s != nil && s.open {
			return m.Found(ctx, r.Hash(s.width))
		}
		return nil
	})
}

// settle judges a group by its sums, or opens it if its hashes can say more.
func (a *audit) settle(ctx context.Context, s *idGroup) error {
	switch {
	case s.found == s.staged:
		a.result.Matched += s.found.rows
		return nil
	case s.found.rows == 0 && !s.marked:
		a.result.addAmong(NotLoaded, s.staged.rows, s)
		return nil
	}
	err := a.checkRowHashes(ctx, s)
	s.open = err == nil
	if !errors.Is(err, stage.ErrDamaged) {
		return err
	}
	a.result.note("where lines are not exact, the chunk is cleaned or damaged; " +
		"after stageload transform --repair --restore-cleaned, verify names them")
	switch more := s.found.rows - s.staged.rows; {
	case more < 0:
		a.result.addAmong(Missing, -more, s)
	case more > 0:
		a.result.addAmong(Stray, more, s)
	default:
		a.result.addAmong(Changed, 1, s)
	}
	return nil
}

// checkRowHashes reports why the hashes of a group's chunks cannot be read.
func (a *audit) checkRowHashes(ctx context.Context, s *idGroup) error {
	for _, chunk := range s.chunks {
		for _, err := range a.view.Stage.RowHashes(ctx, a.chunks[chunk].TableChunk) {
			if err != nil {
				return err
			}
		}
	}
	return nil
}
