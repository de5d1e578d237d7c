package encode

import (
	"slices"

	"stageload/shards"
	"stageload/stage/ledger"
	"stageload/stage/specs"
	"stageload/transform/logformat"
	"stageload/transform/logformat/registry"
	"stageload/transform/shape"
)

// assumptions returns what the encoder has had to assume of the lines so far.
func (e *encoder) assumptions() ledger.Assumptions {
	spec := e.part.Batch.Spec
	metInstant := func(c filler) bool { return !c.LineID && c.MetInstant() }
	return ledger.Assumptions{
		TimesInUTC:   spec.Zones.Table == specs.ServerZone && (slices.ContainsFunc(e.columns, metInstant) || e.expressions.MetInstant() || e.assigner.MetInstant()),
		UnreadFields: unreadFields(spec.InputFormat, e.records, e.columns, e.expressions),
	}
}

// unreadFields returns the fields that a reader has met, and that no column or expression reads.
func unreadFields(inputFormat specs.InputFormat, records *logformat.Reader, columns []filler, expressions *shape.Evaluator) (unread []string) {
	names := inputFormat.Fields
	if !registry.NamesItsFields(inputFormat.Format) {
		names = shards.Layout{Columns: records.Columns}.ColumnNames()
	}
	for i, name := range names {
		isLeftOut := inputFormat.Dump.IsGenerated(name) || inputFormat.Statement.IsVariable(name)
		if !expressions.Reads(i) && !isLeftOut && !slices.ContainsFunc(columns, func(c filler) bool { return c.readsField && c.field == i }) {
			unread = append(unread, name)
		}
	}
	return append(unread, records.UnreadFields()...)
}

// UnreadFields returns the fields that would fill no column of a spec, judged by the starts of some inputs.
func UnreadFields(spec specs.Spec, samples [][]byte) ([]string, error) {
	format, err := registry.New(spec.InputFormat)
	if err != nil {
		return nil, err
	}
	withPath, err := WithPathFields(format, spec.InputFormat.Path)
	if err != nil {
		return nil, err
	}
	columns, expressions, err := newFillers(spec, withPath, nil)
	if err != nil {
		return nil, err
	}
	var found ledger.Assumptions
	for _, text := range samples {
		records := format.NewReader()
		for len(text) > 0 {
			record, _ := records.Next(text)
			_, _ = records.Parse(record) // the run reports what is wrong with a line
			text = text[len(record):]
		}
		found.Add(ledger.Assumptions{UnreadFields: unreadFields(spec.InputFormat, records, columns, expressions)})
	}
	return found.UnreadFields, nil
}
