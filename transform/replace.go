package transform

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"stageload/stage"
	"stageload/stage/ledger"
	"stageload/transform/source"
)

// Replacement is a new version of a file that has taken the place of a staged one.
type Replacement struct {
	Input string `json:"input"`
	// File is the number under which the old version was first staged.
	File int `json:"withdrawn_file"`
}

// judgeReplacement keeps an input from superseding its earlier version unless it looks whole.
func (a *attempt) judgeReplacement(i int) {
	o := &a.outcomes()[i]
	stays := fmt.Sprintf("so its earlier version, file %d, stays", o.Replaces)
	switch isData := a.repeats.IsData(i); {
	case isData && (o.Verdict == ledger.Partial || source.IsOpenForWriting(o.Input)):
		*o = o.Judged(ledger.Waiting, "it may still be being written, "+stays+" until a later run")
	case o.Parsed() == 0:
		*o = o.Judged(ledger.SetAside, fmt.Sprintf("it has no rows, %s. If that is to go too, run stageload withdraw --file %d", stays, o.Replaces))
	case o.To.Last.Bytes > 0 && !o.To.Last.IsRow:
		*o = o.Judged(ledger.SetAside, "it ends in the middle of a line, "+stays+". If it is whole, end it with a newline")
	default:
		o.Supersedes = []int{o.Replaces}
	}
}

// tooLargeToReplace sets aside a new version that would be loaded in pieces, and so before all of it is staged.
func tooLargeToReplace(in ledger.Input) ledger.Outcome {
	return in.Judged(ledger.SetAside, fmt.Sprintf("it must be staged whole before it replaces file %d, and is too large for that. "+
		"Raise --max-stage-size, or run stageload withdraw --file %[1]d first", in.Replaces))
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
			outcomes[i].Supersedes = fileNumbers(inputs[o.Replaces])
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

func fileNumbers(inputs []ledger.Outcome) (files []int) {
	for _, o := range inputs {
		files = append(files, o.File)
	}
	return slices.Compact(files) // pieces share a number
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
