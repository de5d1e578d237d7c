package ledgercopy

import (
	"context"
	"errors"
	"fmt"
	"math"

	"stageload/stage"
	"stageload/stage/ledger"
	"stageload/stage/specs"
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
var endOfLedger = ledger.PartID{Batch: math.MaxInt32}

// findReplaced reads what can be read of the stage's own way.
func (c *comparison) findReplaced(ctx context.Context) error {
	isListed := map[string]bool{}
	for number := c.cut.Batch; number > 0; number++ {
		batch, err := c.stage.Ledger.FindBatch(ctx, number)
		if err != nil && !errors.Is(err, stage.ErrDamaged) {
			return err
		}
		if batch == nil && number > c.cut.Batch {
			break
		} else if batch == nil {
			continue
		}
		if err := c.checkSameJob(ctx, batch.Spec); err != nil {
			return err
		}
		c.Replaced.Batches++
		c.Replaced.Withdraws = c.Replaced.Withdraws || len(batch.Removes.Files) > 0
		for _, o := range batch.Passed {
			c.Replaced.Withdraws = c.Replaced.Withdraws || o.Verdict == ledger.GivenUp
		}
		for _, part := range batch.AllParts() {
			for _, in := range part.Inputs {
				if !isListed[in.URL] && ManifestKey(part.ID).Compare(c.cut) >= 0 {
					isListed[in.URL], c.Replaced.Inputs = true, append(c.Replaced.Inputs, in.URL)
				}
			}
		}
	}
	return nil
}

// checkSameJob lets a stage of another ID be replaced only if it looks like a new start of the lost one.
func (c *comparison) checkSameJob(ctx context.Context, ours specs.Spec) error {
	if ours.ID == c.Spec.ID || ours.IsUndecided() || c.Batches == 0 {
		return nil
	}
	wasLoaded, err := upkeep.HasRecords(ctx, c.stage)
	if err != nil || !wasLoaded && ours.Task == c.Spec.Task && ours.Layout.Table == c.Spec.Layout.Table {
		return err
	}
	return fmt.Errorf("%w: %s holds another stage, for --task %d --table %s, which may be in use elsewhere; check --dsn, or recover into a new --stage",
		stage.ErrRefused, c.stage.URL, ours.Task, ours.Layout.Table)
}
