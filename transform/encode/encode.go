package encode

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"unicode/utf8"

	"stageload/shards"
	"stageload/stage/chunk"
	"stageload/transform/logformat"
	"stageload/transform/logformat/registry"
	"stageload/transform/redact"
)

const (
	// KeptOfLongLine is how much the stage keeps of a line that is past the limit, or skipped.
	KeptOfLongLine = 1 << 10
	// checkedRows is how many rows at the start of each log must suit a format that was detected.
	checkedRows = 20
)

// Reasons are part of what a stage hashes, so their words cannot change.
var (
	ErrLateLine = errors.New("the start of this line was staged as a row, when the file seemed to end there; " +
		"mend that row from this line")
	ErrCutLine = errors.New("this last line has no newline, and fewer fields than the file's first lines; " +
		"if it is whole, end it with a newline")
	ErrNotInCharset = errors.New("the line has bytes that are not in the character set; check --encoding")
	errCREndings    = errors.New(`lines end in CR alone; convert the file with tr '\r' '\n'`)

	undecodable = []byte(logformat.Undecodable)
)

// encode turns a block's lines into rows and rejects, which the encoder holds, and fills in each segment's tally.
func (e *encoder) encode(b *block) {
	e.text, e.rows, e.keys = slices.Grow(reuse(e.text), len(b.data)+len(b.data)/4), e.rows[:0], e.keys[:0]
	isDamaged := !e.format.IsParquet && bytes.Contains(b.data, undecodable)
	b.hashes = b.hashes[:0]
	for i := range b.segments {
		s := &b.segments[i]
		s.hashes = b.hashes // until the segment is done, with those of the segments before it
		e.checkFields(s, b.data[s.start:s.end])
		e.checkWrapper(s, b.data[s.start:s.end])
		e.checkStart(s, b.data[s.start:s.end])
		e.checkCharset(s)
		e.foreign.start(s)
		e.expect(s.types)
		s.lacksCR = bytes.IndexByte(b.data[s.start:s.end], '\r') < 0
		e.records.SetState(s.state)
		for text, forcedReject := b.data[s.start:s.end], s.forcedReject; len(text) > 0; forcedReject = nil {
			record, _ := e.records.Next(text)
			text = text[len(record):]
			if isDamaged && bytes.Contains(record, undecodable) {
				forcedReject = ErrNotInCharset
			}
			lines := e.records.Lines(record)
			if lines == 1 {
				e.encodeRecord(s, record, forcedReject)
			} else {
				e.encodeMessages(s, record, forcedReject)
			}
			s.Lines += lines
		}
		s.Unfit = cmp.Or(s.Unfit, s.Clues.Add(e.records.TakeClues()))
		s.Findings = e.doubts.Take()
		s.PassedOver = s.Lines - s.Parsed() - s.Stderr - s.Rejects
		b.hashes, s.hashes = s.hashes, s.hashes[len(b.hashes):]
	}
}

// checkFields checks that the start of each log suits the format, if that was detected in another.
func (e *encoder) checkFields(s *segment, text []byte) {
	batch := e.part.Batch
	if s.firstLine > 1 || e.format.Tabular || !batch.Spec.Detected || batch.Spec.InputFormat.Revision == 0 {
		return
	}
	e.records.SetState(s.state)
	s.Unfit, _ = errors.AsType[logformat.InputError](registry.CheckFields(e.records, batch.Spec.InputFormat, text, checkedRows))
}

// checkStart sets a data file aside if its start has a second reading. A stage of format 1 keeps the reading that its rows have.
func (e *encoder) checkStart(s *segment, text []byte) {
	if s.firstLine == 1 && e.format.IsData() && e.format.DoubtStart != nil && e.part.Batch.Spec.InputFormat.Revision > 0 {
		s.Unfit = cmp.Or(s.Unfit, e.format.DoubtStart(text))
	}
}

