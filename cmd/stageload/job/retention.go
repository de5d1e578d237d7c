package job

import (
	"context"

	"stageload/loadinfile"
	"stageload/loadinfile/target"
	"stageload/stage/upkeep"
)

// RetentionResult is what has expired in the tables and in the stage.
type RetentionResult struct {
	loadinfile.Retention
	// Deleted are the stage's files of expired rows and rejects.
	Deleted upkeep.Files `json:"deleted_files"`
}

// followHorizon makes a command go by what another stage has expired in the same tables.
func (j *Job) followHorizon(ctx context.Context, s *openedStage) (err error) {
	if s.spec.Layout.PartitionBy == "" || len(j.Load.Databases) == 0 {
		return nil
	}
	if err := j.checkTargets(s.spec); err != nil {
		return err
	}
	s.summary, err = target.FollowHorizon(ctx, s.summary, j.Load.Databases)
	return err
}

// expireStage follows a load. It deletes the files that have expired by the stage's own horizon, and reports on retention.
func (j *Job) expireStage(ctx context.Context, loader *loadinfile.Loader, r *Result) error {
	done := loader.Retention()
	if done == nil {
		return nil
	}
	r.Retention = &RetentionResult{Retention: *done}
	st := j.Transform.Stage
	sum, err := st.Read(ctx)
	if err == nil {
		r.Retention.Deleted, err = upkeep.DeleteExpired(ctx, st, sum, j.Transform.TmpDir)
	}
	return err
}
