package verify

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"stageload/loadinfile/catalog"
	"stageload/loadinfile/loss"
	"stageload/loadinfile/markers"
	"stageload/loadinfile/readback"
	"stageload/loadinfile/target"
	"stageload/loadinfile/verify/match"
	"stageload/shards"
	"stageload/stage"
	"stageload/stage/chunk"
)

// readRemovals reads what the table must not hold.
func (a *audit) readRemovals(ctx context.Context) (err error) {
	if _, err := a.view.RereadRemovalsOf(ctx, a.session, a.table, a.removals); err != nil {
		return err
	}
	if a.kept, err = a.view.Kept(ctx, a.table.Shard); err != nil {
		return err
	}
	a.removals = a.view.Removals()
	a.removed, a.isRemovedRecorded, err = loss.ReadRemoved(ctx, a.session, a.table, a.removals, a.kept.FirstBatch())
	return err
}

// countStaged adds a chunk's kept rows to the result.
func (a *audit) countStaged(c stage.TableChunk, m markers.Marker) {
	left := c.Breakdown(a.removals)
	if len(left.Kept) == 0 {
		return
	}
	if !left.IsWhole() {
		m.Refused = a.refusedIn[m.Number].kept
	}
	a.result.Chunks++
	a.result.Staged += a.sumKept(left.Kept).Rows
	a.result.Refused += m.Refused
	a.hasMixed = a.hasMixed || left.IsMixed
}

// adviseOnWithdrawn gives the remedy for withdrawn rows that the table has.
func (a *audit) adviseOnWithdrawn() {
	remedy := "run stageload load; if they stay, they were put back after their deletion, so delete them yourself"
	if a.table.StoresID(a.spec.Layout) {
		remedy += ", by " + a.spec.Layout.Columns[0].Name
	}
	a.result.advise(NotWithdrawn, remedy)
}

// keptCondition narrows a condition to the periods that are kept.
func (a *audit) keptCondition(condition string) string {
	if a.removals.Horizon == 0 {
		return condition
	}
	return fmt.Sprintf("%s AND %s >= '%s'", condition, shards.Quote(shards.PartitionColumn), a.removals.Horizon)
}

// checkExpired finds the rows from before the horizon.
func (a *audit) checkExpired(ctx context.Context) error {
	hasIDs := a.table.StoresID(a.spec.Layout)
	if a.removals.Horizon == 0 || a.scope.Shared && !hasIDs {
		return nil
	}
	table, expired := a.db.Qualify(a.table.Name), fmt.Sprintf("%s < '%s'", shards.Quote(shards.PartitionColumn), a.removals.Horizon)
	if hasIDs {
		expired += " AND " + a.ourIDs().Condition(a.spec.Layout)
	}
	var rows int64
	if _, err := a.session.Row(ctx, "SELECT COUNT(*) FROM "+table+" WHERE "+expired, nil, &rows); err != nil || rows == 0 {
		return err
	}
	waiting, err := a.countAwaitingDrop(ctx, expired)
	if rows > waiting {
		a.result.count(NotExpired, rows-waiting).Detail = "run stageload load, and if they stay, DELETE FROM " + table + " WHERE " + expired
	}
	return err
}

// countAwaitingDrop counts and notes the expired rows that rightly stay, in a partition that no load would split.
func (a *audit) countAwaitingDrop(ctx context.Context, expired string) (rows int64, err error) {
	p, err := catalog.ReadPartitioning(ctx, a.session, a.table.Name)
	if errors.Is(err, stage.ErrRefused) { // It has no partitions that could expire.
		return 0, nil
	} else if err != nil || len(p.Expired(a.removals.Horizon)) == len(p.Partitions) {
		return 0, err
	}
	name := p.Straddling(a.removals.Horizon)
	if name == "" {
		return 0, nil
	}
	from := a.db.Qualify(a.table.Name) + " PARTITION (" + shards.Quote(name) + ")"
	if isLarge, err := a.session.HasMoreThan(ctx, from, shards.MostMoved); !isLarge {
		return 0, err
	}
	if _, err = a.session.Row(ctx, "SELECT COUNT(*) FROM "+from+" WHERE "+expired, nil, &rows); rows > 0 {
		a.result.note("not checked: %s from before %s in the partition %s, which is too large to split, and is dropped once all of it has expired",
			rowCount(rows), a.removals.Horizon, shards.Quote(name))
	}
	return rows, err
}

// addIfWithdrawn reports whether a row has the id of a withdrawn line, and if so makes it a finding. Its group may be nil.
func (a *audit) addIfWithdrawn(r *readback.Row, g *idGroup) bool {
	if !a.removals.IsWithdrawn(r.ID) {
		return false
	}
	location := target.Location{Key: fmt.Sprintf("%s = %d", a.spec.Layout.Columns[0].Name, r.ID)}
	if g != nil {
		url, line := g.manifest.Line(r.ID)
		location = target.Location{Input: url, First: line, Last: line}
		g.lingering = g.lingering.Plus(r.Hash(g.width).Sum())
	}
	a.result.count(NotWithdrawn, 1).add(location, true)
	return true
}

