package logformat

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"unicode/utf8"
)

// Framed is a Parser whose records may span lines. Its Parse gets each as it is in the input,
// with its ending.
type Framed interface {
	Parser
	// Cut returns the length of the record that starts text, or 0 if its ending is not there.
	Cut(text []byte) int
}

// Finisher is a Parser for which an input may end too early.
type Finisher interface {
	// Finish returns an error if the input must not end in the present state.
	Finish() error
}

// Reviewer is a Parser with rules that stages of format 1 were made without. They stay out of
// Parse, by which the files of such a stage are known again and its chunks repaired.
type Reviewer interface {
	// Review gets the record that Parse has just read and Parse's error, and returns the error
	// that stands. It must not allocate unless it fails.
	Review(record []byte, err error) error
}

// Selective is a Parser that can leave out fields that its inputs name.
type Selective interface {
	// UnreadFields returns the names that it has met and left out.
	UnreadFields() []string
}

// Sparse is a Parser whose inputs may leave out fields, which are then NULL.
type Sparse interface {
	// Lacks reports whether the record that was just read left out a field. It is false past the parser's own fields.
	Lacks(field int) bool
}

// ErrLongLine is returned for a record of more than MaxLine bytes.
var ErrLongLine = errors.New("the line is longer than 16 MiB; only its first 1 KiB is kept here")

// Reader finds the records in an input's text and parses them, whatever kind of parser the
// format has. It is for one goroutine.
type Reader struct {
	Format
	parser   Parser
	values   Parser   // the parser, or one that applies Null to its records
	stateful Stateful // or nil
	framed   Framed   // or nil
	reviewer Reviewer // or nil
	sparse   Sparse   // or nil
	lineEnd  []byte

	unwrapper Unwrapper // or nil
	joiner    Joiner    // or nil
	only      [1]Message
}

// NewReader returns a reader at the start of an input.
func (f Format) NewReader() *Reader {
	r := &Reader{Format: f, parser: f.NewParser(), lineEnd: []byte(cmp.Or(f.LineEnd, "\n"))}
	r.values = r.parser
	if f.Null != nil {
		r.values = nullParser{r.parser, *f.Null}
	}
	r.stateful, _ = r.parser.(Stateful)
	r.framed, _ = r.parser.(Framed)
	r.reviewer, _ = r.parser.(Reviewer)
	r.sparse, _ = r.parser.(Sparse)
	r.unwrapper, _ = r.parser.(Unwrapper)
	r.joiner, _ = r.parser.(Joiner)
	return r
}

// IsFramed reports whether records are anything but the lines that newlines end.
func (r *Reader) IsFramed() bool { return r.framed != nil }

// Endings returns what may end a record, the longest first.
func (r *Reader) Endings() []string {
	if r.LineEnd != "" {
		return []string{r.LineEnd}
	}
	return []string{"\r\n", "\n"}
}

// Next returns the record that starts text, with its ending; or else all of text.
func (r *Reader) Next(text []byte) (record []byte, ended bool) {
	var n int
	if r.framed != nil {
		n = r.framed.Cut(text)
	} else {
		n = bytes.IndexByte(text, '\n') + 1
	}
	if n == 0 {
		return text, false
	}
	return text[:n], true
}

// Lines returns how many lines a record covers.
func (r *Reader) Lines(record []byte) int64 {
	if r.framed == nil {
		return 1
	}
	return 1 + int64(bytes.Count(bytes.TrimSuffix(record, r.lineEnd), r.lineEnd))
}

// Trim returns a record without its ending, or anything else that is no part of it.
func (r *Reader) Trim(record []byte) []byte {
	if r.LineEnd != "" {
		return bytes.TrimSuffix(record, r.lineEnd)
	}
	return Trim(record)
}

// Parse reads a record as Next returns it.
func (r *Reader) Parse(record []byte) (Record, error) {
	switch line := r.Trim(record); {
	case len(line) > MaxLine && r.framed != nil:
		return nil, ErrLongRecord
	case len(line) > MaxLine:
		return nil, ErrLongLine
	case r.framed != nil:
		return r.values.Parse(record)
	case len(line) == 0 || (line[0] <= ' ' || line[0] >= utf8.RuneSelf) && len(bytes.TrimSpace(line)) == 0:
		return nil, ErrSkipped
	default:
		return r.values.Parse(line)
	}
}

// Review is that of a Reviewer, and otherwise returns err.
func (r *Reader) Review(record []byte, err error) error {
	if r.reviewer == nil || len(record) > MaxLine {
		return err
	}
	return r.reviewer.Review(record, err)
}

// UnreadFields returns the names that the inputs so far have and the input format's fields lack.
func (r *Reader) UnreadFields() []string {
	if s, ok := r.parser.(Selective); ok {
		return s.UnreadFields()
	}
	return nil
}

// IsSparse reports whether the inputs are data files that may leave out fields.
func (r *Reader) IsSparse() bool { return r.sparse != nil && r.IsData() }

// Lacks is that of a Sparse parser, if the reader IsSparse.
func (r *Reader) Lacks(field int) bool { return r.sparse.Lacks(field) }

// HeaderLacks reports whether a field is left out of all records under the header at hand.
func (r *Reader) HeaderLacks(field int) bool {
	_, isHeaded := r.parser.(Headed)
	return isHeaded && r.sparse != nil && r.sparse.Lacks(field)
}

// ErrLongRecord is ErrLongLine where records may span lines, so that the next cannot be found.
const ErrLongRecord InputError = "the record that starts here does not end within 16 MiB; " +
	"look for a quote that is never closed, and check how the lines end"

// At adds the number of the line that is at fault.
func (e InputError) At(line int64) InputError {
	return InputError(fmt.Sprintf("line %d: %s", line, string(e)))
}

// State is that of a Stateful parser, and otherwise "".
func (r *Reader) State() string {
	if r.stateful == nil {
		return ""
	}
	return r.stateful.State()
}

// SetState restores what State returned.
func (r *Reader) SetState(state string) {
	if r.stateful != nil {
		r.stateful.SetState(state)
	}
}

// MayChange quickly reports whether parsing the records in text could change the state.
func (r *Reader) MayChange(text []byte) bool { return r.stateful != nil && r.stateful.MayChange(text) }

// Finish returns an error if the input must not end here.
func (r *Reader) Finish() error {
	if f, ok := r.parser.(Finisher); ok {
		return f.Finish()
	}
	return nil
}
