package encode

import (
	"errors"
	"slices"

	"stageload/transform/logformat"
	"stageload/transform/logformat/registry"
)

// encodeMessages is encodeRecord for a record of several lines. A container's may hold several messages.
func (e *encoder) encodeMessages(s *segment, record []byte, forcedReject error) {
	var staged map[int64]stagedMessage
	if e.records.Joins() && errors.Is(forcedReject, ErrLateLine) {
		staged, forcedReject = e.stagedMessages(s, record), nil
	}
	before := s.Lines
	for _, message := range e.records.Messages(record) {
		s.Lines = before + message.First
		switch was, isStaged := staged[message.First]; {
		case isStaged && was.text == string(logformat.Trim(message.Text)):
		case was.isRow:
			e.encodeRecord(s, message.Text, ErrLateLine)
		default:
			e.encodeRecord(s, message.Text, forcedReject)
		}
	}
	s.Lines = before
}

// stagedMessage is what an earlier run took of a message, when the file seemed to end within a split line.
type stagedMessage struct {
	text  string
	isRow bool
}

// stagedMessages returns those of an input's first record, by their first lines.
func (e *encoder) stagedMessages(s *segment, record []byte) map[int64]stagedMessage {
	defer e.records.SetState(e.records.State())
	size := min(e.part.Inputs[s.input].From.Last.Bytes, int64(len(record)))
	staged := map[int64]stagedMessage{}
	for _, message := range e.records.Messages(record[:size]) {
		_, err := e.records.Parse(message.Text)
		staged[message.First] = stagedMessage{text: string(logformat.Trim(message.Text)), isRow: err == nil}
	}
	return staged
}

// checkHalf returns the error that stands for a container's message, which may be half of a split line.
func (e *encoder) checkHalf(s *segment, err error) error {
	if slices.Contains(e.part.Inputs[s.input].Orphans, s.firstLine+s.Lines) && !errors.Is(err, logformat.ErrStderr) {
		err = logformat.ErrNoStart
	}
	if err != nil && (errors.Is(err, logformat.ErrNoStart) || errors.Is(err, logformat.ErrNoEnd)) {
		s.Halves++
	}
	return err
}

// countStderr counts the lines of a message that is left out. It is hashed, so that a log is known
// again whatever becomes of its stderr, but it is no row that another file could repeat.
func (e *encoder) countStderr(s *segment, record []byte) {
	s.Stderr += e.records.Lines(record)
	s.hashes = append(s.hashes, e.recordHasher.Hash(record, nil, false))
	if s.Doubt == "" && s.Parsed() == 0 {
		s.Doubt = e.records.Doubt()
	}
}

// checkWrapper checks that the start of each log has the stage's wrapper, or like the stage none.
func (e *encoder) checkWrapper(s *segment, text []byte) {
	inputFormat := e.part.Batch.Spec.InputFormat
	if s.firstLine > 1 || e.part.Batch.IsFormat1() || e.format.Tabular && inputFormat.Wrapping.Wrapper == "" {
		return
	}
	e.records.SetState(s.state)
	if why, isCertain := registry.CheckWrapper(e.records, inputFormat, text); isCertain {
		s.Unfit = why
	} else {
		s.Doubt = why
	}
}
