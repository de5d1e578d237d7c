package job

import (
	"context"
	"time"

	"stageload/cmd/stageload/job/status"
	"stageload/stage/ledger"
	"stageload/transform"
)

// TransformResult is what was staged.
type TransformResult struct {
	transform.Result
	Spread *status.Spread `json:"spread,omitempty"`
	NotedInputs
	Seconds float64 `json:"seconds"`
}

// Transform stages what is new in the inputs. A worker stages its share of what Register has planned.
func Transform(ctx context.Context, j *Job) (Result, error) {
	open := j.open
	if j.Worker != nil {
		open = j.openExisting
	}
	s, err := open(ctx)
	r := Result{Misread: s.newlyMisread}
	if err != nil {
		return r, err
	}
	err = j.stageInputs(ctx, &r)
	if r.Transform != nil {
		r.Rows, r.Chunks = r.Transform.Rows, r.Transform.Chunks
	}
	return r, err
}

// stageInputs runs transform, and adds to r unless it fails before its first input.
func (j *Job) stageInputs(ctx context.Context, r *Result) error {
	started := time.Now()
	staged, err := j.stageShare(ctx)
	if err != nil && staged.Inputs == 0 && len(staged.Noted) == 0 {
		return err
	}
	r.Rejects = staged.Rejects
	r.Transform = &TransformResult{
		Result:      staged,
		Spread:      status.NewSpread(staged.Spread.Layout, staged.Spread.Rows, staged.Rows),
		NotedInputs: notedInputs(staged, ledger.Partial, ledger.Waiting),
		Seconds:     secondsSince(started),
	}
	return err
}

// NotedInputs are the inputs that a run did not take whole.
type NotedInputs struct {
	SetAside []status.InputNote `json:"set_aside"`
	Skipped  []status.InputNote `json:"skipped"`
	Waiting  []status.InputNote `json:"waiting"`
}

func notedInputs(result transform.Result, waiting ...ledger.Verdict) NotedInputs {
	return NotedInputs{
		SetAside: status.InputNotes(result.Having(ledger.SetAside)),
		Skipped:  status.InputNotes(result.Having(ledger.Copy, ledger.GivenUp)),
		Waiting:  status.InputNotes(result.Having(waiting...)),
	}
}

// stageShare stages the worker's parts, or everything if there is no worker.
func (j *Job) stageShare(ctx context.Context) (transform.Result, error) {
	if j.Worker == nil {
		return j.Transform.Run(ctx)
	}
	return j.Transform.Work(ctx, *j.Worker)
}
