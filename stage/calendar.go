package stage

import (
	"maps"
	"slices"
	"time"

	"stageload/shards"
	"stageload/stage/clock"
	"stageload/stage/ledger"
)

// Calendar says which batches belong to which periods, so that retention need not read them all.
// It is empty for a stage without partitions.
type Calendar struct {
	// Rows has, for each period, the batches with rows of it, in order. No slice is changed in place.
	Rows map[shards.Day][]BatchRange
	// Staging has the periods in which batches were made, in order. A reject may have no date, so it goes by these.
	Staging []StagingPeriod
	// Reached is the period that has surely begun, and Horizon the latest of any batch.
	Reached, Horizon shards.Day
}

// BatchRange is the batches from First to Last.
type BatchRange struct{ First, Last int }

// longestGap is how many batches may lie between two ranges that count as one. Reading them costs no more than skipping them.
const longestGap = 1024

// withRange returns ordered ranges with one more, which starts no earlier than they do. It does not change them.
func withRange(ranges []BatchRange, next BatchRange) []BatchRange {
	last := len(ranges) - 1
	switch {
	case last < 0 || next.First-ranges[last].Last > longestGap:
		return append(slices.Clip(ranges), next)
	case next.Last > ranges[last].Last:
		return append(ranges[:last:last], BatchRange{First: ranges[last].First, Last: next.Last})
	default:
		return ranges
	}
}

// StagingPeriod is the batches that were made in one period.
type StagingPeriod struct {
	Period shards.Day
	BatchRange
	LastFile int // the highest file number by then
}

func (c Calendar) clone() Calendar {
	c.Rows, c.Staging = maps.Clone(c.Rows), slices.Clone(c.Staging)
	return c
}

// add takes in a batch, which the clock has seen already.
func (c *Calendar) add(batch *ledger.Batch, manifests []*ledger.Manifest, dated clock.Clock, lastFile int) {
	if batch.Spec.Layout.PartitionBy == "" {
		return
	}
	staging := StagingPeriod{Period: c.periodOf(batch, dated), BatchRange: BatchRange{First: batch.Number, Last: batch.Number}, LastFile: lastFile}
	for _, m := range manifests {
		if m != nil {
			c.addRows(m)
		}
	}
	// No earlier batch was made later, whatever the clock said then.
	for last := len(c.Staging) - 1; last >= 0 && c.Staging[last].Period >= staging.Period; last-- {
		staging.First, c.Staging = c.Staging[last].First, c.Staging[:last]
	}
	c.Staging = append(c.Staging, staging)
}

// periodOf returns the period in which a batch was made. A clock in the past must not age the rejects,
// so that is never before one that was reached, unless the clock is right enough to move the horizon on.
func (c *Calendar) periodOf(batch *ledger.Batch, dated clock.Clock) shards.Day {
	zone, err := batch.Spec.Zones.Location()
	if err != nil { // then no run can stage or expire anything
		zone = time.UTC
	}
	period := func(t time.Time) shards.Day { return batch.Spec.Layout.PartitionBy.Period(shards.DayAt(t.In(zone))) }
	believed, horizon := period(dated.Believed()), batch.Removes.Horizon
	if horizon > c.Horizon && believed >= horizon {
		c.Reached = believed
	}
	c.Horizon = max(c.Horizon, horizon)
	c.Reached = max(c.Reached, believed, c.Horizon)
	return max(c.Reached, period(dated.Last))
}

func (c *Calendar) addRows(m *ledger.Manifest) {
	if c.Rows == nil {
		c.Rows = map[shards.Day][]BatchRange{}
	}
	for _, chunk := range m.Chunks {
		for period := range chunk.Periods {
			c.Rows[period] = withRange(c.Rows[period], BatchRange{First: m.Batch, Last: m.Batch})
		}
	}
}

// KeptBatches returns, in order, the batches that may have rows which have not expired. The last range ends with the
// next batch. Any other is of rows that were dated far ahead.
func (s *Summary) KeptBatches() (kept []BatchRange) {
	tail := BatchRange{First: s.Batches + 1, Last: s.Batches + 1}
	if s.Removals.Horizon == 0 {
		return []BatchRange{{First: s.FirstBatch, Last: tail.Last}}
	}
	if len(s.Pending) > 0 {
		tail.First = s.Pending[0].ID.Batch
	}
	all := []BatchRange{tail}
	for period, ranges := range s.Calendar.Rows {
		if !s.Removals.IsExpired(period) {
			all = append(all, ranges...)
		}
	}
	slices.SortFunc(all, func(a, b BatchRange) int { return a.First - b.First })
	for _, r := range all {
		kept = withRange(kept, r)
	}
	return kept
}

// FirstKeptBatch returns the first of the KeptBatches.
func (s *Summary) FirstKeptBatch() int { return s.KeptBatches()[0].First }

// lastExpiredStaging returns the last period of staging that has expired, which is zero if none has.
func (s *Summary) lastExpiredStaging() (last StagingPeriod) {
	for _, staging := range s.Calendar.Staging {
		if s.Removals.IsExpired(staging.Period) {
			last = staging
		}
	}
	return last
}

// RejectsExpired reports whether a batch's rejects and skipped lines have expired, or are superseded.
func (s *Summary) RejectsExpired(batch int) bool {
	return batch <= s.lastExpiredStaging().Last || batch <= s.Batches && s.Refreshes.Supersedes(batch)
}

// KeptRejects counts the rejects that have not expired.
func (s *Summary) KeptRejects() int64 {
	kept, lastFile := s.Rejects, s.lastExpiredStaging().LastFile
	for _, file := range s.RejectsByFile {
		if file.File <= lastFile && !s.Removals.HasFile(file.File) {
			kept -= file.Rejects
		}
	}
	return kept
}
