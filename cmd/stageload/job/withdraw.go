package job

import (
	"context"

	"stageload/loadinfile"
	"stageload/loadinfile/loss"
	"stageload/stage"
	"stageload/transform"
)

// WithdrawResult is what was given up.
type WithdrawResult struct {
	Inputs []WithdrawnInput `json:"inputs"`
	Chunks *LostChunks      `json:"chunks,omitempty"`
	DryRun bool             `json:"dry_run"`
}

// WithdrawnInput has the lines that were given up, if the input could be read.
type WithdrawnInput struct {
	Input     string `json:"input"`
	FirstLine int64  `json:"first_line,omitempty"`
	LastLine  int64  `json:"last_line,omitempty"`
}

// LostChunks are those that the tables lack and that can no longer be loaded.
type LostChunks struct {
	Rows   int64                 `json:"rows"`
	Chunks []loss.WithdrawnChunk `json:"chunks"`
	// Reloadable counts the chunks that the tables have lost and that are still staged.
	Reloadable int  `json:"reloadable_chunks"`
	DryRun     bool `json:"dry_run"`
}

// Withdraw gives up the job's inputs, which must be set aside or waiting. With lost, it gives up all
// such inputs that are gone. If the job has a database, it gives up the lost chunks too.
func Withdraw(ctx context.Context, j *Job, lost bool) (r Result, err error) {
	withdrawal := transform.Withdrawal{Names: j.Transform.Inputs.Patterns, Lost: lost, DryRun: j.DryRun}
	if len(withdrawal.Names) == 0 && !lost {
		return r, Usagef("name the inputs to give up, or pass --lost for all that are gone; stageload status lists them")
	}
	s, err := j.openExisting(ctx)
	if err != nil {
		return r, err
	}
	if err := j.checkTargets(s.spec); err != nil {
		return r, err
	}
	withdrawer := transform.Job{Stage: s.stage, Store: j.Transform.Store, Meter: j.Transform.Meter}
	withdrawer.CheckWithdrawal = func(context.Context, []int) error { return ErrNoDatabase }
	withdrawn, err := withdrawer.Withdraw(ctx, withdrawal)
	if err != nil {
		return r, err
	}
	r.Withdraw = &WithdrawResult{Inputs: describeWithdrawn(withdrawn.GivenUp), DryRun: j.DryRun}
	if len(j.Load.Databases) > 0 && !s.spec.IsUndecided() {
		r.Withdraw.Chunks, err = j.withdrawLostChunks(ctx, s)
	}
	return r, err
}

func describeWithdrawn(outcomes []stage.Outcome) []WithdrawnInput {
	inputs := make([]WithdrawnInput, len(outcomes))
	for i, o := range outcomes {
		inputs[i].Input = o.URL
		if last := o.To.Lines + min(o.To.Last.Bytes, 1); last > o.From.Lines {
			inputs[i].FirstLine, inputs[i].LastLine = o.From.Lines+1, last
		}
	}
	return inputs
}

func (j *Job) withdrawLostChunks(ctx context.Context, s openedStage) (*LostChunks, error) {
	lost := &LostChunks{Chunks: []loss.WithdrawnChunk{}, DryRun: j.DryRun}
	if s.summary.Staged().Chunks == 0 {
		return lost, nil
	}
	done, err := loadinfile.WithdrawLost(ctx, s.stage, s.spec, j.Load.Databases, j.DryRun)
	if err != nil {
		return nil, err
	}
	lost.Chunks, lost.Reloadable = append(lost.Chunks, done.Chunks...), done.Reloadable
	for _, c := range done.Chunks {
		lost.Rows += c.Rows
	}
	return lost, nil
}