// expect sets what a group of chunks must add up to.
func (a *audit) expect(g *idGroup) {
	var withdrawn chunk.Sum
	var recorded markers.RemovedSums
	for _, i := range g.chunks {
		c := a.chunks[i]
		left := c.Breakdown(a.removals)
		g.staged = g.staged.Plus(a.sumKept(left.Kept))
		g.isMixed = g.isMixed || left.IsMixed
		g.isCounted = g.isCounted || !c.HasPeriodChecksums() && 0 < left.Expired && left.Expired < c.Rows
		if c.Marker.CommitOrder > 0 {
			withdrawn = withdrawn.Plus(a.sumKept(left.Withdrawn))
		}
		sums := a.removed[markers.ChunkAt(c.Position)]
		recorded.Deleted, recorded.LeftOut = append(recorded.Deleted, sums.Deleted...), append(recorded.LeftOut, sums.LeftOut...)
	}
	if !g.isMixed {
		g.isCounted = g.isCounted && g.staged.Rows > 0
		return
	}
	// An input's rows are in both lists if some of the group's chunks were loaded before its withdrawal, and some
	// after. After a reset, those can be the same rows.
	both := a.sumKept(recorded.Deleted).Plus(a.sumKept(recorded.LeftOut))
	deletedFirst := markers.RemovedSums{LeftOut: recorded.Deleted, Deleted: recorded.LeftOut}
	g.staged = g.staged.Plus(withdrawn).Minus(both)
	g.overlaps = []chunk.Sum{both.Minus(a.sumKept(recorded.Once())), both.Minus(a.sumKept(deletedFirst.Once()))}
}

// sumKept adds up the subtotals of the periods that are kept.
func (a *audit) sumKept(subtotals []chunk.Subtotal) (sum chunk.Sum) {
	for _, rows := range subtotals {
		if !a.removals.IsExpired(rows.Period) {
			sum = sum.Plus(rows.Sum)
		}
	}
	return sum
}

// addStaged gives the matcher a chunk's rows, less those that it knows to have expired or never to have been sent.
func (a *audit) addStaged(ctx context.Context, m *match.Matcher, at int) error {
	c := a.chunks[at]
	isExpired, err := a.readExpired(ctx, c.TableChunk)
	if errors.Is(err, stage.ErrDamaged) {
		m.Chunks[at].Expired = a.countExpired(c)
	} else if err != nil {
		return err
	}
	recorded := a.removed[markers.ChunkAt(c.Position)]
	index, gone := int64(-1), a.goneFrom(c)
	for h, err := range a.view.Stage.RowHashes(ctx, c.TableChunk) {
		index++
		file, _ := shards.SplitID(h.ID)
		switch {
		case err != nil || index < int64(len(isExpired)) && isExpired[index] || slices.Contains(gone, file):
		case !a.removals.HasFile(file):
			err = m.Staged(ctx, at, index, h)
		case c.Marker.CommitOrder > 0 && !recorded.WasLeftOut(file):
			err = m.Withdrawn(ctx, at, index, h)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// addAllStaged is addStaged for some chunks. It does without the files of those that have no kept row.
func (a *audit) addAllStaged(ctx context.Context, m *match.Matcher, chunks []int) error {
	lacksWithdrawn := false
	for _, at := range chunks {
		c := a.chunks[at]
		left := c.Breakdown(a.removals)
		if lacksWithdrawn {
			m.Chunks[at].Skipped = c.Marker.Skipped
		}
		wasSent := c.Marker.Rows > c.Marker.Notes().LeftOut.Rows()
		if len(left.Kept) == 0 && (len(left.Withdrawn) == 0 || !wasSent || m.Identity == match.ByID) {
			continue
		}
		err := a.addStaged(ctx, m, at)
		if len(left.Kept) == 0 && errors.Is(err, stage.ErrDamaged) {
			m.Chunks[at].Replaced, m.Chunks[at].KeptKey, lacksWithdrawn = c.Marker.Overwritten(), 0, true
		} else if err != nil {
			return err
		}
	}
	return nil
}

// readExpired says of each of a chunk's rows whether it has expired. It returns nil if none has.
func (a *audit) readExpired(ctx context.Context, c stage.TableChunk) (isExpired []bool, err error) {
	if a.removals.ExpiredRows(c.Chunk) == 0 {
		return nil, nil
	}
	periods := chunk.NewPeriodCounter(a.spec.Layout)
	err = a.view.EachRow(ctx, c, func(row []byte) (bool, error) {
		isExpired = append(isExpired, a.removals.IsExpired(periods.Period(row)))
		return true, nil
	})
	if err != nil {
		return nil, err
	}
	return isExpired, nil
}

// countExpired returns how many of a chunk's rows have expired, and were neither refused nor withdrawn.
func (a *audit) countExpired(c target.MarkedChunk) (rows int64) {
	for _, s := range c.AllSubtotals() {
		if a.removals.IsExpired(s.Period) && !a.removals.HasFile(s.File) {
			rows += s.Rows
		}
	}
	if c.Breakdown(a.removals).IsMixed {
		a.result.note("a few missing rows could pass for expired ones, in cleaned chunks that have rows of a withdrawn input too")
	}
	return rows - a.refusedIn[c.Marker.Number].expired
}

// refusedCounts counts a chunk's refused rows that are not withdrawn.
type refusedCounts struct{ kept, expired int64 }

// addRefused takes in a refused row.
func (a *audit) addRefused(r markers.RefusedRow, rows chunk.Subtotal) {
	a.refused[r.ID] = rows
	counts := a.refusedIn[r.Chunk]
	switch {
	case a.removals.IsWithdrawn(r.ID):
	case a.removals.IsExpired(rows.Period):
		counts.expired++
	default:
		counts.kept++
	}
	a.refusedIn[r.Chunk] = counts
}
