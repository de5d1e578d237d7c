package stage

import (
	"maps"
	"slices"
	"time"

	"stageload/shards"
)

// Calendar says which batches belong to which periods, so that retention need not read them all.
// It is empty for a stage without partitions.
type Calendar struct {
	// Rows has, for each period, the first and last batch with rows of it.
	Rows map[shards.Day]BatchRange
	// Staging has the periods in which batches were made, in order. A reject may have no date, so it goes by these.
	Staging []StagingPeriod
	// Reached is the period that has surely begun, and Horizon the latest of any batch.
	Reached, Horizon shards.Day
}

// BatchRange is the batches from First to Last.
type BatchRange struct{ First, Last int }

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
func (c *Calendar) add(batch *Batch, manifests []*Manifest, clock Clock, lastFile int) {
	if batch.Spec.Layout.PartitionBy == "" {
		return
	}
	staging := StagingPeriod{Period: c.periodOf(batch, clock), BatchRange: BatchRange{First: batch.Number, Last: batch.Number}, LastFile: lastFile}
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
func (c *Calendar) periodOf(batch *Batch, clock Clock) shards.Day {
	zone, err := batch.Spec.Zones.Location()
	if err != nil { // then no run can stage or expire anything
		zone = time.UTC
	}
	period := func(t time.Time) shards.Day { return batch.Spec.Layout.PartitionBy.Period(shards.DayAt(t.In(zone))) }
	believed, horizon := period(clock.Believed()), batch.Removes.Horizon
	if horizon > c.Horizon && believed >= horizon {
		c.Reached = believed
	}
	c.Horizon = max(c.Horizon, horizon)
	c.Reached = max(c.Reached, believed, c.Horizon)
	return max(c.Reached, period(clock.Last))
}

func (c *Calendar) addRows(m *Manifest) {
	if c.Rows == nil {
		c.Rows = map[shards.Day]BatchRange{}
	}
	for _, chunk := range m.Chunks {
		for period := range chunk.Periods {
			batches, known := c.Rows[period]
			if !known {
				batches.First = m.Batch
			}
			batches.Last = m.Batch
			c.Rows[period] = batches
		}
	}
}

// FirstKeptBatch returns the first batch that may have rows which have not expired. If there is
// none, that is the number of the next.
func (s *Summary) FirstKeptBatch() int {
	if s.Removals.Horizon == 0 {
		return s.FirstBatch
	}
	first := s.Batches + 1
	for period, batches := range s.Calendar.Rows {
		if !s.Removals.IsExpired(period) {
			first = min(first, batches.First)
		}
	}
	if len(s.Pending) > 0 {
		first = min(first, s.Pending[0].ID.Batch)
	}
	return first
}

// lastExpiredStaging returns the last period of staging that has expired, which is zero if none has.
func (s *Summary) lastExpiredStaging() (last StagingPeriod) {
	for _, staging := range s.Calendar.Staging {
		if s.Removals.IsExpired(staging.Period) {
			last = staging
		}
	}
	return last
}

// RejectsExpired reports whether a batch's rejects and skipped lines have expired.
func (s *Summary) RejectsExpired(batch int) bool { return batch <= s.lastExpiredStaging().Last }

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
