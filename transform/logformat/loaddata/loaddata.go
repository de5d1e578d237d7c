// Package loaddata reads files as MySQL's LOAD DATA does.
package loaddata

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"stageload/stage/specs"
	"stageload/transform/logformat"
	"stageload/transform/logformat/tabular"
	"stageload/transform/statement"
)

// Format is the format that LOAD DATA reads, with the same options and defaults.
func Format(r specs.InputFormat, _ *time.Location) (logformat.Format, error) {
	syntax, err := newLoadSyntax(r.Dialect)
	if err != nil {
		return logformat.Format{}, err
	}
	set, err := statement.ParseSet(r.Statement.Set)
	if err != nil {
		return logformat.Format{}, fmt.Errorf("--set: %w", err)
	}
	fields := statement.WithAssigned(r.Fields, set)
	format := tabular.Format(columnWords(fields, r.Statement), func() logformat.Parser {
		return &loadParser{loadSyntax: syntax, fields: fields, width: len(r.Fields), encoded: encodedFields(r), bits: unescapedBits(r.Dump), signs: newSigns(r, syntax)}
	})
	for i, c := range r.Dump.Columns[:min(len(r.Dump.Columns), len(r.Fields))] {
		format.Columns[i].Type = cmp.Or(c.Type, format.Columns[i].Type)
	}
	format.Fields, format.LineEnd = fields, string(syntax.lineEnd)
	format.DoubtStart = func(text []byte) logformat.InputError { return DoubtOptions(r, text) }
	format.Decodes = syntax.escape != noByte && syntax.escape != '\\'
	return format, nil
}

// columnWords returns the words that name each field's column. A variable leaves its name to the column that SET fills from it.
func columnWords(fields []string, s specs.Statement) []string {
	words := slices.Clone(fields)
	for i, field := range fields {
		if s.IsVariable(field) {
			words[i] = fmt.Sprint("variable ", i+1)
		}
	}
	return words
}

// Infer numbers the fields of the first row in a sample.
func Infer(r specs.InputFormat, sample []byte) (specs.InputFormat, error) {
	syntax, err := newLoadSyntax(r.Dialect)
	if err == nil && !bytes.Contains(sample, syntax.fieldEnd) {
		err = tabular.DoubtHive(r.Dialect, sample)
	}
	if doubt := DoubtOptions(r, sample); err == nil && doubt != "" {
		err = doubt
	}
	if err != nil || len(r.Fields) > 0 {
		return r, err
	}
	for p := (loadParser{loadSyntax: syntax, width: tabular.MaxCells}); len(sample) > 0; {
		n := cmp.Or(p.Cut(sample), len(sample))
		_, err := p.Parse(sample[:n])
		sample = sample[n:]
		if errors.Is(err, logformat.ErrSkipped) {
			continue
		}
		if errors.As(err, new(logformat.InputError)) {
			return r, fmt.Errorf("in the first row: %w", err)
		}
		for i := range p.record {
			r.Fields = append(r.Fields, tabular.Positional(i))
		}
		return r, nil
	}
	return r, errors.New("there is no row yet to count the columns in; check --ignore-lines and the --lines options, " +
		"or list the columns under columns: in the job file")
}

// noByte is a quote or an escape that a dialect does without.
const noByte = -1

// loadSyntax is a dialect with its defaults filled in.
type loadSyntax struct {
	fieldEnd, lineStart, lineEnd []byte
	quote, escape                int
	ignore                       int
	nullText                     []byte    // what the server writes for NULL
	null                         *string   // a further text for NULL
	special                      [256]bool // the bytes that may start anything but text
}

