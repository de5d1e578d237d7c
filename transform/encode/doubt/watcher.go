package doubt

import (
	"bytes"
	"fmt"
	"slices"

	"stageload/shards"
	"stageload/stage/specs"
	"stageload/transform/logformat"
)

// Watcher gathers findings from the records of a data file, for one goroutine. It allocates only for a doubt.
type Watcher struct {
	all []*column
	// The values of these are looked at if they end like 1.234 or 1E+15, if they are not 0 or 1, and always.
	numbers, tinyInts, others []*column
}

// column is one that takes a field's values.
type column struct {
	shards.Column
	source       specs.Source
	input        specs.InputFormat
	index, field int
	// These say which doubts the job leaves open about a number.
	doubtsPoint, doubtsExponent bool
	readings                    *readings // or nil
	evidence                    [questions]evidence
}

// Watch adds a spec's column, which reads a field.
func (w *Watcher) Watch(spec specs.Spec, index, field int) {
	input, t, source := spec.InputFormat, spec.Layout.Columns[index].Type, spec.Sources[index]
	// A stage of format 1 keeps the reading that its rows have, and a dump declares its own.
	if input.Revision == 0 || input.Dump.Columns != nil {
		return
	}
	c := &column{
		Column: spec.Layout.Columns[index], source: source, input: input, index: index, field: field,
		doubtsPoint:    doubtsPoint(input, t, source),
		doubtsExponent: mayBeSpreadsheet(input) && t.IsNumber() && t.Kind != shards.Float && !source.Round,
	}
	if source.Guessed || c.doubtsPoint {
		c.readings = newReadings(input, t, source)
	}
	w.all = append(w.all, c)
	switch {
	case input.Format == specs.FormatParquet:
	case t.Kind == shards.Integer && t.Size == 1 && !source.Booleans:
		w.tinyInts = append(w.tinyInts, c)
	case c.doubtsPoint && t.Kind != shards.Integer, t.IsBinary() && source.Bytes == "", c.doubtsBinaryDigits():
		w.others = append(w.others, c)
	case c.doubtsPoint || c.doubtsExponent:
		w.numbers = append(w.numbers, c)
	}
}

// Look takes the values of any record.
func (w *Watcher) Look(record logformat.Record) {
	for _, c := range w.numbers {
		v := record[c.field]
		if n := len(v); n > 4 && (v[n-4] == 'E' || v[n-4] == '.' && c.doubtsPoint || v[n-1] == ' ') {
			c.look(v)
		}
	}
	for _, c := range w.tinyInts {
		if v := record[c.field]; len(v) > 0 && (v[0] > '9' || v[0] == ' ' || !c.evidence[areWordsBooleans].isConfirmed && (len(v) > 1 || v[0] > '1')) {
			c.look(v)
		}
	}
	for _, c := range w.others {
		c.look(record[c.field])
	}
}

// LookAtReject also looks for values that only another reading takes.
func (w *Watcher) LookAtReject(record logformat.Record) {
	for _, c := range w.all {
		if c.readings != nil && len(record[c.field]) > 0 && !c.isNullText(record[c.field]) {
			c.lookForRival(record[c.field])
		}
	}
}

// Take returns the findings since the last call, which must all be of one input.
func (w *Watcher) Take() (found Findings) {
	for _, c := range w.all {
		for q, e := range c.evidence {
			if e != (evidence{}) {
				found = append(found, finding{c.index, question(q), e})
			}
		}
		clear(c.evidence[:])
	}
	return found
}

func (c *column) look(value []byte) {
	if c.Type.IsNumber() {
		value = bytes.TrimSpace(value)
	}
	switch {
	case len(value) == 0 || c.isNullText(value):
	case c.Type.IsBinary():
		c.lookAtBytes(value)
	case c.Type.Kind == shards.Bit:
		c.lookAtBits(value)
	case c.Type.Kind == shards.Integer && c.Type.Size == 1:
		c.lookAtTinyInt(value)
	default:
		c.lookAtNumber(value)
	}
}

func (c *column) isNullText(value []byte) bool {
	return slices.ContainsFunc(c.source.Nulls, func(null string) bool { return null == string(value) })
}

// raise notes the first doubt on a question. The reason reads on from the value, and ends in the keys that settle it.
func (c *column) raise(q question, value []byte, reason string) {
	if c.evidence[q].doubt == "" {
		c.evidence[q].doubt = fmt.Sprintf("%s is %s, %s (on that column in the job file; stageload init writes one)", c.Name, shards.Excerpt(value), reason)
	}
}
