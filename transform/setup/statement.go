package setup

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"stageload/stage/specs"
	"stageload/transform/logformat/registry"
	"stageload/transform/statement"
)

// WithoutReading returns the settings less all that says how files are read. In a stage of uploads each statement
// says that, and it names a field by its column.
func (s Settings) WithoutReading() Settings {
	s.Format, s.LogFormats, s.Pattern, s.Unwrap, s.Stderr, s.FromPath = "", nil, "", "", "", ""
	s.Encoding, s.Dialect, s.Fields, s.TotalRows, s.Statement = "", specs.Dialect{}, nil, "", specs.Statement{}
	s.Columns = slices.Clone(s.Columns)
	for i := range s.Columns {
		s.Columns[i].Source.Field = ""
	}
	return s
}

// withStatement lays the settings over what a reading has of a LOAD DATA statement. An upload's takes the place of the last one's.
func (s Settings) withStatement(r specs.InputFormat) (specs.InputFormat, error) {
	if s.IsServed {
		r.IsServed, r.Statement, r.Encoding = true, s.Statement, s.Encoding
		return r, nil
	}
	told, was := s.Statement, r.Statement
	r.Statement = specs.Statement{Charset: cmp.Or(told.Charset, was.Charset), Collation: cmp.Or(told.Collation, was.Collation), Set: cmp.Or(told.Set, was.Set)}
	switch {
	case r.Statement == specs.Statement{}:
	case r.Format != "mysql" && r.Format != registry.Auto:
		return r, fmt.Errorf("%w: --set, --character-set and --collation are for --format mysql, and the format is %s", ErrSettings, r.Format)
	case r.Encoding != "" && !r.Statement.IsUTF8():
		return r, fmt.Errorf("%w: --encoding and --character-set would both decode the text; leave out one of them", ErrSettings)
	default:
		r.Format = "mysql"
	}
	return r, nil
}

// keptOfEmpty returns what a stage without rows keeps of its spec. A statement keeps nothing of an earlier one, and nor do files.
func (s Settings) keptOfEmpty(was specs.Spec) specs.Spec {
	if s.IsServed || was.InputFormat.IsServed {
		return specs.Spec{ID: was.ID, Zones: was.Zones}
	}
	return was
}

// checkSetKeepsMasks refuses a SET by which a masked field would share a value with a column that has no mask, or another.
func checkSetKeepsMasks(spec specs.Spec) error {
	set, err := statement.ParseSet(spec.InputFormat.Statement.Set)
	if err != nil {
		return err
	}
	maskedFields := map[string][]string{} // those that a field is, or goes into
	masks := masksByField{}
	for _, m := range spec.Masking.Masks {
		maskedFields[strings.ToLower(m.Field)] = []string{m.Field}
		masks.add(m)
	}
	for _, a := range set {
		for _, field := range a.Value.Fields() {
			if key := strings.ToLower(field); masks.of(a.Column) != "" && !slices.Contains(maskedFields[key], a.Column) {
				maskedFields[key] = append(maskedFields[key], a.Column)
			}
		}
	}
	for _, a := range set {
		for _, field := range a.Value.Fields() {
			for _, masked := range maskedFields[strings.ToLower(field)] {
				if err := cmp.Or(masks.checkShared(spec, a.Column, masked), masks.checkShared(spec, field, masked)); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// masksByField describes each mask without naming its field, so that two which hide the same are equal.
type masksByField map[string]string

func (masks masksByField) add(m specs.Mask) {
	becomes := regexp.MustCompile(`\b`+regexp.QuoteMeta(m.Field)+`\b`).ReplaceAllString(m.Becomes, "_")
	masks[strings.ToLower(m.Field)] = cmp.Or(masks.of(m.Field), fmt.Sprint(becomes, m.Params, m.Queries))
}

// of is "" for a field with no mask.
func (masks masksByField) of(field string) string { return masks[strings.ToLower(field)] }

// checkShared refuses a field that has a value of a masked one, if a column stores it with another mask or none.
func (masks masksByField) checkShared(spec specs.Spec, field, masked string) error {
	column := spec.Layout.ColumnIndex(field)
	if column < 0 {
		column = slices.IndexFunc(spec.Sources, func(s specs.Source) bool { return strings.EqualFold(s.Field, field) })
	}
	if column < 0 || masks.of(field) == masks.of(masked) || hasName(spec.Masking.LookAlike, spec.Layout.Columns[column].Name) {
		return nil
	}
	return fmt.Errorf("by SET, %s may hold what the mask of %s hides; give it the same mask, or if it holds none of that, add --look-alike %[1]s",
		spec.Layout.Columns[column].Name, masked)
}
