package stage

import (
	"context"

	"stageload/shards"
)

// Read sums up the stage as it is now, with any horizon that it has been told to assume. It reads
// only what the checkpoint and earlier calls have not covered.
func (s *Stage) Read(ctx context.Context) (*Summary, error) {
	sum, err := s.readLedger(ctx)
	if err == nil {
		sum.Removals.Horizon = max(sum.Removals.Horizon, s.assumedHorizon())
	}
	return sum, err
}

// AssumeHorizon makes this process go by a horizon, unless it knows a later one. It writes nothing.
func (s *Stage) AssumeHorizon(horizon shards.Day) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.assumed = max(s.assumed, horizon)
}

func (s *Stage) assumedHorizon() shards.Day {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.assumed
}

// HorizonFor returns the horizon of a batch that is to follow a summary. One that starts the stage anew inherits none.
func (s *Stage) HorizonFor(sum *Summary, spec Spec) shards.Day {
	horizon := sum.Removals.Horizon
	if spec.ID != sum.Spec.ID {
		horizon = s.assumedHorizon()
	}
	if horizon == 0 || spec.Layout.PartitionBy == "" {
		return 0
	}
	return spec.Layout.PartitionBy.Period(horizon)
}

// RecordHorizon adds a batch with the assumed horizon, unless the ledger has it. With recordsTime
// it also adds one if the last is no longer recent.
func (s *Stage) RecordHorizon(ctx context.Context, recordsTime bool) error {
	for {
		sum, err := s.readLedger(ctx)
		if err != nil || sum.Spec.Layout.PartitionBy == "" {
			return err
		}
		horizon := max(s.assumedHorizon(), sum.Removals.Horizon)
		if horizon == sum.Removals.Horizon && (!recordsTime || !sum.Clock.isDue(s.Ledger.Now())) {
			return nil
		}
		batch := &Batch{Number: sum.Batches + 1, Spec: sum.Spec, PartsBefore: sum.Parts, Removes: Removals{Horizon: horizon}}
		if won, err := s.Ledger.Append(ctx, batch); won || err != nil {
			return err
		}
	}
}

// recordsOnlyTime reports whether the batch is one of RecordHorizon. A planned one has a chunk size, even if it is empty.
func (b *Batch) recordsOnlyTime() bool {
	return b.ChunkSize == 0 && len(b.Parts)+len(b.Passed)+len(b.Succeeded)+len(b.Removes.Files) == 0
}
