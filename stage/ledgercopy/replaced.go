package ledgercopy

import (
	"context"
	"errors"
	"fmt"
	"math"

	"stageload/stage"
	"stageload/stage/upkeep"
)

// Replaced is what a stage has staged on a way of its own, and has never loaded.
type Replaced struct {
	// Folder is where Apply has moved those files, and any that were damaged.
	Folder  string
	Batches int
	// Inputs are the URLs of those that gave lines, or were planned to.
	Inputs []string
	// Withdraws says that the batches gave up some input.
	Withdraws bool
}

// endOfLedger comes after any part.
var endOfLedger = stage.PartID{Batch: math.MaxInt32}

// findReplaced reads what can be read of the stage's own way.
func (s *comparison) findReplaced(ctx context.Context) error {
	isListed := map[string]bool{}
	for number := s.cut.Batch; number > 0; number++ {
		batch, err := s.stage.Ledger.FindBatch(ctx, number)
		if err != nil && !errors.Is(err, stage.ErrDamaged) {
			return err
		}
		if batch == nil && number > s.cut.Batch {
			break
		} else if batch == nil {
			continue
		}
		if err := s.checkSameJob(ctx, batch.Spec); err != nil {
			return err
		}
		s.Replaced.Batches++
		s.Replaced.Withdraws = s.Replaced.Withdraws || len(batch.Removes.Files) > 0
		for _, o := range batch.Passed {
			s.Replaced.Withdraws = s.Replaced.Withdraws || o.Verdict == stage.GivenUp
		}
		for _, part := range batch.AllParts() {
			for _, in := range part.Inputs {
				if !isListed[in.URL] && ManifestKey(part.ID).Compare(s.cut) >= 0 {
					isListed[in.URL], s.Replaced.Inputs = true, append(s.Replaced.Inputs, in.URL)
				}
			}
		}
	}
	return nil
}

// checkSameJob lets a stage of another ID be replaced only if it looks like a new start of the lost one.
func (s *comparison) checkSameJob(ctx context.Context, ours stage.Spec) error {
	if ours.ID == s.Spec.ID || ours.IsUndecided() || s.Batches == 0 {
		return nil
	}
	wasLoaded, err := upkeep.HasRecords(ctx, s.stage)
	if err != nil || !wasLoaded && ours.Task == s.Spec.Task && ours.Layout.Table == s.Spec.Layout.Table {
		return err
	}
	return fmt.Errorf("%w: %s holds another stage, for --task %d --table %s, which may be in use elsewhere; check --dsn, or recover into a new --stage",
		stage.ErrRefused, s.stage.URL, ours.Task, ours.Layout.Table)
}
