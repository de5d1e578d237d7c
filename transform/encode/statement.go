package encode

import (
	"cmp"
	"fmt"

	"stageload/shards"
	"stageload/stage/specs"
	"stageload/transform/convert"
	"stageload/transform/logformat"
	"stageload/transform/statement"
	"stageload/transform/statement/assign"
)

// This file applies the CHARACTER SET and the SET of a LOAD DATA statement, which depend on the columns' types.

// newAssigner returns an evaluator that is idle unless the spec has a statement.
func newAssigner(spec specs.Spec, format logformat.Format) (*assign.Evaluator, error) {
	zone, err := spec.Zones.Location()
	if err != nil {
		return nil, err
	}
	reading := spec.InputFormat
	if reading.Statement == (specs.Statement{}) {
		return assign.New(assign.Options{Zone: zone})
	}
	columns := make([]shards.Column, len(format.Fields))
	for i, source := range spec.Sources {
		if at, err := format.FieldIndex(source.Field); source.Field != "" && err == nil && at < len(columns) {
			columns[at] = spec.Layout.Columns[i]
		}
	}
	if err := checkAssignedTimes(spec, format, columns); err != nil {
		return nil, err
	}
	return assign.New(assign.Options{Statement: reading.Statement, Fields: format.Fields, Read: len(reading.Fields), Columns: columns, Zone: zone})
}

// checkAssignedTimes refuses SET for a time that may be in the file's zone, or in the tables'. The columns are by field.
func checkAssignedTimes(spec specs.Spec, format logformat.Format, columns []shards.Column) error {
	zone := cmp.Or(spec.InputFormat.Timezone, specs.UTC)
	if spec.Zones.AsWritten || spec.Zones.IsTableZone(zone) {
		return nil
	}
	set, err := statement.ParseSet(spec.InputFormat.Statement.Set)
	for _, a := range set {
		at, err := format.FieldIndex(a.Column)
		isTime := err == nil && (columns[at].Type.Kind == shards.DateTime || columns[at].Type.Kind == shards.Timestamp)
		if isTime && a.Value.Fields("FROM_UNIXTIME") != nil {
			return fmt.Errorf("the time that SET gives %s may be in %s, as --timezone says, or in the tables' zone, as in MySQL; "+
				"leave out --timezone, or read the field straight into the column, with a `layout`", a.Column, zone)
		}
	}
	return err
}

// linesPerBlock is lower where SET may make a long row of a short line.
func linesPerBlock(reading specs.InputFormat) int64 {
	return max(blockLines/int64(1+len(reading.Statement.Set)/256), 1)
}

// asAssigned returns the rules for a column whose values SET writes. How the input spells them no longer matters.
func asAssigned(t shards.Type, source specs.Source, options convert.Options) (specs.Source, convert.Options) {
	source.Layout, source.DecimalComma, source.Thousands, source.Bytes = "", false, "", ""
	if t.Kind == shards.Bit {
		source.Bits = specs.BitsBytes
	}
	options.AsWritten = true
	options.Typed = t.Kind == shards.Float // so that a computed FLOAT keeps all its bits
	return source, options
}

// checkCharset sets a file aside that names another character set than its statement does.
func (e *encoder) checkCharset(s *segment) {
	if told := e.part.Batch.Spec.InputFormat.Statement; s.isUnicode && !told.IsUTF8() {
		s.Unfit = logformat.InputError(fmt.Sprintf("it starts with the byte-order mark of Unicode, and is to be read as %s; "+
			"name the character set utf8mb4, or take the mark out", told.Charset))
	}
}
