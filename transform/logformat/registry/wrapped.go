package registry

import (
	"bytes"
	"errors"
	"slices"

	"stageload/stage/specs"
	"stageload/transform/logformat/unwrap"
)

// ErrNoRequests is returned for a wrapped sample that has nothing yet to tell the format by.
var ErrNoRequests = errors.New("it has no requests yet, and only stderr or a server's messages")

// NoRowsError is for a wrapped sample that has messages, and none that is a row. More of the input may.
type NoRowsError struct{ error }

func (e NoRowsError) Unwrap() error { return e.error }

// plainSample is how much of a sample is also tried as it is.
const plainSample = 256 << 10

// MayBeWrapped reports whether the inputs have, or may turn out to have, a wrapper.
func MayBeWrapped(r specs.InputFormat) bool {
	if r.Wrapping.IsGiven {
		return r.Wrapping.Wrapper != ""
	}
	return r.Format == "json" || !NamesItsFields(r.Format)
}

// InferWrapped is Infer for an input that may have a wrapper. With ErrNoRequests or a NoRowsError
// the input format has the wrapper, and is complete if it needs nothing else from a sample.
func InferWrapped(r specs.InputFormat, sample []byte) (specs.InputFormat, error) {
	if !MayBeWrapped(r) || r.Format != Auto && r.Format != "json" && NamesItsFields(r.Format) {
		return Infer(r, sample)
	}
	if r.Wrapping.IsGiven {
		w, err := unwrap.Lookup(r.Wrapping.Wrapper)
		if err != nil {
			return r, err
		}
		return inferInside(w, r, sample)
	}
	w := unwrap.Sniff(sample)
	if w == nil {
		return Infer(r, sample)
	}
	wrapped, err := inferInside(w, r, sample)
	if len(sample) > plainSample { // so much is sampled only to find a wrapped log's first row
		sample = sample[:plainSample+bytes.IndexByte(sample[plainSample:], '\n')+1]
	}
	if plain, plainErr := Infer(r, sample); plainErr == nil && staysPlain(w, r, plain, wrapped, err, sample) {
		return plain, nil
	}
	return wrapped, err
}

// staysPlain chooses between two input formats for a sample whose lines look wrapped.
func staysPlain(w *unwrap.Wrapper, asked, plain, wrapped specs.InputFormat, wrappedErr error, sample []byte) bool {
	isQuiet := errors.Is(wrappedErr, ErrNoRequests)
	switch {
	case kindOf(plain).takesPrefix:
		return w.Name == unwrap.Syslog
	case plain.Format == "json" && w.Name == unwrap.Docker:
		return slices.Contains(asked.Fields, "log") || asked.Format != Auto && wrappedErr != nil && !isQuiet
	}
	rows := countSoundRows(plain, sample)
	if rows == 0 { // any text may start with a word and a bar, or with a time
		return !w.HasStreams() && w.Name != unwrap.Syslog && !isQuiet && countSoundRows(wrapped, sample) == 0
	}
	return wrappedErr != nil || rows >= countSoundRows(wrapped, sample)
}

// countSoundRows counts the rows of a sample that have no wrapper's prefix in a field of the message.
func countSoundRows(r specs.InputFormat, sample []byte) (rows int) {
	format, err := New(inUTC(r))
	if err != nil {
		return 0
	}
	for reader := format.NewReader(); len(sample) > 0; {
		record, _ := reader.Next(sample)
		sample = sample[len(record):]
		values, err := reader.Parse(record)
		if reader.Review(record, err) == nil && !hasPrefixAsClient(format, r, values) {
			rows++
		}
	}
	return rows
}

// inUTC returns an input format that needs no zone, which is asked for once the format is known.
func inUTC(r specs.InputFormat) specs.InputFormat {
	r.TimezoneOrigin = specs.TimezoneGiven
	return r
}
