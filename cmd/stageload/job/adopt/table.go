package adopt

import (
	"cmp"
	"context"
	"slices"

	"stageload/cmd/stageload/job/suggest"
	"stageload/loadinfile/catalog"
	"stageload/stage"
	"stageload/stage/specs"
	"stageload/transform"
	"stageload/transform/logformat/registry"
	"stageload/transform/setup"
)

// Table gives a job that names no columns those of its table, if that exists. It changes only the job's settings.
func (j Job) Table(ctx context.Context, sum *stage.Summary) error {
	was := sum.Spec
	switch {
	case len(j.Load.Databases) == 0 || j.Transform.Settings.Columns != nil:
		return nil
	case sum.HasTakenLines() || len(sum.Pending) > 0:
		if was.FromTable == nil {
			return nil
		}
		if err := j.followTable(ctx, was); err != nil {
			return err
		}
	case was.FromTable == nil && (was.InputFormat.Chosen || was.Asked != nil): // it has the columns of a job file
		return nil
	default:
		if err := j.adoptColumns(ctx, sum); err != nil || j.Transform.Settings.FromTable == nil {
			return err
		}
	}
	return j.adoptNewFields(ctx, sum)
}

// adoptColumns gives a new stage the table's columns, types and key.
func (j Job) adoptColumns(ctx context.Context, sum *stage.Summary) error {
	target, err := j.findTarget(ctx, sum.Spec)
	if err == nil && target.Table.Info == nil {
		return nil
	}
	plain, plainErr := j.Transform.Spec(ctx, sum)
	if err != nil {
		return cmp.Or(plainErr, err)
	}
	if plainErr == nil && (plain.IsUndecided() || sum.Spec.FromTable == nil && needsNoAdoption(plain, target.Table.Info, j.Transform.Refresh.IsWanted)) {
		return nil
	}
	sample, err := j.sampleFields(ctx, sum.Spec)
	if err != nil {
		return cmp.Or(plainErr, err)
	}
	if target.InFolders, err = j.Transform.FolderFields(ctx); err != nil {
		return err
	}
	if sum.Spec.IsUndecided() && target.Settings.PrimaryKey == nil {
		target.Settings.PrimaryKey = sum.Spec.Layout.PrimaryKey
	}
	j.Transform.Settings, err = suggest.FromSample(sample).Adopt(target)
	return err
}

// followTable has a stage's columns follow those of its table that were widened or dropped.
func (j Job) followTable(ctx context.Context, was specs.Spec) error {
	target, err := j.findTarget(ctx, was)
	if err == nil && target.Table.Info != nil {
		j.Transform.Settings = suggest.Follow(was, target)
	}
	return err
}

// needsNoAdoption reports whether a spec with the format's own columns is the one for a table. It is if the table takes
// those and has no key among them. It is also for logs into a table that stageload made, which the checks say how to alter.
// A refresh and Parquet files always take the columns of a table of the user's, and so follow it.
func needsNoAdoption(spec specs.Spec, table *catalog.Table, refreshes bool) bool {
	problems, _ := table.Misfits(spec.Layout)
	if !registry.NamesItsFields(spec.InputFormat.Format) {
		return len(problems) == 0 || table.IsOurs()
	}
	if !table.IsOurs() && (refreshes || spec.InputFormat.Format == specs.FormatParquet) {
		return false
	}
	isNoField := func(name string) bool {
		at := spec.Layout.ColumnIndex(name)
		return at < 0 || spec.Layout.Columns[at].LineID
	}
	hasOtherKey := len(table.PrimaryKey) > 0 && !slices.ContainsFunc(table.PrimaryKey, isNoField) && spec.Layout.KeyHasID()
	return len(problems) == 0 && !hasOtherKey
}

// sampleFields previews the inputs without the settings that name columns, since those mean the table's.
func (j Job) sampleFields(ctx context.Context, was specs.Spec) (*transform.Preview, error) {
	told := j.Transform.Settings
	defer func() { j.Transform.Settings = told }()
	j.Transform.Settings = told.OnlyReading()
	empty := new(stage.Summary)
	if was.IsUndecided() {
		empty.Spec.InputFormat, empty.Spec.Zones = was.InputFormat, was.Zones
	}
	return j.Transform.Preview(ctx, empty)
}

// adoptNewFields adds the table's columns for the fields that new inputs bring to a stage that took its columns from it.
func (j Job) adoptNewFields(ctx context.Context, sum *stage.Summary) error {
	spec, err := j.Transform.Spec(ctx, sum)
	if err != nil || spec.IsUndecided() {
		return err
	}
	unread, err := j.Transform.NewUnreadFields(ctx, sum, spec)
	unread = slices.DeleteFunc(unread, func(field string) bool {
		return spec.FromTable.Ignores(field) && (!suggest.MustNameFields(spec) || slices.Contains(spec.InputFormat.Fields, field))
	})
	if err != nil || len(unread) == 0 {
		return err
	}
	target, err := j.findTarget(ctx, spec)
	if err != nil || target.Table.Info == nil {
		return err
	}
	target.Unread, target.Staged, target.Ignored = unread, &spec.Layout, slices.Concat(spec.FromTable.Ignored, target.Ignored)
	target.Settings.Columns = setup.OwnColumns(spec)
	j.Transform.Settings, err = (&suggest.Result{Sample: &transform.Preview{Spec: spec}}).Adopt(target)
	return err
}
