package setup

import (
	"slices"
	"strings"

	"stageload/stage/specs"
	"stageload/transform/logformat/registry"
	"stageload/transform/logformat/tabular"
	"stageload/transform/shape"
)

// withFields says in a reading which fields of a data file are read. A stage that has taken lines only gains
// fields, since its files are known by their values.
func (s Settings) withFields(r specs.InputFormat, was specs.Spec) (specs.InputFormat, error) {
	computedFrom, err := shape.FieldNames(s.expressions(was)...)
	if err != nil {
		return r, s.wrong(err)
	}
	hasAll := slices.ContainsFunc(s.Columns, specs.Column.IsAllFields)
	switch {
	case hasAll && r.Chosen && !s.isLive:
		r.Chosen, r.ChoseAll, r.Fields = false, false, nil
	case s.Columns != nil && !hasAll && !r.Chosen:
		r.Chosen, r.ChoseAll = true, len(r.Fields) > 0 // a stage's columns may only be added to
	}
	sources := ofLines(sourcesOf(s.Columns), r.Path)
	switch {
	case r.Format != registry.Auto && !registry.NamesItsFields(r.Format):
		return r, nil
	case s.isLive && r.Dump.Columns != nil: // it has all the dump's fields, in their order
		return r, nil
	case s.Fields != nil:
		r.Fields = s.Fields
		return r, nil
	case s.isLive && (r.Statement.Set != "" || r.IsServed): // some columns have no field in the line
		return r, nil
	case s.isLive && hasAll:
		r.Fields = withMissing(r.Fields, sources)
	case s.isLive:
		isRead := func(name string) bool {
			return slices.Contains(r.Fields, name) || slices.Contains(computedFrom, name) && hasField(r.Fields, name)
		}
		r.Fields = slices.Concat(r.Fields, slices.DeleteFunc(sources, isRead))
	case r.Chosen && sources != nil:
		r.Fields = sources
	}
	// Without a header, a field's place in the list is its place in the line, which an expression does not tell.
	if r.Chosen && (!s.isLive || !r.ChoseAll) && !r.IsPositional() {
		r.Fields = withMissing(r.Fields, ofLines(computedFrom, r.Path))
	}
	return r, nil
}

// sourcesOf returns the field of each column that has one. A computed column has that of its own name, if it reads that.
func sourcesOf(columns []specs.Column) (fields []string) {
	for _, c := range columns {
		field := c.Field()
		if c.Source.Value != "" {
			read, _ := shape.FieldNames(c.Source.Value) // withFields has checked it
			if at := slices.IndexFunc(read, func(name string) bool { return strings.EqualFold(name, c.Name) }); at >= 0 && !hasField(plainSources(columns), read[at]) {
				field = read[at]
			}
		}
		if field != "" && !slices.Contains(fields, field) {
			fields = append(fields, field)
		}
	}
	return fields
}

func plainSources(columns []specs.Column) (fields []string) {
	for _, c := range columns {
		fields = append(fields, c.Field())
	}
	return slices.DeleteFunc(fields, func(field string) bool { return field == "" })
}

// withMissing returns some fields, and then the names that mean none of them.
func withMissing(fields, names []string) []string {
	for _, name := range names {
		if !hasField(fields, name) {
			fields = append(slices.Clip(fields), name)
		}
	}
	return fields
}

func hasField(fields []string, name string) bool {
	_, err := tabular.Format(fields, nil).FieldIndex(name)
	return err == nil
}
