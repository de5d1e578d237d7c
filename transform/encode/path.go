package encode

import (
	"fmt"
	"slices"

	"stageload/shards"
	"stageload/stage/chunk"
	"stageload/stage/ledger"
	"stageload/stage/specs"
	"stageload/transform/logformat"
	"stageload/transform/pathfield"
)

// WithPathFields returns a format whose last columns are the fields that a stage takes from paths. A field of
// the lines whose name a group has taken gets pathfield.LinePrefix. The format's parsers stay as they are.
func WithPathFields(format logformat.Format, fields specs.PathFields) (logformat.Format, error) {
	pattern, err := pathfield.Compile(fields.Pattern)
	if err != nil {
		return format, fmt.Errorf("--from-path: %w", err)
	}
	format.Columns, format.Fields = slices.Clone(format.Columns), slices.Clone(format.Fields)
	for i := range format.Columns {
		isNamed := i < len(format.Fields)
		if !pattern.HasGroup(format.Columns[i].Name) && (!isNamed || !pattern.HasGroup(format.Fields[i])) {
			continue
		}
		format.Columns[i].Name = pathfield.LinePrefix + format.Columns[i].Name
		if isNamed {
			format.Fields[i] = pathfield.LinePrefix + format.Fields[i]
		}
	}
	for _, name := range fields.Used {
		format.Columns = append(format.Columns, shards.Column{Name: name, Type: shards.PlainText})
	}
	return format, nil
}

// pathValues adds the values of an input's path to its records.
type pathValues struct {
	byInput []logformat.Record // nil if the stage uses none
	record  logformat.Record
}

// newPathValues also reports whether all the values are plain, in the sense of chunk.IsPlain.
func newPathValues(part ledger.Part) (p pathValues, arePlain bool) {
	used, arePlain := part.Batch.Spec.InputFormat.Path.Used, true
	if len(used) == 0 {
		return p, true
	}
	for _, in := range part.Inputs {
		values := make(logformat.Record, len(used))
		for i, value := range in.PathValues {
			if !value.IsNull {
				values[i] = append([]byte{}, value.Text...)
				arePlain = arePlain && chunk.IsPlain(values[i])
			}
		}
		p.byInput = append(p.byInput, values)
	}
	return p, arePlain
}

// after returns a record with an input's values after its own. It is valid until the next call.
func (p *pathValues) after(record logformat.Record, input int) logformat.Record {
	if p.byInput == nil {
		return record
	}
	p.record = append(append(p.record[:0], record...), p.byInput[input]...)
	return p.record
}
