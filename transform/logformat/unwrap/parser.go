package unwrap

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"stageload/stage/specs"
	"stageload/transform/logformat"
)

// Format returns the format of wrapped lines, given that of their messages. Its records have
// the message's values, and then the wrapper's. hasTabs says that tabs part the message's fields.
func Format(r specs.InputFormat, inner logformat.Format, hasTabs bool) (logformat.Format, error) {
	w, err := Lookup(r.Wrapping.Wrapper)
	if err != nil {
		return inner, err
	}
	if inner.NewReader().IsFramed() {
		return inner, fmt.Errorf("--unwrap is for logs and JSON lines; leave it out for %s", r.Format)
	}
	format := inner
	format.IsTabularLog = inner.Tabular
	format.Columns, format.Fields = slices.Clone(inner.Columns), slices.Clone(inner.Fields)
	for _, f := range w.fields {
		if logformat.IndexOfColumn(inner.Columns, columns[f].Name) >= 0 {
			return inner, fmt.Errorf("both the format and %s have a field %s; rename it, or add --unwrap none", w.Title, columns[f].Name)
		}
		if len(format.Fields) == len(format.Columns) {
			format.Fields = append(format.Fields, columns[f].Name)
		}
		format.Columns = append(format.Columns, columns[f])
	}
	rules := newRules(w, r, inner, hasTabs)
	format.NewParser = func() logformat.Parser {
		p := &parser{rules: rules, inner: inner.NewReader(), record: make(logformat.Record, len(format.Columns))}
		if w.HasStreams() {
			return newJoiner(p)
		}
		return p
	}
	return format, nil
}

// rules are what all parsers of a format share.
type rules struct {
	specs.Wrapping
	wrapper    *Wrapper
	errNotOurs error
	hasTabs    bool // syslog has escaped the separators
	isAnyText  bool // a row need not look like a request
}

func newRules(w *Wrapper, r specs.InputFormat, inner logformat.Format, hasTabs bool) *rules {
	if len(r.FurtherLogFormats) > 0 { // whose rows may have fewer
		r.Wrapping.Quotes = 0
	}
	return &rules{
		Wrapping: r.Wrapping, wrapper: w, errNotOurs: fmt.Errorf("the line is not in %s", w.Title),
		hasTabs: hasTabs && w.Name == Syslog, isAnyText: r.Format == specs.FormatPattern && !inner.Tabular,
	}
}

var errNoObject = errors.New("the message is not one JSON object")

// parser reads lines that are whole.
type parser struct {
	*rules
	inner  *logformat.Reader
	entry  entry
	record logformat.Record
	isRead bool // the inner parser has had the last message
}

func (p *parser) Parse(line []byte) (logformat.Record, error) {
	p.isRead = false
	if !p.entry.read(p.wrapper, line) {
		return nil, p.unopened(line)
	}
	return p.parseEntry()
}

// unopened returns the error for a line that lacks the wrapper.
func (p *parser) unopened(line []byte) error {
	p.entry.message, p.entry.stream = nil, noStream
	if len(bytes.TrimSpace(line)) == 0 || p.wrapper.mixesStreams && chatter.Match(line) {
		return logformat.ErrSkipped
	}
	return p.errNotOurs
}

func (p *parser) parseEntry() (logformat.Record, error) {
	e := &p.entry
	values, err := p.parseMessage()
	if err != nil {
		return nil, p.judge(err)
	}
	n := copy(p.record, values)
	for i, f := range p.wrapper.fields {
		p.record[n+i] = e.values[f]
	}
	return p.record, nil
}

func (p *parser) parseMessage() (logformat.Record, error) {
	e, isSyslog := &p.entry, p.wrapper == &syslog
	if isSyslog && isRepeated(e.message) {
		return nil, errRepeated
	}
	if p.hasTabs {
		decodeControls(e)
	}
	p.isRead = true
	values, err := p.inner.Parse(e.message)
	if err != nil && !p.hasTabs && p.wrapper.reread != nil && p.wrapper.reread(e) {
		values, err = p.inner.Parse(e.message)
	}
	switch {
	case err != nil || !isSyslog || len(e.message) < leastTruncated:
		return values, err
	case countQuotes(e.message) < p.Quotes:
		return nil, errTruncated
	case isAtLimit(e):
		return nil, errAtLimit
	default:
		return values, nil
	}
}

func countQuotes(message []byte) int { return bytes.Count(message, []byte(`"`)) }

// judge returns what stands for the error of a message, which may be no line of the log at all.
func (p *parser) judge(err error) error {
	_, isUnfit := errors.AsType[logformat.InputError](err)
	switch {
	case p.entry.stream == stderr && (errors.Is(err, logformat.ErrSkipped) || !mayBeRequest(p.entry.message)):
		return logformat.ErrStderr
	case errors.Is(err, logformat.ErrSkipped), errors.Is(err, errTruncated), errors.Is(err, errAtLimit), isUnfit && !p.inner.Tabular:
		return err
	case !p.isFromLog():
		return logformat.ErrSkipped
	case isUnfit: // one message does not show how a file of JSON is laid out
		return errNoObject
	default:
		return err
	}
}

// isFromLog reports whether a message that is no row is a faulty line of the log, and not something else.
func (p *parser) isFromLog() bool {
	message, program := p.entry.message, programOf(p.entry.values[appField])
	isIt := func(known string) bool { return known == string(program) }
	switch {
	case chatter.Match(message) || slices.ContainsFunc(p.Others, isIt):
		return false
	case program != nil && !slices.ContainsFunc(p.Programs, isIt):
		return mayBeRequest(message) || p.isAnyText && len(p.Programs) == 0
	case p.wrapper.mixesStreams:
		return mayBeRequest(message) || p.isAnyText || p.inner.Tabular && bytes.HasPrefix(message, []byte("{"))
	default:
		return true
	}
}

// Review is that of the message's parser.
func (p *parser) Review(_ []byte, err error) error {
	if !p.isRead {
		return err
	}
	reviewed := p.inner.Review(p.entry.message, err)
	if err == nil && reviewed != nil {
		return p.judge(reviewed)
	}
	return err
}

func (p *parser) Unwrapped() []byte { return p.entry.message }

func (p *parser) State() string          { return p.inner.State() }
func (p *parser) SetState(state string)  { p.inner.SetState(state) }
func (p *parser) UnreadFields() []string { return p.inner.UnreadFields() }
func (p *parser) LacksHeader() bool      { return p.inner.LacksHeader() }
func (p *parser) Header() string         { return p.inner.Header() }

var anyRow, anyDirective = []byte("x\n"), []byte("#Fields: x\n")

// MayChange unwraps nothing. The state of a format of lines changes either with any row, or only with a directive.
func (p *parser) MayChange(records []byte) bool {
	return p.inner.MayChange(anyRow) || p.inner.MayChange(anyDirective) && bytes.IndexByte(records, '#') >= 0
}

func (p *parser) Directives() (lines []string) {
	for _, directive := range p.inner.Directives() {
		lines = append(lines, p.wrapper.wrap(directive))
	}
	return lines
}

var (
	_ logformat.Stateful  = (*parser)(nil)
	_ logformat.Reviewer  = (*parser)(nil)
	_ logformat.Selective = (*parser)(nil)
	_ logformat.Headed    = (*parser)(nil)
	_ logformat.Directed  = (*parser)(nil)
	_ logformat.Unwrapper = (*parser)(nil)
	_ logformat.Joiner    = (*joiner)(nil)
)
