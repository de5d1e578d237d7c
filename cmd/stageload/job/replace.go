package job

import (
	"context"
	"fmt"
	"slices"

	"stageload/loadinfile"
	"stageload/stage/activity"
	"stageload/stage/ledger"
	"stageload/stage/specs"
)

// checkReplaceable refuses --on-change replace where no input's rows could be deleted.
func (j *Job) checkReplaceable(ctx context.Context, spec specs.Spec, loader *loadinfile.Loader) error {
	if j.Transform.OnChange != ledger.ReplaceOnChange {
		return nil
	}
	if err := loader.CheckReplaceable(ctx, spec); err != nil {
		return fmt.Errorf("--on-change replace: %w", err)
	}
	return nil
}

// prepareReplacing has the first run after recover make the row hashes of rows without ids again, before their files are overwritten.
func (j *Job) prepareReplacing(ctx context.Context, s openedStage, b *rebuilder) error {
	if j.Transform.OnChange != ledger.ReplaceOnChange || s.summary.Staged().Chunks == 0 || s.summary.Spec.Layout.HasID() {
		return nil
	}
	if last, err := activity.Read(ctx, s.stage.Root, activity.LastRun); err != nil || !last.Seen.IsZero() {
		return err
	}
	if isRecovered, err := s.stage.WasRecovered(ctx); !isRecovered {
		return err
	}
	return b.rebuildRowHashes(ctx, s.summary, s.summary.FirstBatch)
}

// replacementCheck returns what transform asks before a new version of a file withdraws the old one.
func (j *Job) replacementCheck(loader *loadinfile.Loader) func(context.Context, []int) error {
	return func(ctx context.Context, files []int) error {
		sum, err := j.Transform.Stage.Read(ctx)
		if err != nil {
			return err
		}
		files = slices.DeleteFunc(slices.Clone(files), sum.Removals.HasFile)
		if len(files) > 0 {
			_, err = j.checkDeletable(ctx, loader, sum, files, false)
		}
		return err
	}
}
