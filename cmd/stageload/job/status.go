package job

import (
	"context"

	"stageload/cmd/stageload/job/status"
	"stageload/loadinfile/inspect"
	"stageload/stage"
)

// Status tells what is loaded, running, failed and set aside, and what to run next. Without a
// database it tells what the stage alone knows.
func Status(ctx context.Context, j *Job) (Result, error) {
	s, err := j.openExisting(ctx, (*stage.Stage).SkipInputs)
	r := Result{Misread: s.misread}
	if err != nil {
		return r, err
	}
	r.Status, err = j.status(ctx, s)
	return r, err
}

func (j *Job) status(ctx context.Context, s openedStage) (*status.Result, error) {
	if err := j.checkTargets(s.spec); err != nil {
		return nil, err
	}
	databases := j.Load.Databases
	if s.spec.IsUndecided() {
		databases = nil // It has no tables yet.
	}
	loaded, err := inspect.Status(ctx, s.stage, s.spec, databases)
	if err != nil {
		return nil, err
	}
	// The stage is read again, since a run beside this one may have staged and loaded more.
	sum, err := s.stage.Read(ctx)
	if err != nil {
		return nil, err
	}
	if sum.Spec.ID != s.summary.Spec.ID {
		sum = s.summary
	}
	sum = sum.Following(s.summary.Removals.Horizon)
	r := &status.Result{
		Stage: s.stage.URL, Format: s.spec.InputFormat.Format, IsServed: s.spec.InputFormat.IsServed, Rejects: sum.KeptRejects(),
		Filtered: sum.Filtered, Stderr: sum.Stderr, Unfinished: len(sum.Pending), SetAside: status.InputNotes(sum.SetAside()),
	}
	if horizon := sum.Removals.Horizon; horizon > 0 {
		r.Horizon = horizon.String()
	}
	if sum.Refreshes.Open != nil {
		r.OpenRefresh = sum.WhyRefreshIsOpen()
	}
	for shard := range sum.Tables {
		staged := sum.Contents(shard)
		r.Staged.Add(staged)
		r.Tables = append(r.Tables, status.Table{Table: s.spec.Layout.Label(shard), Staged: staged, Shard: shard})
	}
	for _, t := range loaded {
		r.Tables[t.Shard].Server = status.NewServer(t)
	}
	r.Next = r.NextSteps()
	return r, nil
}