func newLoadSyntax(d specs.Dialect) (*loadSyntax, error) {
	fieldEnd, lineStart, lineEnd := tabular.Option(d.FieldsTerminatedBy, "\t"), tabular.Option(d.LinesStartingBy, ""), tabular.Option(d.LinesTerminatedBy, "\n")
	quote, escape, ignore := tabular.Option(d.FieldsEnclosedBy, ""), tabular.Option(d.FieldsEscapedBy, `\`), tabular.Option(d.IgnoreLines, 0)
	switch {
	case fieldEnd == "" || lineEnd == "":
		return nil, errors.New("--fields-terminated-by and --lines-terminated-by must not be empty; rows of fixed width are not read")
	case strings.Contains(fieldEnd, lineEnd) || strings.Contains(lineStart, lineEnd):
		return nil, errors.New("--fields-terminated-by and --lines-starting-by must not hold --lines-terminated-by")
	case len(quote) > 1 || len(escape) > 1:
		return nil, errors.New("--fields-enclosed-by and --fields-escaped-by each take one ASCII character, or '' for none")
	case strings.ContainsAny(lineEnd, quote+escape):
		return nil, errors.New("--lines-terminated-by must not hold the quote or the escape")
	case ignore < 0:
		return nil, errors.New("--ignore-lines must not be negative")
	}
	s := &loadSyntax{fieldEnd: []byte(fieldEnd), lineStart: []byte(lineStart), lineEnd: []byte(lineEnd), quote: byteOf(quote), escape: byteOf(escape), ignore: ignore, null: d.Null}
	s.nullText = []byte("NULL")
	if escape != "" {
		s.nullText = []byte(escape + "N")
	}
	for _, c := range []byte(fieldEnd[:1] + lineEnd[:1] + quote + escape) {
		s.special[c] = true
	}
	return s, nil
}

func byteOf(text string) int {
	if text == "" {
		return noByte
	}
	return int(text[0])
}

// loadParser makes a reject of each row for which the server would warn of too few or too many
// fields.
type loadParser struct {
	*loadSyntax
	fields  []string // those of the line, and then those that only SET fills
	width   int      // of the line
	encoded []encodedField
	bits    []specs.DumpColumn
	ignored int // lines so far

	signs

	record  logformat.Record
	decoded []byte
}

func (p *loadParser) MayChange([]byte) bool { return p.ignored < p.ignore }

func (p *loadParser) State() string {
	if p.ignored == 0 {
		return ""
	}
	return strconv.Itoa(p.ignored)
}

func (p *loadParser) SetState(state string) { p.ignored, _ = strconv.Atoi(cmp.Or(state, "0")) }

func (p *loadParser) Cut(text []byte) int {
	if p.ignored < p.ignore {
		return p.skipLine(text, 0)
	}
	if n := p.cutSimple(text); n > 0 {
		return n
	}
	at, found := p.findStart(text)
	if !found {
		return at
	}
	for i := range p.width {
		f := p.fieldAt(text, at, i)
		at = f.next
		switch f.endedBy {
		case endOfLine:
			return at
		case endOfText:
			return 0
		case endOfField:
		}
	}
	return p.skipLine(text, at)
}

// cutSimple is Cut for a line whose end no quote, escape or longer terminator could hide.
func (p *loadParser) cutSimple(text []byte) int {
	if len(p.lineEnd) > 1 || p.bits != nil {
		return 0
	}
	end := bytes.IndexByte(text, p.lineEnd[0])
	if end < 0 || end > 0 && int(text[end-1]) == p.escape || p.quote != noByte && bytes.IndexByte(text[:end], byte(p.quote)) >= 0 {
		return 0
	}
	return end + 1
}

func (p *loadParser) Parse(record []byte) (logformat.Record, error) {
	if p.ignored < p.ignore {
		if p.skipLine(record, 0) == 0 && bytes.Contains(record, []byte("\n")) {
			return nil, logformat.InputError("this ignored line takes up the rest of the file; check --lines-terminated-by")
		}
		p.ignored++
		return nil, logformat.ErrSkipped
	}
	at, found := p.findStart(record)
	if !found || at == len(record) {
		return nil, logformat.ErrSkipped
	}
	p.record, p.decoded, p.hadCopyEscape, p.hadBareBits = p.record[:0], p.decoded[:0], false, false
	f := loadField{next: at, endedBy: endOfField}
	for f.endedBy == endOfField && f.next < len(record) && len(p.record) < p.width {
		f = p.fieldAt(record, f.next, len(p.record))
		if f.isOpen {
			return nil, tabular.ErrOpenQuote
		}
		if f.lacksSize {
			return nil, fmt.Errorf("field %d does not have the size of its BIT; give the --fields options that mysqldump had", len(p.record)+1)
		}
		p.hadBareBits = p.hadBareBits || f.isBits && f.text != nil && !f.isQuoted
		p.record = append(p.record, p.value(f))
	}
	switch rest := record[f.next:]; {
	case len(p.record) < p.width:
		return nil, fmt.Errorf("the row has %d fields, and the table %d", len(p.record), p.width)
	case len(rest) > 0 && !bytes.Equal(rest, p.lineEnd): // the last field too may have a terminator
		return nil, fmt.Errorf("the row has more than the table's %d fields", p.width)
	}
	for len(p.record) < len(p.fields) {
		p.record = append(p.record, nil)
	}
	return p.record, p.decodeCharsets()
}

func (p *loadParser) LacksHeader() bool { return p.ignored < p.ignore }

// Header is the same for every input, since the lines above the rows are not read.
func (p *loadParser) Header() string { return "" }

var _ logformat.Headed = (*loadParser)(nil)