// encodeRecord adds a record as a row, or as a reject if it is faulty or forcedReject is set.
func (e *encoder) encodeRecord(s *segment, record []byte, forcedReject error) {
	if forcedReject == nil && !s.lacksCR && !e.format.Tabular && e.endsInCR(record) {
		forcedReject = errCREndings
	}
	values, err := e.records.Parse(record)
	if !e.part.Batch.IsFormat1() {
		err = e.records.Review(record, err)
	}
	if e.records.Joins() {
		err = e.checkHalf(s, err)
	}
	if err != nil && errors.Is(err, logformat.ErrSkipped) {
		e.keepSkipped(s, record)
		return
	}
	if err != nil && errors.Is(err, logformat.ErrStderr) {
		e.countStderr(s, record)
		return
	}
	number, line := s.firstLine+s.Lines, e.records.Trim(record)
	r := row{id: shards.ID(e.part.Batch.Spec.Task, e.part.Inputs[s.input].File, number), start: len(e.text)}
	switch unfit, isUnfit := errors.AsType[logformat.InputError](err); {
	case isUnfit:
		s.Unfit = cmp.Or(s.Unfit, unfit.At(number))
		return
	case len(line) > logformat.MaxLine:
		line = line[:KeptOfLongLine]
	case forcedReject != nil:
		err = forcedReject
	case e.marksFaults && (!s.isUnicode || e.part.Batch.IsFormat1()) && bytes.Contains(line, []byte("\uFFFD")):
		err = ErrNotInCharset
	case err == nil:
		err = e.encodeValues(&r, s, line, values)
	}
	fault := lineFault(err)
	if e.foreign.mayBe(line, values, fault) && forcedReject == nil {
		e.foreign.judge(s, number, e.records.Unwrapped(line), values, fault)
	}
	s.hashes = append(s.hashes, e.recordHasher.Hash(record, values, fault == nil))
	if err != nil && errors.Is(err, errFiltered) {
		s.Filtered++
		return
	}
	if err == nil && e.horizon > 0 && e.periods.Period(e.text[r.start:]) < e.horizon {
		e.text, e.keys = e.text[:r.start], e.keys[:r.keyStart]
		s.Expired++
		return
	}
	if err == nil {
		s.Rows++
		e.newest.add(e.columns)
		e.noteAbsent(s)
	} else {
		reason := redact.Reason(&e.part.Batch.Spec, e.explain(line, err))
		r.shard, e.text = chunk.RejectShard, chunk.AppendReject(e.text[:r.start], r.id, reason, e.keptText(line))
		s.Rejects++
		if s.Rejects <= MaxCauses {
			s.Causes = append(s.Causes, Cause{Line: number, Reason: reason})
		}
	}
	r.end = len(e.text)
	e.rows = append(e.rows, r)
}

// encodeValues appends the row of a record that has parsed.
func (e *encoder) encodeValues(r *row, s *segment, line []byte, values logformat.Record) error {
	if !e.assigner.IsIdle() {
		if err := e.assigner.Apply(values); err != nil {
			return err
		}
	}
	fields := e.paths.after(values, s.input)
	e.doubts.Look(fields)
	err := e.appendRow(r, s, line, fields)
	if err != nil && !errors.Is(err, errFiltered) {
		e.doubts.LookAtReject(fields)
	}
	return err
}

// keepSkipped keeps the start of a line that is skipped among the rejects, unless it is blank.
func (e *encoder) keepSkipped(s *segment, record []byte) {
	line := e.records.Trim(record)
	if e.part.Batch.IsFormat1() || len(bytes.TrimSpace(line)) == 0 {
		return
	}
	id := shards.ID(e.part.Batch.Spec.Task, e.part.Inputs[s.input].File, s.firstLine+s.Lines)
	start := len(e.text)
	e.text = chunk.AppendSkipped(e.text, id, e.keptText(line[:min(len(line), KeptOfLongLine)]))
	e.rows = append(e.rows, row{id: id, shard: chunk.RejectShard, start: start, end: len(e.text)})
}

// endsInCR reports whether a line is really several that end in CR alone. A format that takes
// extra fields would read them as one row.
func (e *encoder) endsInCR(line []byte) bool {
	at := bytes.IndexByte(line, '\r')
	if at < 0 || len(line)-at <= len("\r\r\n") {
		return false
	}
	second, _, _ := bytes.Cut(line[at+1:], []byte("\r"))
	state := e.records.State()
	defer e.records.SetState(state)
	_, err := e.records.Parse(second)
	return err == nil
}

// explain returns the reason for a reject. If the file was saved in a way that no line could
// survive, that says more than the parser can.
func (e *encoder) explain(line []byte, err error) string {
	switch start := line[:min(len(line), KeptOfLongLine)]; {
	case len(start) > 8 && bytes.Count(start, []byte{0}) > len(start)*2/5 && !bytes.Contains(start, []byte{0, 0, 0}):
		return "the file looks like UTF-16; add --encoding utf-16le, or utf-16be"
	case !e.records.IsFramed() && bytes.IndexByte(start, '\r') >= 0 && utf8.Valid(start):
		return errCREndings.Error()
	default:
		return err.Error()
	}
}
