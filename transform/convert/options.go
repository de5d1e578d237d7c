package convert

import (
	"cmp"

	"stageload/stage/specs"
)

// OptionsOf returns the options for a spec's columns.
func OptionsOf(spec specs.Spec, isTabular bool) (Options, error) {
	zone, err := specs.LoadZone(cmp.Or(spec.InputFormat.Timezone, specs.UTC))
	if err != nil {
		return Options{}, err
	}
	tableZone, err := spec.Zones.Location()
	return Options{
		Zone: zone, TableZone: tableZone, AsWritten: spec.Zones.AsWritten, Tabular: isTabular, RawBits: spec.InputFormat.Format == "mysql",
		Typed: spec.InputFormat.Format == specs.FormatParquet,
	}, err
}
