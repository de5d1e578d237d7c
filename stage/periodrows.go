package stage

import (
	"maps"
	"slices"

	"stageload/shards"
	"stageload/stage/ledger"
)

// PeriodRows counts the staged rows of each period, by shard. Periods that have expired are counted
// together under period 0. It is never changed in place, so that summaries can share it.
type PeriodRows map[shards.Day][]int64

// with returns the counts after a manifest.
func (p PeriodRows) with(m *ledger.Manifest, tables int, removals ledger.Removals) PeriodRows {
	more := PeriodRows{}
	add := func(period shards.Day, shard int, rows int64) {
		if removals.IsExpired(period) {
			period = 0
		}
		if more[period] == nil {
			more[period] = slices.Clone(p[period])
		}
		if more[period] == nil {
			more[period] = make([]int64, tables)
		}
		more[period][shard] += rows
	}
	for _, c := range m.Chunks {
		for period, rows := range c.Periods {
			add(period, c.Shard, rows)
		}
	}
	if len(more) == 0 {
		return p
	}
	all := PeriodRows{}
	for period, byShard := range p {
		if period == 0 || !removals.IsExpired(period) {
			all[period] = byShard
			continue
		}
		for shard, rows := range byShard {
			add(period, shard, rows)
		}
	}
	maps.Copy(all, more)
	return all
}

// ExpiredRows counts a shard's staged rows in the periods that have expired.
func (s *Summary) ExpiredRows(shard int) (rows int64) {
	for period, byShard := range s.PeriodRows {
		if s.Removals.IsExpired(period) {
			rows += byShard[shard]
		}
	}
	return rows
}
