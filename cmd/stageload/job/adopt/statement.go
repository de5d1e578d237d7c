package adopt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"stageload/cmd/stageload/job/suggest"
	"stageload/loadinfile/catalog"
	"stageload/loadinfile/conn"
	"stageload/loadinfile/markers"
	"stageload/shards"
	"stageload/stage"
	"stageload/stage/specs"
	"stageload/transform/setup"
	"stageload/transform/statement"
)

// ErrOtherTable marks a statement that is for another table than the job's.
var ErrOtherTable = errors.New("this is not the job's table")

// CheckDatabase refuses the name of a database other than the job's. If the shards' databases have several names,
// any name may stand for them all.
func (j Job) CheckDatabase(name string) error {
	own := j.Load.Databases[0].Name
	if name == "" || strings.EqualFold(name, own) || slices.ContainsFunc(j.Load.Databases, func(db *conn.Database) bool { return db.Name != own }) {
		return nil
	}
	return fmt.Errorf("%w: the database is %s, and not %s; name that one, or none", ErrOtherTable, shards.Quote(own), shards.Quote(name))
}

// FitStatement returns the settings under which the job reads a file as a statement says, and the table that they suit.
func (j Job) FitStatement(ctx context.Context, sum *stage.Summary, s suggest.Statement) (setup.Settings, suggest.Target, error) {
	var staged specs.Spec
	if sum.HasTakenLines() {
		staged = sum.Spec
	}
	if table := j.tableName(staged); !strings.EqualFold(s.Table, table) {
		return setup.Settings{}, suggest.Target{}, fmt.Errorf("%w: it loads only %s, and not %s; run a serve for each table", ErrOtherTable, shards.Quote(table), shards.Quote(s.Table))
	}
	target, err := j.findTarget(ctx, staged)
	if err != nil {
		return setup.Settings{}, target, err
	}
	s.MustNameAll = j.RuleOf(s.LoadData) == markers.UpdateOnDuplicate && !j.Load.OverwriteAbsent
	err = j.newRetrier().Do(ctx, func() (err error) {
		s.Defaults, err = catalog.ReadDefaults(ctx, j.Load.Databases, j.tablesOf(staged))
		return err
	})
	if err != nil {
		return setup.Settings{}, target, err
	}
	settings, err := s.Fit(target, staged)
	return settings, target, err
}

// SuggestFromStatement works out a job that reads files as a statement does. Without a database, it leaves the
// columns to the run.
func (j Job) SuggestFromStatement(ctx context.Context, load statement.LoadData) (*suggest.Result, error) {
	j.Transform = new(*j.Transform)
	told := &j.Transform.Settings
	told.Table = cmp.Or(told.Table, load.Table)
	load.Table = told.Table
	var result *suggest.Result
	if len(j.Load.Databases) == 0 {
		settings, err := suggest.Statement{LoadData: load}.FitWithoutTable(*told)
		if err != nil {
			return nil, err
		}
		result = suggest.FromSettings(settings, suggest.Target{})
	} else {
		if err := j.CheckDatabase(load.Database); err != nil {
			return nil, err
		}
		settings, target, err := j.FitStatement(ctx, new(stage.Summary), suggest.Statement{LoadData: load})
		if err != nil {
			return nil, err
		}
		result = suggest.FromSettings(settings, target)
	}
	result.OnDuplicate, result.SkipsBadRows = j.RuleOf(load), load.IsLocal || load.Modifier == statement.Ignore
	return result, result.CheckReading()
}

// RuleOf returns the rule for a statement's duplicates. LOCAL skips them unasked, as the server cannot stop the file.
func (j Job) RuleOf(load statement.LoadData) markers.OnDuplicate {
	switch {
	case load.Modifier == statement.Replace:
		return markers.ReplaceOnDuplicate
	case load.Modifier == statement.Ignore:
		return markers.SkipOnDuplicate
	case load.IsLocal:
		return cmp.Or(j.Load.OnDuplicate, markers.SkipOnDuplicate)
	default:
		return j.Load.OnDuplicate
	}
}

// TrialStatement returns one that loads every column of the job's table that a client may name.
func (j Job) TrialStatement(ctx context.Context) (statement.LoadData, error) {
	target, err := j.findTarget(ctx, specs.Spec{})
	if err != nil {
		return statement.LoadData{}, err
	}
	trial, err := statement.ParseLoadData("LOAD DATA LOCAL INFILE '' INTO TABLE " + shards.Quote(j.tableName(specs.Spec{})) + " CHARACTER SET utf8mb4")
	trial.Fields = suggest.LoadableFields(target)
	return trial, err
}
