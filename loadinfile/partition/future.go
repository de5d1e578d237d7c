package partition

import (
	"context"
	"maps"
	"slices"

	"stageload/loadinfile/catalog"
	"stageload/loadinfile/conn"
	"stageload/shards"
	"stageload/stage/chunk"
)

// daysAhead is how far into the future the periods of a table with a horizon get partitions.
const daysAhead = 7

// forgetFuture deletes the periods that are far ahead of both clocks, if rows expire. Their
// partitions would not be dropped for ages, so their rows wait in the last one until their day is near.
func (m *Manager) forgetFuture(ctx context.Context, s *conn.Session, rows chunk.Periods) error {
	last := shards.DayAt(m.View.Stage.Ledger.Now().AddDate(0, 0, daysAhead))
	isFuture := func(period shards.Day) bool { return period > last }
	if m.View.Summary.Removals.Horizon == 0 || !slices.ContainsFunc(slices.Collect(maps.Keys(rows)), isFuture) {
		return nil
	}
	p, err := catalog.ReadPartitioning(ctx, s, m.Table.Name)
	if err != nil || !p.IsOpenEnded() { // the server would refuse the rows
		return err
	}
	var date []byte
	if _, err := s.Row(ctx, "SELECT UTC_DATE() + INTERVAL ? DAY", []any{daysAhead}, &date); err != nil {
		return err
	}
	last = max(last, shards.DayOf(date))
	maps.DeleteFunc(rows, func(period shards.Day, _ int64) bool { return isFuture(period) })
	return nil
}
