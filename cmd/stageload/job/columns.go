package job

import (
	"context"
	"errors"

	"stageload/cmd/stageload/job/adopt"
	"stageload/cmd/stageload/job/suggest"
	"stageload/stage"
	"stageload/transform/statement"
)

// SuggestColumns works out columns from a sample of the job's inputs, from its first table, or from both.
// It changes neither the stage nor the database.
func SuggestColumns(ctx context.Context, j *Job) (*suggest.Result, error) {
	var err error
	if j.Transform.Stage, err = stage.Open(j.Transform.Store, j.StageURL); err != nil {
		return nil, usageError{err}
	}
	result, err := j.adopter().SuggestColumns(ctx)
	return result, asUsage(err)
}

// SuggestFromStatement works out a job that reads files as a statement does. It changes nothing.
func SuggestFromStatement(ctx context.Context, j *Job, load statement.LoadData) (*suggest.Result, error) {
	return j.adopter().SuggestFromStatement(ctx, load)
}

// CheckDatabase refuses the name of a database other than the job's.
func (j *Job) CheckDatabase(name string) error { return j.adopter().CheckDatabase(name) }

// adoptTable gives a job that names no columns those of its table, if that exists. It changes only the job's settings.
func (j *Job) adoptTable(ctx context.Context, sum *stage.Summary) error {
	return asUsage(j.adopter().Table(ctx, sum))
}

func (j *Job) adopter() adopt.Job { return adopt.Job{Transform: &j.Transform, Load: j.Load} }

// asUsage marks the error that asks for --fields as wrong usage.
func asUsage(err error) error {
	if errors.As(err, new(suggest.UnclearError)) {
		return usageError{err}
	}
	return err
}
