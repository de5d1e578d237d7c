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
	set, err := statement.ParseSet(reading.Statement.Set)
	if err != nil {
		return nil, err
	}
	columns, sources := make([]shards.Column, len(format.Fields)), make([]specs.Source, len(format.Fields))
	for i, source := range spec.Sources {
		if at, err := format.FieldIndex(source.Field); source.Field != "" && err == nil && at < len(columns) {
			columns[at], sources[at] = spec.Layout.Columns[i], source
		}
	}
	check := setCheck{format: format, columns: columns, sources: sources}
	if fileZone := cmp.Or(reading.Timezone, specs.UTC); !spec.Zones.AsWritten && !spec.Zones.IsTableZone(fileZone) {
		check.otherZone = fileZone
	}
	for _, a := range set {
		if err := check.assignment(a); err != nil {
			return nil, err
		}
	}
	return assign.New(assign.Options{Statement: reading.Statement, Fields: format.Fields, Read: len(reading.Fields), Columns: columns, Zone: zone})
}

// setCheck refuses the assignments that would go against the job's own rules, of which SET knows nothing.
type setCheck struct {
	format logformat.Format
	// These two are by field.
	columns []shards.Column
	sources []specs.Source
	// otherZone is that of --timezone, unless it is the tables'.
	otherZone string
}

func (c setCheck) assignment(a statement.Assignment) error {
	if c.isTimeInOtherZone(a.Column) && a.Value.Fields("FROM_UNIXTIME") != nil {
		return fmt.Errorf("the time that SET gives %s may be in %s, as --timezone says, or in the tables' zone, as in MySQL; "+
			"leave out --timezone, or read the field straight into the column, with a `layout`", a.Column, c.otherZone)
	}
	for _, field := range a.Value.Fields() {
		if c.isTimeInOtherZone(field) || c.isRespelled(field) {
			return fmt.Errorf("SET reads the column %s, whose values the job changes by --timezone or by a key such as `nulls` or `layout`; "+
				"read its field into a variable, and compute both columns from that", field)
		}
	}
	return nil
}

func (c setCheck) isTimeInOtherZone(field string) bool {
	at, err := c.format.FieldIndex(field)
	return c.otherZone != "" && err == nil && (c.columns[at].Type.Kind == shards.DateTime || c.columns[at].Type.Kind == shards.Timestamp)
}

// isRespelled reports whether a field's column may store another value than MySQL would make of the text.
func (c setCheck) isRespelled(field string) bool {
	at, err := c.format.FieldIndex(field)
	if err != nil {
		return false
	}
	s := c.sources[at]
	return len(s.Nulls) > 0 || s.Default != nil || s.Layout != "" || s.DecimalComma || s.Thousands != "" || s.SwapUUID ||
		cmp.Or(s.Bytes, specs.BytesRaw) != specs.BytesRaw || cmp.Or(s.Bits, specs.BitsBytes) != specs.BitsBytes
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
