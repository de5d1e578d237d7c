package encode

import (
	"bytes"

	"stageload/stage/specs"
	"stageload/transform/logformat"
	"stageload/transform/mask"
	"stageload/transform/shape/funcs"
)

// newMasker returns the masker for the records that some columns read, or nil if they need none.
func newMasker(spec specs.Spec, format logformat.Format, columns []filler, env *funcs.Env) (*mask.Masker, error) {
	if !spec.Masking.IsOn() {
		return nil, nil
	}
	rules, err := mask.Find(spec, format)
	if err != nil {
		return nil, err
	}
	return rules.NewMasker(env, positionsOf(columns))
}

// positionsOf returns where a shaped record has each column's value.
func positionsOf(columns []filler) []int {
	positions := make([]int, len(columns))
	for i, c := range columns {
		positions[i] = c.field
	}
	return positions
}

// blameMask marks a column's reason for a reject as a shapingError, if a mask has changed the value.
func (e *encoder) blameMask(err error, c *filler, parsed, masked logformat.Record) error {
	if e.masker == nil || !c.readsField {
		return err
	}
	if was, is := parsed[c.field], masked[c.field]; !bytes.Equal(was, is) || was != nil && is == nil {
		return shapingError{err}
	}
	return err
}

// keptText returns what the stage may keep of a reject or a skipped line.
func (e *encoder) keptText(line []byte) []byte {
	if e.part.Batch.Spec.Masking.HidesText() {
		return nil
	}
	return line
}
