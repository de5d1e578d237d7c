package encode

import (
	"encoding/hex"
	"errors"

	"stageload/shards"
	"stageload/stage/chunk"
	"stageload/stage/ledger"
	"stageload/stage/specs"
	"stageload/transform/encode/doubt"
	"stageload/transform/logformat"
	"stageload/transform/logformat/registry"
	"stageload/transform/mask"
	"stageload/transform/shape"
	"stageload/transform/shape/funcs"
	"stageload/transform/source"
	"stageload/transform/statement/assign"
)

// encoder turns a block's lines into rows and rejects. Each worker has one, and it allocates
// nothing for a line that becomes a row.
type encoder struct {
	part         ledger.Part
	format       logformat.Format
	records      *logformat.Reader
	recordHasher *source.RecordHasher
	paths        pathValues
	columns      []filler
	ids          idPrinter
	key          []*filler // nil if rows are in key order as they come
	router       *shards.Router
	packer       *chunk.Packer
	rowHasher    *chunk.RowHasher
	newest       newestRow
	absent       absentColumns
	foreign      foreignFinder
	doubts       doubt.Watcher
	periods      chunk.PeriodCounter
	sums         chunk.Subtotaler // of the frame that is being packed
	horizon      shards.Day       // before which rows are left out, or 0

	assigner    *assign.Evaluator
	expressions *shape.Evaluator
	masker      *mask.Masker // or nil
	replaced    int64        // how many values of the record at hand the masker has changed

	marksFaults bool // U+FFFD in a record stands for bytes that could not be decoded

	text    []byte // the block's rows, in input order
	keys    []byte // and their primary keys, encoded to sort
	rows    []row
	grouper shardGrouper
}

// row says where a row or reject is in encoder.text, and its key in encoder.keys.
type row struct {
	id               uint64
	shard            int
	start, end       int
	keyStart, keyEnd int
}

func newEncoder(part ledger.Part, env *funcs.Env) (*encoder, error) {
	spec := part.Batch.Spec
	format, err := registry.New(spec.InputFormat)
	if err != nil {
		return nil, err
	}
	records := format.NewReader()
	if format, err = WithPathFields(format, spec.InputFormat.Path); err != nil {
		return nil, err
	}
	paths, arePlain := newPathValues(part)
	format.Decodes = format.Decodes || !arePlain
	columns, expressions, columnsErr := newFillers(spec, format, env)
	router, routerErr := spec.Layout.Router()
	packer, packerErr := part.Batch.Compression.NewPacker()
	newest, newestErr := newNewestRow(part.Batch)
	if err := errors.Join(columnsErr, routerErr, packerErr, newestErr); err != nil {
		return nil, err
	}
	e := &encoder{
		part: part, format: format, records: records, paths: paths, columns: columns, router: router, packer: packer, newest: newest, absent: absentColumns{},
		expressions: expressions, rowHasher: specs.NewRowHasher(spec), periods: chunk.NewPeriodCounter(spec.Layout), marksFaults: source.MarksFaults(format.Encoding),
	}
	if e.assigner, err = newAssigner(spec, format); err != nil {
		return nil, err
	}
	e.format.Decodes = e.format.Decodes || !e.assigner.IsIdle()
	if e.masker, err = newMasker(spec, format, columns, env); err != nil {
		return nil, err
	}
	records.SetUses(usesOf(spec, len(format.Columns), columns, expressions))
	e.foreign = e.newForeignFinder()
	for i, c := range columns {
		if c.readsField && !c.isAssigned && format.IsData() {
			e.doubts.Watch(spec, i, c.field)
		}
	}
	e.horizon = part.Batch.Removes.Horizon
	e.recordHasher = source.NewRecordHasher(spec.InputFormat, e.records)
	for _, name := range spec.Layout.PrimaryKey {
		if part.Batch.IsSorted() {
			e.key = append(e.key, &e.columns[spec.Layout.ColumnIndex(name)])
		}
	}
	return e, nil
}

// appendRow shapes a record, appends its row to the text, and routes it.
func (e *encoder) appendRow(r *row, s *segment, line []byte, parsed logformat.Record) error {
	record, err := e.shape(s, parsed)
	if err != nil {
		return err
	}
	text, altered := e.text, int64(0)
	plain := !e.format.Decodes && chunk.IsPlain(e.records.Unwrapped(line)) // then its values need no escaping either
	for i := range e.columns {
		c := &e.columns[i]
		value := record[c.field]
		switch {
		case value == nil && c.keepsNull:
			c.value, text = nil, append(text, chunk.Null+"\t"...)
			continue
		case c.LineID:
			value = e.ids.print(r.id)
			text = append(text, value...)
		case c.binary == nil && c.Passes(value) && (c.form == bare || plain && !c.isComputed || chunk.IsPlain(value)),
			c.binary == nil && c.PassesAsInteger(value):
			text = append(text, value...)
		default:
			converted, changed, err := c.convert(value)
			if err != nil {
				return e.blameMask(c.rejectReason(err), c, parsed, record)
			}
			value, text = converted, c.appendValue(text, converted)
			if changed {
				altered++
			}
		}
		c.value, text = value, append(text, '\t')
	}
	text[len(text)-1] = '\n'
	if err := e.route(r, e.part.Inputs[s.input].File); err != nil {
		return err
	}
	e.text, s.Altered, s.Masked = text, s.Altered+altered, s.Masked+e.replaced
	return nil
}

func (c *filler) appendValue(text, value []byte) []byte {
	switch {
	case value == nil:
		return append(text, chunk.Null...)
	case c.form == bare:
		return append(text, value...)
	case c.form == hexadecimal:
		return hex.AppendEncode(text, value)
	default:
		return chunk.AppendField(text, value)
	}
}

// route gives the row whose values the columns hold its shard and its key.
func (e *encoder) route(r *row, file int) (err error) {
	if r.shard, err = e.router.Shard(file, e.value(e.router.Column), e.value(e.router.DatabaseColumn)); err != nil {
		return err
	}
	r.keyStart = len(e.keys)
	for _, c := range e.key {
		e.keys = c.Type.AppendKey(e.keys, c.value)
	}
	r.keyEnd = len(e.keys)
	return nil
}

// value returns what a column holds, as the server prints it. The column -1 holds nothing.
func (e *encoder) value(column int) []byte {
	if column < 0 {
		return nil
	}
	c := &e.columns[column]
	if c.Type.Kind != shards.Timestamp {
		return c.value
	}
	printed, _ := chunk.CutDSTOffset(c.value)
	return printed
}
