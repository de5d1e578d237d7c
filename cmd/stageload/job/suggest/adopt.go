package suggest

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"stageload/shards"
	"stageload/stage"
	"stageload/stage/specs"
	"stageload/transform/logformat"
	"stageload/transform/logformat/registry"
	"stageload/transform/logformat/tabular"
	"stageload/transform/setup"
)

// Adopt is Fit for a job without a job file, and returns the settings that it runs with. Nobody completes
// the columns, so it refuses a field that has no column, and a required column that has no field.
func (r *Result) Adopt(target Target) (setup.Settings, error) {
	told, inputFormat := target.Settings, r.Sample.Spec.InputFormat
	m := newColumnMatcher(r, target)
	m.isFinal = true
	if err := m.fit(target); err != nil {
		return told, err
	}
	lineID := ""
	if target.Table.Info.IsOurs() || !registry.NamesItsFields(inputFormat.Format) {
		lineID = m.lineIDColumn()
	}
	if err := errors.Join(m.checkFields(target), m.checkRequired(target, lineID)); err != nil {
		return told, err
	}
	told.Columns, told.StoresLineID = nil, lineID != ""
	for _, c := range r.Columns {
		if c.Off {
			continue
		}
		if have := m.table.Column(c.Name); have != nil && target.Staged != nil && target.Staged.ColumnIndex(c.Name) < 0 {
			c.NotNull = have.NotNull // which only a job file cannot add
		}
		told.Columns = append(told.Columns, c.Column)
	}
	if told.Columns == nil {
		return told, fmt.Errorf("%w: no field of the inputs is loaded into a column of %s; check --table and --ignore-fields", stage.ErrRefused, target.Name)
	}
	told.FromTable = &specs.FromTable{Ignored: m.ignored}
	if r.PrimaryKey != nil {
		told.PrimaryKey = r.PrimaryKey
	}
	if inputFormat.Format != specs.FormatTemplate && inputFormat.Format != specs.FormatPattern {
		told.Format = inputFormat.Format // as it was sampled
	}
	if told.Fields == nil {
		told.Fields = m.fieldsToName(inputFormat)
	}
	return told, nil
}

// fieldsToName returns the fields of the inputs, if the columns do not name them all and the stage must know them:
// for their order, or to set an input aside that has others.
func (m *columnMatcher) fieldsToName(inputFormat specs.InputFormat) (fields []string) {
	if inputFormat.IsPositional() {
		return m.result.Fields
	}
	if !inputFormat.ChoseAll && !MustNameFields(m.result.Sample.Spec) {
		return nil
	}
	fields = slices.Clone(inputFormat.Fields)
	for _, f := range m.fields {
		if !slices.Contains(fields, f.Source.Field) {
			fields = append(fields, f.Source.Field)
		}
	}
	return fields
}

// lineIDColumn returns the name of the table's column for stageload's id, or "".
func (m *columnMatcher) lineIDColumn() string {
	id := shards.IDColumn
	for m.result.loads(id.Name) {
		id.Name = "line_" + id.Name
	}
	if c := m.table.Column(id.Name); c != nil && !c.AutoIncrement && c.Type.Holds(id.Type) {
		return c.Name
	}
	return ""
}

// checkFields refuses the fields that fill no column.
func (m *columnMatcher) checkFields(target Target) error {
	var quoted, flags, clauses []string
	for _, f := range m.unused() {
		field := f.Source.Field
		name := cmp.Or(f.Name, tabular.ColumnNameOf(field))
		quoted = append(quoted, fmt.Sprintf("%q", field))
		flags = append(flags, cmp.Or(tabular.ColumnNameOf(field), field))
		if m.table.Column(name) == nil && shards.CheckName(name) == nil {
			clauses = append(clauses, "ADD "+shards.Quote(name)+" "+cmp.Or(f.Type, shards.MediumText).String())
		}
	}
	if quoted == nil {
		return nil
	}
	choices := []string{"leave that out with --ignore-fields " + logformat.ShellWord(strings.Join(flags, ","))}
	if len(clauses) == len(quoted) {
		choices = append(choices, "run ALTER TABLE "+shards.Quote(target.Name)+" "+strings.Join(clauses, ", ")+target.onEachTable())
	}
	if target.Staged == nil {
		choices = append(choices, "name the field as a column's `source` in "+jobFileAdvice)
	}
	return fmt.Errorf("%w: %s has no column for the field %s; %s", stage.ErrRefused, target.Name, strings.Join(quoted, ", "), strings.Join(choices, "; or "))
}

// checkRequired refuses the columns that get no value and have no default.
func (m *columnMatcher) checkRequired(target Target, lineID string) error {
	var names []string
	isInKey := false
	for _, c := range m.table.Columns {
		if c.Required && c.Name != lineID && !m.result.loads(c.Name) {
			names, isInKey = append(names, c.Name), isInKey || slices.Contains(m.table.PrimaryKey, c.Name)
		}
	}
	if names == nil || target.Staged != nil { // the checks before a load advise a stage that has rows
		return nil
	}
	choices := "add the field to the inputs; or give the column a `source` or a `constant` in " + jobFileAdvice
	if !isInKey {
		choices += "; or give it a default with ALTER TABLE" + target.onEachTable()
	}
	return fmt.Errorf("%w: no field is loaded into the column %s of %s, which is NOT NULL and has no default; %s",
		stage.ErrRefused, strings.Join(names, ", "), target.Name, choices)
}

const jobFileAdvice = "the job file that stageload init writes from the same inputs, --dsn and --table"

func (t Target) onEachTable() string {
	if t.Shards > 1 {
		return ", on each shard's table"
	}
	return ""
}
