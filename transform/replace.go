package transform

import (
	"context"
	"errors"
	"fmt"

	"stageload/stage"
	"stageload/stage/ledger"
)

// Replacement is a new version of a file that has taken the place of a staged one.
type Replacement struct {
	Input string `json:"input"`
	// File is the number under which the old version was first staged.
	File int `json:"withdrawn_file"`
}

// listSuperseded gives each outcome that supersedes a log all the file numbers of that.
func (r *run) listSuperseded(ctx context.Context, outcomes []ledger.Outcome) error {
	var origins []int
	for _, o := range outcomes {
		origins = append(origins, o.Supersedes...)
	}
	if len(origins) == 0 {
		return nil
	}
	sum, err := r.job.Stage.Read(ctx)
	if err != nil {
		return err
	}
	inputs, err := r.job.Stage.InputsOf(ctx, sum, origins)
	for i, o := range outcomes {
		if len(o.Supersedes) > 0 {
			outcomes[i].Supersedes = ledger.FileNumbers(inputs[o.Replaces])
		}
	}
	return err
}

// checkReplacements sets aside the new versions whose old rows the job could not take back. It reports whether there are any.
func (r *run) checkReplacements(ctx context.Context, outcomes []ledger.Outcome) (refused bool, err error) {
	for i, o := range outcomes {
		if len(o.Supersedes) == 0 || r.job.CheckWithdrawal == nil {
			continue
		}
		if err := r.job.CheckWithdrawal(ctx, o.Supersedes); errors.Is(err, stage.ErrRefused) || errors.Is(err, stage.ErrDamaged) {
			outcomes[i] = o.Judged(ledger.SetAside, fmt.Sprintf("it cannot replace file %d: %s", o.Replaces, err))
			refused = true
		} else if err != nil {
			return false, err
		}
	}
	return refused, nil
}

// plansAgain reports whether an input that staging has found to be changed gets a new plan, which --on-change settles.
func (r *run) plansAgain(o ledger.Outcome) bool {
	isUnsettledChange := o.Repeats && o.OnChange == ledger.FailOnChange && r.job.OnChange != ledger.FailOnChange && r.history.HasDelivered(o.URL)
	if !isUnsettledChange || r.isWorker || r.replanned[o.FileVersion()] {
		return false
	}
	r.replanned[o.FileVersion()], r.again = true, true
	return true
}
