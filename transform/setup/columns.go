package setup

import (
	"fmt"
	"slices"
	"strings"

	"stageload/shards"
	"stageload/stage/specs"
	"stageload/transform/logformat"
	"stageload/transform/shape"
)

// keyText is the type of a key column that would be TEXT by default, which no key can be.
var keyText = shards.VarCharOf(255)

// defaultColumns returns a column for each of a format's fields.
func defaultColumns(format logformat.Format) []specs.Column {
	columns := make([]specs.Column, len(format.Columns))
	for i, c := range format.Columns {
		columns[i].Name = c.Name
		if i < len(format.Fields) {
			columns[i].Source.Field = format.Fields[i]
		}
	}
	return columns
}

// expandAllFields puts the format's own columns in the place of specs.AllFields. A later entry replaces the
// one of its name there, and an earlier entry leaves it out.
func expandAllFields(columns, own []specs.Column) []specs.Column {
	at := slices.IndexFunc(columns, specs.Column.IsAllFields)
	if at < 0 {
		return columns
	}
	expanded, later := slices.Clone(columns[:at]), slices.Clone(columns[at+1:])
	for _, c := range own {
		isNamesake := func(other specs.Column) bool { return strings.EqualFold(other.Name, c.Name) }
		if slices.ContainsFunc(columns[:at], isNamesake) {
			continue
		}
		if i := slices.IndexFunc(later, isNamesake); i >= 0 {
			if takesOwnName(later[i]) {
				later[i].Source.Field = c.Source.Field
			}
			c = later[i]
			later = slices.Delete(later, i, i+1)
		}
		expanded = append(expanded, c)
	}
	return append(expanded, later...)
}

// OwnColumns returns a spec's columns, less stageload's id.
func OwnColumns(spec specs.Spec) (columns []specs.Column) {
	for i, c := range spec.Layout.Columns {
		if !c.LineID {
			columns = append(columns, specs.Column{Column: c, Source: spec.Sources[i]})
		}
	}
	return columns
}

// takesOwnName reports whether a column reads a field, and does not say which.
func takesOwnName(c specs.Column) bool { return c.Source.Field == "" && c.Field() != "" }

// withRecordedSources gives each column that names no source the one that a stage has for it.
func withRecordedSources(columns []specs.Column, spec specs.Spec) []specs.Column {
	columns = slices.Clone(columns)
	for i, c := range columns {
		if at := spec.Layout.ColumnIndex(c.Name); at >= 0 && takesOwnName(c) {
			columns[i].Source.Field = spec.Sources[at].Field
		}
	}
	return columns
}

// setColumns completes the columns and gives them to a spec, whose primary key may be empty.
// They get stageload's id if withID is set, or the key needs it.
func setColumns(spec *specs.Spec, format logformat.Format, columns []specs.Column, withID bool) error {
	layout := &spec.Layout
	id := shards.IDColumn
	for slices.ContainsFunc(columns, func(c specs.Column) bool { return strings.EqualFold(c.Name, id.Name) }) {
		id.Name = "line_" + id.Name
	}
	if len(layout.PrimaryKey) == 0 {
		layout.PrimaryKey = []string{id.Name}
	}
	if layout.PartitionBy != "" && !layout.IsInKey(shards.PartitionColumn) { // as the server demands
		layout.PrimaryKey = append(slices.Clip(layout.PrimaryKey), shards.PartitionColumn)
	}
	if withID || layout.IsInKey(id.Name) {
		layout.Columns, spec.Sources = []shards.Column{id}, []specs.Source{{}}
	}
	for _, c := range columns {
		field := shards.Column{Type: shards.PlainText}
		c.Source.Field = c.Field()
		if c.Source.Field != "" {
			at, err := format.FieldIndex(c.Source.Field)
			if err != nil {
				return fmt.Errorf("column %s: %w", c.Name, err)
			}
			field = format.Columns[at]
		}
		if c.Source.Value == "" {
			setDefaultType(&c.Column, field, *layout)
		}
		c.NotNull = c.NotNull || layout.IsInKey(c.Name)
		layout.Columns, spec.Sources = append(layout.Columns, c.Column), append(spec.Sources, c.Source)
	}
	return setComputedTypes(spec, format)
}

// setComputedTypes comes after the other columns have theirs, which are those of a data file's fields.
func setComputedTypes(spec *specs.Spec, format logformat.Format) error {
	expressions, err := shape.New(*spec, format, nil)
	if err != nil {
		return err
	}
	for i, source := range spec.Sources {
		if source.Value != "" {
			setDefaultType(&spec.Layout.Columns[i], expressions.DefaultColumn(i), spec.Layout)
		}
	}
	return nil
}

// setDefaultType gives a column that names no type that of its values.
func setDefaultType(c *shards.Column, values shards.Column, layout shards.Layout) {
	if c.Type != (shards.Type{}) {
		return
	}
	c.Type, c.NotNull = values.Type, c.NotNull || values.NotNull
	switch isInKey := layout.IsInKey(c.Name); {
	case isInKey && c.Type.Kind == shards.Text:
		c.Type = keyText
	case isInKey && c.Type.Kind == shards.Blob:
		c.Type = shards.Type{Kind: shards.VarBinary, Size: keyText.Size}
	}
}

// HeaderColumns returns the columns that took their names from the first row of a csv or tsv
// file. A row of words cannot always be told from a header, so a summary should show them.
func HeaderColumns(spec specs.Spec) (names []string) {
	if reading := spec.InputFormat; reading.Chosen || reading.Format != "csv" && reading.Format != "tsv" {
		return nil
	}
	for _, column := range OwnColumns(spec) {
		if hasField(spec.InputFormat.Fields, column.Name) {
			names = append(names, column.Name)
		}
	}
	return names
}
