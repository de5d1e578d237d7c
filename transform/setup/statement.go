package setup

import (
	"cmp"
	"fmt"
	"slices"

	"stageload/stage"
	"stageload/transform/logformat/registry"
)

// WithoutReading returns the settings less all that says how files are read. In a stage of uploads each statement
// says that, and it names a field by its column.
func (s Settings) WithoutReading() Settings {
	s.Format, s.LogFormats, s.Pattern, s.Unwrap, s.Stderr, s.FromPath = "", nil, "", "", "", ""
	s.Encoding, s.Dialect, s.Fields, s.TotalRows, s.Statement = "", stage.Dialect{}, nil, "", stage.Statement{}
	s.Columns = slices.Clone(s.Columns)
	for i := range s.Columns {
		s.Columns[i].Source.Field = ""
	}
	return s
}

// withStatement lays the settings over what a reading has of a LOAD DATA statement. An upload's takes the place of the last one's.
func (s Settings) withStatement(r stage.InputFormat) (stage.InputFormat, error) {
	if s.IsServed {
		r.IsServed, r.Statement, r.Encoding = true, s.Statement, s.Encoding
		return r, nil
	}
	told, was := s.Statement, r.Statement
	r.Statement = stage.Statement{Charset: cmp.Or(told.Charset, was.Charset), Collation: cmp.Or(told.Collation, was.Collation), Set: cmp.Or(told.Set, was.Set)}
	switch {
	case r.Statement == stage.Statement{}:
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
func (s Settings) keptOfEmpty(was stage.Spec) stage.Spec {
	if s.IsServed || was.InputFormat.IsServed {
		return stage.Spec{ID: was.ID, Zones: was.Zones}
	}
	return was
}
