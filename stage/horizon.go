package stage

import (
	"context"

	"stageload/shards"
	"stageload/stage/ledger"
	"stageload/stage/specs"
)

// Following returns the summary as it holds for tables that have a horizon of their own, which another
// stage may have set. The later of the two counts. It does not change s.
func (s *Summary) Following(horizon shards.Day) *Summary {
	following := *s
	following.Removals.Horizon = max(s.Removals.Horizon, horizon)
	return &following
}

// NextHorizon returns the horizon of a batch that is to follow, given the one that --keep asks for or 0.
// A batch that starts the stage anew inherits none.
func (s *Summary) NextHorizon(spec specs.Spec, wanted shards.Day) shards.Day {
	if spec.ID == s.Spec.ID {
		wanted = max(wanted, s.Removals.Horizon)
	}
	if wanted == 0 || spec.Layout.PartitionBy == "" {
		return 0
	}
	return spec.Layout.PartitionBy.Period(wanted)
}

// RecordHorizon adds a batch with the horizon that --keep asks for, unless the ledger has that and its
// last batch is recent. A horizon that was only found in a database must never get here: the ledger would
// carry it to every other database that the stage is loaded into.
func (s *Stage) RecordHorizon(ctx context.Context, wanted shards.Day) error {
	for {
		sum, err := s.Read(ctx)
		if err != nil || sum.Spec.Layout.PartitionBy == "" {
			return err
		}
		horizon := max(wanted, sum.Removals.Horizon)
		if horizon == sum.Removals.Horizon && !sum.Clock.IsDue(s.Ledger.Now()) {
			return nil
		}
		batch := &ledger.Batch{Number: sum.Batches + 1, Spec: sum.Spec, PartsBefore: sum.Parts, Removes: ledger.Removals{Horizon: horizon}}
		if won, err := s.Ledger.Append(ctx, batch); won || err != nil {
			return err
		}
	}
}
