package match

import (
	"context"
	"slices"
)

// mostOtherKeys is how many of the keys that are not ours a tally has.
const mostOtherKeys = 5

// group is the comparison of the rows that have one identity.
type group struct {
	*Matcher
	identity uint64
	found    []copies
	spare    int64 // of the table's rows, those that stand for no staged one yet
	holder   entry // the staged row that has the key so far; zero if none has

	withdrawn []entry
	isVacated bool  // a withdrawn row had the key last
	unseen    []int // the chunk of each row that may have expired
}

// copies counts the table's rows that have one hash.
type copies struct {
	id, row uint64
	left    int64
}

// compare goes through all rows, and notes the losses.
func (m *Matcher) compare(ctx context.Context) error {
	g := group{Matcher: m}
	err := m.rows.each(ctx, func(e entry) error {
		if e.group != g.identity {
			if err := g.end(ctx); err != nil {
				return err
			}
			g = group{Matcher: m, identity: e.group, found: g.found[:0]}
		}
		if e.order <= aliasOrder {
			g.addFound(e)
			return nil
		}
		return g.addStaged(ctx, e)
	})
	if err != nil {
		return err
	}
	return g.end(ctx)
}

func (g *group) addFound(e entry) {
	if e.order == foundOrder {
		g.spare++
	}
	if last := len(g.found) - 1; last >= 0 && g.found[last].id == e.id && g.found[last].row == e.value {
		g.found[last].left++
		return
	}
	g.found = append(g.found, copies{id: e.id, row: e.value, left: 1})
}

// addStaged does with a row what its chunk's load did.
func (g *group) addStaged(ctx context.Context, e entry) error {
	chunk, refused := g.Chunks[e.chunk()], e.order&refusedBit != 0
	switch {
	case refused:
	case e.order&withdrawnBit != 0:
		g.addWithdrawn(e)
		return nil
	case chunk.Expired > 0 && len(g.found) == 0:
		g.unseen = append(g.unseen, e.chunk())
		return nil
	case g.holder.order != 0 && g.Identity == ByKey && chunk.Rule != KeepBoth:
		g.replay(e, chunk.Rule)
		return nil
	case g.mayBeShadowed(e):
		return g.lose(ctx, shadowed, e.chunk(), e.id)
	}
	err := g.expectHolder(ctx)
	if refused {
		g.take(e)
	} else {
		g.holder, g.isVacated = e, false
	}
	return err
}

// replay settles which of the holder and a later row has the key.
func (g *group) replay(later entry, rule Rule) {
	first := g.holder.chunk()
	switch {
	case rule == KeepLast:
		g.accounts[later.chunk()].replaced++
		g.accounts[first].gaveWay++
		g.tally.Duplicates++
		g.holder = later
	case g.OtherKeys && g.Chunks[first].Skipped > 0 && g.find(g.holder) < 0 && g.find(later) >= 0:
		g.accounts[first].skipped++
		g.tally.Excused++
		g.holder = later
	default:
		g.accounts[later.chunk()].skipped++
		g.tally.Duplicates++
	}
}

func (g *group) find(e entry) int {
	return slices.IndexFunc(g.found, func(c copies) bool { return c.left > 0 && c.row == e.value && g.mayBe(c, e) })
}

func (g *group) mayBe(c copies, e entry) bool { return !g.HasIDs || c.id == e.id }

// take reports whether the table has a copy of a staged row that stands for no other.
func (g *group) take(e entry) bool {
	at := g.find(e)
	if at >= 0 {
		g.found[at].left--
		g.spare--
	}
	return at >= 0
}

// expectHolder looks for the holder in the table.
func (g *group) expectHolder(ctx context.Context) error {
	e := g.holder
	g.holder = entry{}
	if e.order == 0 {
		return nil
	}
	if g.take(e) {
		g.accounts[e.chunk()].matched++
		g.tally.Matched++
		return nil
	}
	at := slices.IndexFunc(g.found, func(c copies) bool { return c.left > 0 && g.mayBe(c, e) })
	if at < 0 || g.spare <= 0 {
		return g.lose(ctx, absent, e.chunk(), e.id)
	}
	g.found[at].left--
	g.spare--
	if g.HasIDs {
		return g.lose(ctx, altered, e.chunk(), e.id)
	}
	return g.lose(ctx, different, e.chunk(), e.id)
}

// end accounts for what is left on both sides.
func (g *group) end(ctx context.Context) error {
	if err := g.expectHolder(ctx); err != nil {
		return err
	}
	if err := g.endRemoved(ctx); err != nil {
		return err
	}
	if !g.HasIDs {
		// An alias that was taken makes this negative, and cancels its row in another group.
		g.tally.Others += g.spare
		if g.spare > 0 && g.Identity == ByKey && len(g.tally.OtherKeys) < mostOtherKeys {
			g.tally.OtherKeys = append(g.tally.OtherKeys, g.identity)
		}
		return nil
	}
	for _, c := range g.found {
		for range c.left {
			if err := g.lose(ctx, unwanted, 0, c.id); err != nil {
				return err
			}
		}
	}
	return nil
}
