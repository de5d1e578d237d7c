package adopt

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"stageload/cmd/stageload/job/suggest"
	"stageload/shards"
	"stageload/stage"
	"stageload/stage/specs"
	"stageload/transform"
	"stageload/transform/setup"
)

// SuggestColumns works out columns from a sample of the job's inputs, from its first table, or from both.
func (j Job) SuggestColumns(ctx context.Context) (*suggest.Result, error) {
	result, err := j.suggestFromSample(ctx)
	if err != nil {
		return nil, err
	}
	if s := result.Sample; s != nil && len(s.Rows) == 0 && len(s.SetAside) > 0 { // it would give text columns, and no reason
		return nil, fmt.Errorf("%s is %w: %s", s.SetAside[0].URL, transform.ErrSetAside, s.SetAside[0].Note)
	}
	if len(j.Load.Databases) > 0 {
		return result, j.fitToTable(ctx, result)
	}
	if told := j.Transform.Settings.Columns; result.Sample == nil || slices.ContainsFunc(told, specs.Column.IsAllFields) {
		result.Use(told) // which go on following the format
	}
	return result, nil
}

// suggestFromSample suggests nothing for a job without inputs.
func (j Job) suggestFromSample(ctx context.Context) (*suggest.Result, error) {
	if len(j.Transform.Inputs.Patterns) == 0 {
		return new(suggest.Result), nil
	}
	sample, err := j.Transform.Preview(ctx, new(stage.Summary)) // as if the stage were empty
	if err != nil {
		return nil, err
	}
	return suggest.FromSample(sample), nil
}

func (j Job) fitToTable(ctx context.Context, result *suggest.Result) error {
	target, err := j.findTarget(ctx, specs.Spec{})
	if err != nil {
		return err
	}
	if db := j.Load.Databases[0]; target.Table.Info == nil {
		return db.Refuse("it has no table " + target.Name + " that " + target.Table.User + " may see; check --table and --dsn")
	}
	if result.Sample != nil {
		if target.InFolders, err = j.Transform.FolderFields(ctx); err != nil {
			return err
		}
	}
	if result.Sample != nil && result.Sample.Spec.InputFormat.Chosen {
		if target.Unread, err = j.Transform.UnreadFields(ctx, result.Sample.Spec); err != nil {
			return err
		}
	}
	if target.Staged, err = j.stagedLayout(ctx, cmp.Or(target.Settings.Table, setup.DefaultTable)); err != nil {
		return err
	}
	return result.Fit(target)
}

// stagedLayout returns that of the stage if the job has columns, and its stage has rows of the same table. Otherwise it is nil.
func (j Job) stagedLayout(ctx context.Context, table string) (*shards.Layout, error) {
	if len(j.Transform.Settings.Columns) == 0 {
		return nil, nil
	}
	sum, err := j.Transform.Stage.Read(ctx)
	if err != nil || !sum.HasTakenLines() || sum.Spec.Layout.Table != table {
		return nil, err
	}
	return &sum.Spec.Layout, nil
}
