package verify

import (
	"context"
	"errors"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"stageload/loadinfile/readback"
	"stageload/loadinfile/target"
	"stageload/stage/chunk"
)

// Connections cannot share a snapshot. So a spare one may only confirm that a stretch of ids is exactly
// as staged, and every finding comes from the audit's own snapshot.

// minStretchRows take longer to read than a connection takes to open.
const minStretchRows = 8192

// stretch is a range of ids that one connection reads, and the groups in it.
type stretch struct {
	target.IDRange
	groups    idGroups
	confirmed bool
}

// split cuts a range of ids into at most n stretches of about as many rows, with no gaps.
func (all idGroups) split(ids target.IDRange, n int) []*stretch {
	var total, done int64
	for _, g := range all {
		total += g.staged.Rows
	}
	share := max(total/int64(n), minStretchRows)
	stretches := []*stretch{{IDRange: ids}}
	for _, g := range all {
		last := stretches[len(stretches)-1]
		isDue := len(stretches) < n && done >= share*int64(len(stretches))
		if isDue && last.First < g.First && g.First <= last.Last {
			last.Last = g.First - 1
			last = &stretch{IDRange: target.IDRange{First: g.First, Last: ids.Last}}
			stretches = append(stretches, last)
		}
		last.groups, done = append(last.groups, g), done+g.staged.Rows
	}
	return stretches
}

// scanStretches is scan for all our ids, less the stretches that spare connections confirm. Their
// groups get the staged sums for found ones.
func (a *audit) scanStretches(ctx context.Context, all idGroups, use func(*readback.Row) error) error {
	layout, readers := a.spec.Layout, 1
	if a.table.Info.KeyStartsWith(layout.Columns[0].Name) { // or else each would read the whole table
		readers = a.connections
	}
	stretches := all.split(a.ourIDs(), readers)
	first, others := stretches[0], stretches[1:]
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() error { return a.scan(ctx, a.session, first.Condition(layout), use) })
	for _, s := range others {
		group.Go(func() error {
			// The audit's own session takes over after any error, such as a refused connection or a waiting ALTER.
			s.confirmed = a.confirm(groupCtx, s) == nil
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for _, s := range others {
		if s.confirmed {
			for _, g := range s.groups {
				g.found = g.staged
			}
		} else if err := a.scan(ctx, a.session, s.Condition(layout), use); err != nil {
			return err
		}
	}
	return nil
}

var errUnconfirmed = errors.New("the stretch is not proven to be as staged")

// confirm reads a stretch on a connection of its own, and fails unless it has the staged rows and no others.
func (a *audit) confirm(ctx context.Context, s *stretch) error {
	// A chunk that the audit's snapshot has not seen loaded must show as such.
	if slices.ContainsFunc(s.groups, func(g *idGroup) bool { return !a.isAllMarked(g) }) {
		return errUnconfirmed
	}
	spare, err := a.db.Connect(ctx)
	if err != nil {
		return err
	}
	defer spare.Close()
	if same, err := spare.SharesServerWith(ctx, a.session); !same {
		return errors.Join(errUnconfirmed, err)
	}
	staged, found := map[*idGroup]chunk.Sum{}, map[*idGroup]chunk.Sum{}
	for _, g := range s.groups {
		staged[g], found[g] = g.staged, chunk.Sum{}
	}
	err = a.scan(ctx, spare, s.Condition(a.spec.Layout), func(r *readback.Row) error {
		g := s.groups.find(r.ID)
		switch {
		case a.removals.IsWithdrawn(r.ID) || g == nil && !a.isGivenUpID(r.ID):
			return errUnconfirmed
		case g != nil:
			found[g] = found[g].Plus(r.Hash(g.width).Sum())
		}
		return nil
	})
	if err != nil {
		spare.KillIfCancelled(ctx)
		return err
	}
	if !maps.Equal(found, staged) {
		return errUnconfirmed
	}
	return nil
}

func (a *audit) isAllMarked(g *idGroup) bool {
	return !slices.ContainsFunc(g.chunks, func(i int) bool { return a.chunks[i].Marker.CommitOrder == 0 })
}
