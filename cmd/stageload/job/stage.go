package job

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"stageload/stage"
	"stageload/stage/ledger"
	"stageload/stage/specs"
)

// openedStage is a stage, and what it held when the call began.
type openedStage struct {
	stage   *stage.Stage
	summary *stage.Summary
	// spec is the stage's, as the job's settings leave it. Only openExisting sets it.
	spec specs.Spec
	// misread is all the misread inputs. Nothing ever settles them, so newlyMisread has them only
	// until a batch is added: a cron job must not list them for ever.
	misread, newlyMisread []ledger.Misread
}

// open opens the stage, which need not exist, and reads it.
func (j *Job) open(ctx context.Context, options ...func(*stage.Stage)) (s openedStage, err error) {
	s.stage, err = stage.Open(j.Transform.Store, j.StageURL)
	if err != nil {
		return s, usageError{err}
	}
	s.stage.Ledger.Now = j.Now
	j.Transform.Stage = s.stage
	j.Transform.DateOrder.Matters = j.Load.OnDuplicate.KeepsLast() && !j.Transform.Refresh.IsWanted
	for _, apply := range options {
		apply(s.stage)
	}
	if j.OnOpen != nil {
		j.OnOpen(s.stage)
	}
	s.summary, err = s.stage.Read(ctx)
	if err == nil {
		err = cmp.Or(j.checkRefresh(s.summary), j.checkUpdateKey())
	}
	if err != nil || len(s.summary.Misread) == 0 {
		return s, err
	}
	s.misread = s.summary.Misread
	isNew, err := s.stage.EndsInFormat1(ctx, s.summary)
	if isNew {
		s.newlyMisread = s.misread
	}
	return s, err
}

// openExisting opens a stage that transform has made, and that agrees with the job's settings.
func (j *Job) openExisting(ctx context.Context, options ...func(*stage.Stage)) (openedStage, error) {
	s, err := j.open(ctx, options...)
	if err != nil {
		return s, err
	}
	if s.summary.Batches == 0 {
		return s, fmt.Errorf("%w: there is no stage at %s; check --stage. If it is lost, %s; if the job is new, run stageload transform first",
			stage.ErrRefused, s.stage.URL, stage.RecoverAdvice)
	}
	if s.spec, err = j.Transform.Settings.Agree(s.stage, s.summary); err != nil {
		return s, err
	}
	if amendments := s.summary.Spec.Amendments(s.spec); len(amendments) > 0 && j.Load.Log != nil {
		j.Load.Log.Warn("the job has changed in a way that applies only to new lines, so this command treats what is staged as it is",
			"job_has", strings.Join(amendments, "; "))
	}
	err = j.followHorizon(ctx, &s)
	return s, err
}
