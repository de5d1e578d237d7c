package suggest

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"stageload/shards"
	"stageload/stage/specs"
	"stageload/transform/setup"
	"stageload/transform/statement"
	"stageload/transform/statement/assign"
)

// This file turns a statement into a job for init, where no table may be at hand.

// FitWithoutTable is Fit for a job that will learn its table's columns only when it runs.
func (s Statement) FitWithoutTable(told setup.Settings) (setup.Settings, error) {
	if told.Columns != nil {
		return s.Fit(Target{Name: told.Table, Settings: told}, specs.Spec{})
	}
	f := statementFitter{statement: s, told: told.WithoutReading()}
	f.told.Format, f.told.Dialect, f.told.Fields = "mysql", s.Dialect, s.Fields
	f.set = slices.DeleteFunc(slices.Clone(s.Set), func(a statement.Assignment) bool { return a.Value.Kind == statement.DefaultValue })
	f.told.Statement.Set = statement.FormatSet(f.set)
	isOverwritten := func(a statement.Assignment) bool {
		return a.Value.Kind == statement.DefaultValue && slices.ContainsFunc(s.Fields, func(field string) bool { return strings.EqualFold(field, a.Column) })
	}
	if s.Fields == nil && s.Set != nil || s.Charset == "binary" || s.Charset == "gbk" || slices.ContainsFunc(s.Set, isOverwritten) {
		return told, fmt.Errorf("%w: what this statement does depends on its table's columns; add --dsn", setup.ErrSettings)
	}
	return f.told, f.chooseCharset()
}

// FromSettings suggests the columns and the reading of a statement's settings.
func FromSettings(s setup.Settings, target Target) *Result {
	r := &Result{Reading: &s, Fields: s.Fields, PrimaryKey: s.PrimaryKey, HasTable: target.Table.Info != nil}
	r.Use(s.Columns)
	if s.Zones.Table == "" {
		r.TableZone = target.Table.Zone
	}
	if !r.HasTable {
		r.Remarks = []string{"The statement was read without its table, so check character-set. Without collation, a comparison that depends on one gives a reject."}
	}
	return r
}

// CheckReading refuses a statement that a job file cannot hold, or that no run would take.
func (r *Result) CheckReading() error {
	if at := slices.IndexFunc(r.Fields, func(field string) bool { return strings.Contains(field, ",") || strings.TrimSpace(field) != field }); at >= 0 {
		return refuse("a job file cannot list the field %q; read it into a variable, and give the column its value with SET", r.Fields[at])
	}
	set, err := statement.ParseSet(r.Reading.Statement.Set)
	if err != nil {
		return err
	}
	options := assign.Options{Statement: r.Reading.Statement, Fields: statement.WithAssigned(r.Fields, set), Read: len(r.Fields), Zone: time.UTC}
	options.Columns = make([]shards.Column, len(options.Fields))
	for _, c := range r.Columns {
		if at := slices.Index(options.Fields, c.Name); at >= 0 {
			options.Columns[at] = c.Column.Column
		}
	}
	_, err = assign.New(options)
	return err
}

// LoadableFields lists all the columns that a statement could name, for a job whose stage has no rows.
func LoadableFields(target Target) (fields []string) {
	f := statementFitter{target: target, told: target.Settings.WithoutReading()}
	return slices.DeleteFunc(f.allFields(), func(name string) bool {
		if f.told.Columns != nil {
			return f.own(name) == nil
		}
		return target.Table.Column(name).Obstacle != ""
	})
}
