package setup

import (
	"fmt"

	"stageload/stage/specs"
	"stageload/transform/logformat/registry"
)

// withDialect lays the settings over a reading's dialect, which decides the format if nothing else has.
func (s Settings) withDialect(r specs.InputFormat) (specs.InputFormat, error) {
	if name := s.Dialect.Name; !s.isLive && name != "" && name != r.Dialect.Name {
		r.Dialect = specs.Dialect{} // which may hold what was inferred under the other one
	}
	r.Dialect = s.Dialect.Over(r.Dialect)
	name := r.Dialect.Name
	switch {
	case r.Format == "csv" || r.Format == "tsv":
	case r.Format == registry.Auto && (name == specs.PostgresText || name == specs.Hive):
		r.Format = "tsv"
	case r.Format == registry.Auto && (name != "" || r.Dialect.LacksHeader()):
		r.Format = "csv"
	case name != "":
		return r, fmt.Errorf("%w: --dialect is for csv and tsv, and the format is %s; leave one of them out", ErrSettings, r.Format)
	case r.Dialect.LacksHeader() && r.Format != "mysql":
		return r, fmt.Errorf("%w: --no-header is for csv and tsv, and the format is %s; leave one of them out", ErrSettings, r.Format)
	}
	return r, nil
}
