package registry

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"stageload/stage/specs"
	"stageload/transform/logformat/unwrap"
)

// inferInside completes an input format from the messages of a sample.
func inferInside(w *unwrap.Wrapper, r specs.InputFormat, sample []byte) (specs.InputFormat, error) {
	wrapping := r.Wrapping
	wrapping.Wrapper, r.Wrapping = w.Name, specs.Wrapping{}
	r.Fields = unwrap.WithoutFields(r.Fields)
	outputs := w.Outputs(sample)
	inner, from, err := inferFromOutputs(r, outputs, wrapping.Stderr)
	if w.HasStreams() && (kindOf(inner).usesStderr || from != nil && from.IsStderr) {
		wrapping.Stderr = cmp.Or(wrapping.Stderr, specs.ReadStderr)
	}
	if errors.Is(err, ErrNoRequests) && bytes.IndexByte(sample, '\n') >= 0 && !w.Wraps(sample) {
		err = NoRowsError{errors.New("its lines do not have that wrapper; leave out --unwrap to detect theirs")}
	}
	inner.Wrapping = wrapping
	if err != nil && !errors.Is(err, ErrNoRequests) {
		return inner, fmt.Errorf("inside %s: %w; to take the lines as they are, add --unwrap none", w.Title, err)
	} else if err != nil {
		return inner, err
	}
	format, err := New(inUTC(inner))
	if err != nil {
		return inner, err
	}
	inner.Wrapping = w.Learn(wrapping, format, sample)
	return inner, nil
}

// inferFromOutputs returns the input format of the messages, and the output that shows it, if one does.
// Requests count before other messages, and stdout before stderr.
func inferFromOutputs(r specs.InputFormat, outputs []*unwrap.Output, rule specs.StderrRule) (specs.InputFormat, *unwrap.Output, error) {
	var firstErr error
	for _, pass := range []struct{ isStderr, isAnyText bool }{{false, false}, {true, false}, {false, true}, {true, true}} {
		if pass.isStderr && (rule == specs.SkipStderr || pass.isAnyText && rule != specs.ReadStderr) {
			continue
		}
		var best trial
		var from *unwrap.Output
		for _, out := range outputs {
			text := out.Requests
			if pass.isAnyText {
				text = out.Text
			}
			if out.IsStderr != pass.isStderr || len(text) == 0 {
				continue
			}
			t := tryMessages(r, text)
			isAmongOthers := slices.ContainsFunc(outputs, func(o *unwrap.Output) bool { return o.Program != out.Program })
			switch {
			case t.rows == 0 || pass.isAnyText && isAmongOthers && r.Format == Auto:
				firstErr = cmp.Or(firstErr, t.err, errors.New("no message is a request in a known format; "+askForFormat))
			case from != nil && t.inputFormat.Format != best.inputFormat.Format:
				return r, nil, fmt.Errorf("%s writes %s, and %s writes %s; choose one with --format", from.Program, best.inputFormat.Format, out.Program, t.inputFormat.Format)
			case t.rows > best.rows:
				best, from = t, out
			}
		}
		if from != nil {
			return inferFromAll(r, best.inputFormat, from)
		}
	}
	if firstErr == nil {
		return r, nil, ErrNoRequests
	}
	return r, nil, NoRowsError{firstErr}
}

// inferFromAll takes the keys of JSON from all of an output, and not only from its requests.
func inferFromAll(asked, found specs.InputFormat, from *unwrap.Output) (specs.InputFormat, *unwrap.Output, error) {
	if found.Format != "json" {
		return found, from, nil
	}
	var objects []byte
	for line := range bytes.Lines(from.Text) {
		if line[0] == '{' {
			objects = append(objects, line...)
		}
	}
	found, err := Infer(withFormat(asked, found.Format), objects)
	return found, from, err
}

// tryMessages is try for a format that may be Auto. A table cannot be wrapped.
func tryMessages(r specs.InputFormat, text []byte) trial {
	inner, err := Infer(r, text)
	if errors.Is(err, ErrOnlyHeader) || err == nil && r.Format == Auto && inner.Format != "json" && NamesItsFields(inner.Format) {
		return trial{}
	} else if err != nil {
		return trial{err: err}
	}
	return trial{inputFormat: inner, rows: countSoundRows(inner, text)}
}

// Messages returns a sample without the input format's wrapper, and without stderr that is left out.
func Messages(r specs.InputFormat, sample []byte) (text []byte) {
	w, err := unwrap.Lookup(r.Wrapping.Wrapper)
	if err != nil {
		return sample
	}
	for _, out := range w.Outputs(sample) {
		if !out.IsStderr || r.Wrapping.Stderr == specs.ReadStderr {
			text = append(text, out.Text...)
		}
	}
	return text
}
