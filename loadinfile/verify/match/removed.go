package match

import "context"

// A withdrawn row may have held its key for a while, so it takes part in the replay. A row hash does not tell
// its period, so an expired row is known only by being absent: it cannot match a row of a period that is kept.

// addWithdrawn does with a row what its chunk's load did, and then what its withdrawal did.
func (g *group) addWithdrawn(e entry) {
	// No deletion comes between the rows of one chunk.
	followsOwn := g.isVacated && g.withdrawn[len(g.withdrawn)-1].chunk() == e.chunk()
	g.withdrawn = append(g.withdrawn, e)
	switch rule := g.Chunks[e.chunk()].Rule; {
	case g.Identity != ByKey:
	case rule == KeepFirst && (g.holder.order != 0 || followsOwn):
		g.accounts[e.chunk()].skipped++
	case g.holder.order == 0:
		g.isVacated = true
	case rule == KeepLast && g.find(g.holder) < 0:
		g.accounts[e.chunk()].replaced++
		g.tally.Displaced++
		g.holder, g.isVacated = entry{}, true
	}
}

// mayBeShadowed reports whether a row is absent, and may have been skipped while a withdrawn row had its key.
func (g *group) mayBeShadowed(e entry) bool {
	return g.isVacated && g.Chunks[e.chunk()].AllSkipped > 0 && g.find(e) < 0
}

// endRemoved accounts for the group's rows that may have expired, and finds withdrawn ones among the table's spare rows.
func (g *group) endRemoved(ctx context.Context) error {
	for _, chunk := range g.unseen {
		if g.Identity == ByKey && len(g.withdrawn) > 0 {
			g.accounts[chunk].unseenOrDisplaced++
		} else {
			g.accounts[chunk].unseen++
		}
	}
	for _, e := range g.withdrawn {
		if g.spare > 0 && g.take(e) {
			if err := g.lose(ctx, lingering, e.chunk(), e.id); err != nil {
				return err
			}
		}
	}
	return nil
}

// excuseRemoved sets a chunk's expired rows against those that were not seen, and its skipped ones against the shadowed.
func (m *Matcher) excuseRemoved(chunk Chunk, a *account) {
	a.unnamed = max(a.unseen-chunk.Expired, 0)
	a.losses[absent] += a.unnamed
	maybeExpired := min(a.unseenOrDisplaced, max(chunk.Expired-a.unseen, 0))
	m.tally.Slack += maybeExpired
	m.tally.Displaced += a.unseenOrDisplaced - maybeExpired
	a.wereShadowed = a.skipped+a.losses[shadowed] <= chunk.AllSkipped
	if a.wereShadowed {
		a.skipped += a.losses[shadowed]
		m.tally.Displaced += a.losses[shadowed]
		if a.skipped < chunk.AllSkipped {
			m.tally.Unproven += a.losses[shadowed]
		}
	}
}
