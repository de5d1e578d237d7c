package setup

import (
	"cmp"
	"fmt"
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

// checkSetKeepsMasks refuses a SET by which a column without a mask would share a value with a masked field.
func checkSetKeepsMasks(spec specs.Spec) error {
	set, err := statement.ParseSet(spec.InputFormat.Statement.Set)
	maskOf := map[string]string{} // the masked field that a field is, or goes into
	for _, m := range spec.Masking.Masks {
		maskOf[strings.ToLower(m.Field)] = m.Field
	}
	isMasked := func(field string) bool {
		return slices.ContainsFunc(spec.Masking.Masks, func(m specs.Mask) bool { return strings.EqualFold(m.Field, field) })
	}
	for _, a := range set {
		for _, field := range a.Value.Fields() {
			if isMasked(a.Column) {
				maskOf[strings.ToLower(field)] = a.Column
			}
		}
	}
	for _, a := range set {
		for _, field := range a.Value.Fields() {
			column, masked := a.Column, maskOf[strings.ToLower(field)]
			if isMasked(column) {
				column = field
			}
			if masked != "" && !isMasked(column) && spec.Layout.ColumnIndex(column) >= 0 && !hasName(spec.Masking.LookAlike, column) {
				return fmt.Errorf("by SET, %s may hold what the mask of %s hides; mask it too, or if it holds none of that, add --look-alike %[1]s", column, masked)
			}
		}
	}
	return err
}
