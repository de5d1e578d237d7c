package logformat

import (
	"bytes"
	"errors"

	"stageload/stage/ledger"
)

// ErrStderr is returned for a line of a container's stderr that is left out.
var ErrStderr = errors.New("the container wrote it to stderr")

// These are for the halves of a line that a container runtime has split.
var (
	ErrNoEnd   = errors.New("the container runtime has split this line, and its end is not here; it may start the next file")
	ErrNoStart = errors.New("this is the end of a line that the container runtime has split; its start ends the file before")
)

// Unwrapper is a Parser that takes a wrapper off each line, and has another parser read the message.
type Unwrapper interface {
	// Unwrapped returns the message that Parse has just read. The wrapper's own values are plain.
	Unwrapped() []byte
}

// Joiner is a Framed parser of a container's output, in which a long line is split over several.
// A record runs to the end of such a line, and so may hold lines of the other stream.
type Joiner interface {
	Framed
	// Separate returns a record's messages, in the order of their first lines. They are valid until
	// the next call. Parse reads the first message of whatever it is given.
	Separate(record []byte) []Message
	// OpenStreams returns those in which the end of a file leaves a line split.
	OpenStreams(end []byte) ledger.Streams
	// UnsureStreams is for an end that may not be the last before the next file. It returns the open
	// streams in which a whole request is no end of that line.
	UnsureStreams(end []byte) ledger.Streams
	// Orphans returns the numbers of the lines at the start of the next file that go on with the open streams.
	Orphans(open, unsure ledger.Streams, start []byte) []int64
	// Doubt is about the stderr that Parse has just left out. If that may be a request, it says what to do
	// with an input that has no rows besides.
	Doubt() InputError
}

// Message is the lines of a record that give one row at most.
type Message struct {
	Text []byte
	// First and Last count the record's lines that come before its own first and last.
	First, Last int64
}

// Joins reports whether the parser is a Joiner.
func (r *Reader) Joins() bool { return r.joiner != nil }

// Messages is Separate for a Joiner. Any other parser's record is one message.
func (r *Reader) Messages(record []byte) []Message {
	last := r.Lines(record) - 1
	if last > 0 && r.joiner != nil {
		return r.joiner.Separate(record)
	}
	r.only[0] = Message{Text: record, Last: last}
	return r.only[:]
}

// OpenStreams is that of a Joiner, which the parser must be.
func (r *Reader) OpenStreams(end []byte) ledger.Streams { return r.joiner.OpenStreams(end) }

// UnsureStreams is that of a Joiner, which the parser must be.
func (r *Reader) UnsureStreams(end []byte) ledger.Streams { return r.joiner.UnsureStreams(end) }

// Orphans is that of a Joiner, which the parser must be.
func (r *Reader) Orphans(open, unsure ledger.Streams, start []byte) []int64 {
	return r.joiner.Orphans(open, unsure, start)
}

// Unwrapped returns the text that the values of the line that Parse has just read are from.
func (r *Reader) Unwrapped(line []byte) []byte {
	if r.unwrapper == nil {
		return line
	}
	return r.unwrapper.Unwrapped()
}

// Doubt is that of a Joiner, which the parser must be.
func (r *Reader) Doubt() InputError { return r.joiner.Doubt() }

// NextOfHead is Next, but joins no lines. So a head holds while a split line is still being
// written, and whatever becomes of stderr.
func (r *Reader) NextOfHead(text []byte) (record []byte, ended bool) {
	if n := bytes.IndexByte(text, '\n') + 1; r.joiner != nil && n > 0 {
		return text[:n], true
	}
	return r.Next(text)
}
