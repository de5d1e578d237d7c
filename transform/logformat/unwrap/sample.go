package unwrap

import (
	"bytes"
	"cmp"
	"slices"

	"stageload/stage/specs"
	"stageload/transform/logformat"
)

// sniffedLines is how many lines at the start of a text show its wrapper.
const sniffedLines = 50

// Sniff returns the first wrapper that most of a text's first lines have, or nil. The lines of some
// plain logs look wrapped, so only parsing can confirm it.
func Sniff(text []byte) *Wrapper {
	if i := slices.IndexFunc(wrappers, func(w *Wrapper) bool { return w.Wraps(text) }); i >= 0 {
		return wrappers[i]
	}
	return nil
}

// NewLineTest returns a function that reports whether a trimmed line starts with any wrapper, or just with
// syslog's priority. It is for one goroutine, and allocates nothing.
func NewLineTest() func(line []byte) bool {
	var e entry
	return func(line []byte) bool {
		_, hasPriority := cutPriority(line)
		return hasPriority || slices.ContainsFunc(wrappers, func(w *Wrapper) bool { return e.read(w, line) })
	}
}

// Wraps reports whether most of a text's first lines have the wrapper.
func (w *Wrapper) Wraps(text []byte) bool {
	var e entry
	var opened, others int
	for whole := range bytes.Lines(text) {
		switch line := logformat.Trim(whole); {
		case opened+others == sniffedLines:
			return opened > others
		case e.read(w, line):
			opened++
		case len(line) > 0 && !chatter.Match(line) && (opened == 0 || bytes.HasSuffix(whole, []byte("\n"))):
			others++
		}
	}
	return opened > 0 && opened >= others
}

// Output is the messages that one program wrote to one stream, each with a newline, and less the
// chatter that servers are known to print.
type Output struct {
	Program  string
	IsStderr bool
	Text     []byte
	// Requests are those of the messages that look like requests, or like the directives above them.
	Requests []byte
}

// Outputs unwraps the start of an input.
func (w *Wrapper) Outputs(sample []byte) (outputs []*Output) {
	type source struct {
		program  string
		isStderr bool
	}
	bySource := map[source]*Output{}
	for e := range w.entries(sample) {
		if len(bytes.TrimSpace(e.message)) == 0 || chatter.Match(e.message) || isRepeated(e.message) {
			continue
		}
		from := source{string(programOf(e.values[appField])), e.stream == stderr}
		out := bySource[from]
		if out == nil {
			out = &Output{Program: from.program, IsStderr: from.isStderr}
			bySource[from], outputs = out, append(outputs, out)
		}
		if w.Name == Syslog && bytes.Count(e.message, []byte("#011")) > 2 {
			decodeControls(e)
		}
		out.Text = append(append(out.Text, e.message...), '\n')
		if e.message[0] == '#' || hasRequestSigns(e.message) {
			out.Requests = append(append(out.Requests, e.message...), '\n')
		}
	}
	return outputs
}

// entries yields the whole messages of a sample. A last line with no newline counts only if it is the first.
func (w *Wrapper) entries(sample []byte) func(func(*entry) bool) {
	if end := bytes.LastIndexByte(sample, '\n'); end >= 0 {
		sample = sample[:end]
	}
	return func(yield func(*entry) bool) {
		all := &rules{Wrapping: specs.Wrapping{Stderr: specs.ReadStderr}, wrapper: w, errNotOurs: logformat.ErrSkipped}
		j := &joiner{parser: &parser{rules: all}, isWhole: startsWithClient.Match}
		for rest := sample; len(rest) > 0; {
			record := rest[:cmp.Or(j.Cut(rest), len(rest))]
			rest = rest[len(record):]
			for _, message := range j.Separate(record) {
				if j.open(message.Text) == nil && !yield(&j.entry) {
					return
				}
			}
		}
	}
}

// Learn completes a wrapping with what the rows of a sample show. The format must be its own.
func (w *Wrapper) Learn(wrapping specs.Wrapping, format logformat.Format, sample []byte) specs.Wrapping {
	app := logformat.IndexOfColumn(format.Columns, columns[appField].Name)
	var quotes []int
	for reader, rest := format.NewReader(), sample; app >= 0; {
		line, ended := reader.Next(rest)
		if !ended {
			break
		}
		rest = rest[len(line):]
		record, err := reader.Parse(line)
		if err != nil {
			continue
		}
		if program := string(programOf(record[app])); program != "" && !slices.Contains(wrapping.Programs, program) {
			wrapping.Programs = append(wrapping.Programs, program)
		}
		if message := reader.Unwrapped(line); len(message) < leastTruncated {
			quotes = append(quotes, countQuotes(message))
		}
	}
	for _, out := range w.Outputs(sample) {
		if len(wrapping.Programs) > 0 && len(out.Requests) > 0 && out.Program != "" && !slices.Contains(wrapping.Programs, out.Program) {
			wrapping.Others = append(wrapping.Others, out.Program)
		}
	}
	if w.Name == Syslog && !format.Tabular && len(quotes) > 0 {
		wrapping.Quotes = slices.Min(quotes)
	}
	return wrapping
}
