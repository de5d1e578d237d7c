// Package suggest works out the columns that a job could have: from its settings, from a sample of its
// inputs, and from a table that exists. It does no I/O, and job.SuggestColumns gathers what it needs.
package suggest

import (
	"slices"
	"strings"

	"stageload/loadinfile/markers"
	"stageload/stage/specs"
	"stageload/transform"
	"stageload/transform/setup"
)

// Result is the suggested columns, and the settings that go with them.
type Result struct {
	Columns []Column
	Remarks []string // on the columns

	// Sample is what the inputs have shown. It is nil without any.
	Sample *transform.Preview
	// Fields, PrimaryKey and TableZone come from a table. They are empty where the job's own are to stay.
	Fields, PrimaryKey []string
	TableZone          string
	// Ignored are the fields that are left out although a table has columns for them, and HasTable says that there is one.
	Ignored  []string
	HasTable bool

	// Reading has the settings of a LOAD DATA statement, or is nil, and OnDuplicate is its rule.
	Reading     *setup.Settings
	OnDuplicate markers.OnDuplicate
	// SkipsBadRows says that the statement goes on past a row that the server refuses.
	SkipsBadRows bool
}

// Column is a suggested column.
type Column struct {
	specs.Column
	Note string
	// Off says that it cannot be loaded until the user completes it.
	Off bool
}

// FromSample suggests a column for each field of a sample.
func FromSample(sample *transform.Preview) *Result {
	r := &Result{Sample: sample}
	for _, c := range sample.Suggest() {
		r.Columns = append(r.Columns, Column{Column: c.Column, Note: c.Note})
	}
	return r
}

// Use replaces the suggested columns with a job's own.
func (r *Result) Use(columns []specs.Column) {
	r.Columns = nil
	for _, c := range columns {
		r.Columns = append(r.Columns, Column{Column: c})
	}
}

// loads reports whether a column gets values.
func (r *Result) loads(name string) bool {
	return slices.ContainsFunc(r.Columns, func(c Column) bool { return !c.Off && strings.EqualFold(c.Name, name) })
}
