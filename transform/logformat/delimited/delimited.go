// Package delimited reads CSV and TSV files, in which a header names the fields, or their order does.
package delimited

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"stageload/stage/specs"
	"stageload/transform/logformat"
	"stageload/transform/logformat/dialect"
	"stageload/transform/logformat/tabular"
)

// Format is csv and tsv: rows under a header that names their fields.
func Format(r specs.InputFormat, _ *time.Location) (logformat.Format, error) {
	if err := checkDelimited(r); err != nil {
		return logformat.Format{}, err
	}
	format := tabular.Format(r.Fields, func() logformat.Parser { return newCSVParser(r) })
	format.DoubtStart = func(text []byte) logformat.InputError { return doubtTitle(r, text) }
	switch scan := newCSVScanner(r); {
	case scan.export != nil:
		format.LineEnd, format.Decodes = "\n", scan.export.Decodes()
	case scan.lineEnd == '\r':
		format.LineEnd = "\r"
	}
	return format, nil
}

func checkDelimited(r specs.InputFormat) error {
	d, s := r.Dialect, newCSVScanner(r)
	switch lineEnd := tabular.Option(d.LinesTerminatedBy, "\n"); {
	case s.export == nil && tabular.Option(d.FieldsEscapedBy, "") != "":
		return errors.New("--fields-escaped-by needs --format mysql, or the --dialect of a program that escapes, such as spark")
	case tabular.Option(d.LinesStartingBy, "") != "" || !slices.Contains([]string{"\n", "\r\n", "\r"}, lineEnd):
		return errors.New("--lines-starting-by and --lines-terminated-by need --format mysql")
	case len(s.quote) > 1 || bytes.ContainsAny(s.quote, " \r\n\x00"):
		return errors.New("--fields-enclosed-by takes one visible ASCII character, or '' for none")
	case len(s.separator) == 0 || bytes.ContainsAny(s.separator, "\r\n\x00"+string(s.quote)):
		return errors.New("--fields-terminated-by must not be empty, or hold a line ending or the quote")
	case tabular.Option(d.IgnoreLines, 0) < 0:
		return errors.New("--ignore-lines must not be negative")
	case s.export != nil:
		return s.export.Check()
	default:
		return nil
	}
}

func newCSVScanner(r specs.InputFormat) csvScanner {
	if dialect.IsExport(r.Dialect.Name) {
		export := dialect.New(r.Dialect)
		return csvScanner{separator: export.Separator, quote: export.Quote(), lineEnd: '\n', export: export}
	}
	separator := ","
	if r.Format == "tsv" {
		separator = "\t"
	}
	s := csvScanner{
		separator: []byte(tabular.Option(r.Dialect.FieldsTerminatedBy, separator)),
		quote:     []byte(tabular.Option(r.Dialect.FieldsEnclosedBy, `"`)),
		lineEnd:   '\n',
	}
	if tabular.Option(r.Dialect.LinesTerminatedBy, "") == "\r" {
		s.lineEnd = '\r'
	}
	s.null, _ = s.withoutQuotes(tabular.Option(r.Dialect.Null, `\N`))
	return s
}

// csvState is what the top of an input has said.
type csvState struct {
	Ignored int      `json:"ignored,omitempty"`
	Titles  [][]byte `json:"titles,omitempty"`
	Header  []string `json:"header,omitempty"`
	// Spaced says that the header has a space after each separator, and so the rows do too.
	Spaced bool `json:"spaced,omitempty"`
	// Quoted says that the header starts with a quote, so that its writer means quotes as such.
	Quoted bool `json:"quoted,omitempty"`
	// Width is that of the first row, where the rows may end in a separator and the header not.
	Width int `json:"width,omitempty"`
	// Ended says that a line has ended the data.
	Ended bool `json:"ended,omitempty"`
}

type csvParser struct {
	tabular.Unread
	inputFormat specs.InputFormat
	ignore      int
	scan        csvScanner
	// positions stands in for the header of inputs that have none, and is otherwise nil.
	positions *csvHeader
	signs     signs

	state   csvState
	encoded string     // the state
	header  *csvHeader // nil above it
	record  logformat.Record
}

func newCSVParser(r specs.InputFormat) *csvParser {
	p := &csvParser{inputFormat: r, ignore: tabular.Option(r.Dialect.IgnoreLines, 0), scan: newCSVScanner(r), record: make(logformat.Record, len(r.Fields))}
	if r.Dialect.LacksHeader() {
		p.positions = newCSVHeader(r.Fields, r.Fields)
	}
	p.header, p.signs = p.positions, newSigns(r, p.scan)
	return p
}

func (p *csvParser) State() string { return p.encoded }

func (p *csvParser) Lacks(field int) bool { return p.header != nil && p.header.Lacks(field) }

func (p *csvParser) MayChange(records []byte) bool {
	return p.LacksHeader() || p.inputFormat.TrailingSeparator && p.state.Width == 0 || p.mayEnd(records)
}

func (p *csvParser) SetState(state string) {
	if state == p.encoded {
		return
	}
	p.state, p.encoded, p.header = csvState{}, state, p.positions
	if json.Unmarshal([]byte(state), &p.state) == nil && p.state.Header != nil {
		p.setHeader(newCSVHeader(p.state.Header, p.inputFormat.Fields))
	}
	p.scan.spaced = p.state.Spaced
}

func (p *csvParser) setHeader(header *csvHeader) {
	p.header, p.state.Header = header, header.cells
	p.noteUnknown(header)
}

func (p *csvParser) noteUnknown(header *csvHeader) {
	for _, name := range header.Unknown() {
		p.Add(name)
	}
}

func (p *csvParser) encodeState() error {
	encoded, err := json.Marshal(p.state)
	p.encoded = string(encoded)
	return err
}

// skipLine skips a line that has changed the state.
func (p *csvParser) skipLine() error { return cmp.Or(p.encodeState(), logformat.ErrSkipped) }

func (p *csvParser) Cut(text []byte) int {
	if p.state.Ignored < p.ignore {
		return bytes.IndexByte(text, p.scan.lineEnd) + 1
	}
	return p.scan.cut(text)
}

func (p *csvParser) Finish() error {
	if p.header == nil && len(p.state.Titles) > 0 {
		return p.noHeader()
	}
	return nil
}

func (p *csvParser) Parse(record []byte) (logformat.Record, error) {
	if p.state.Ignored < p.ignore {
		p.state.Ignored++
		return nil, p.skipLine()
	}
	line := p.scan.trim(record)
	if p.header == nil {
		return nil, p.readTop(line)
	}
	if p.scan.export != nil {
		return p.parseExport(line)
	}
	cells, err := p.scan.split(line)
	switch {
	case err != nil:
		return nil, err
	case isBlank(line) || p.isEmptyRow(line, cells) || p.isTitle(line) || p.positions != nil && p.scan.isOwnHint(line):
		return nil, logformat.ErrSkipped
	case p.header.resembles(cells):
		return nil, p.repeated(cells)
	case p.inputFormat.TrailingSeparator:
		if cells, err = p.withoutTrailingSeparator(cells); err != nil {
			return nil, err
		}
	}
	if null := p.inputFormat.Dialect.Null; null != nil {
		p.scan.markNulls(*null)
	}
	return p.arrange(cells)
}

// arrange returns the record of the cells that the scanner has just split.
func (p *csvParser) arrange(cells [][]byte) (logformat.Record, error) {
	if p.positions != nil && len(cells) != len(p.record) {
		return nil, fmt.Errorf("the row has %d fields, and the table %d", len(cells), len(p.record))
	}
	for _, mark := range p.scan.row.Marks {
		if mark.IsNull {
			p.scan.row.Cells[mark.Cell] = nil
		}
	}
	return p.record, p.header.arrange(p.record, cells)
}

// isEmptyRow knows the rows like ;;; that spreadsheets leave. Empty values in quotes are data.
func (p *csvParser) isEmptyRow(line []byte, cells [][]byte) bool {
	if len(cells) < 2 || filled(cells) > 0 || tabular.Option(p.inputFormat.Dialect.Null, `\N`) == "" {
		return false
	}
	return p.inputFormat.Revision == 0 || len(p.scan.quote) == 0 || !bytes.Contains(line, p.scan.quote)
}

// withoutTrailingSeparator drops an empty cell past the header's last, if the input's first row
// has one too. In an input of mixed widths, it may be a value that a stray separator pushed out.
func (p *csvParser) withoutTrailingSeparator(cells [][]byte) ([][]byte, error) {
	n := len(p.header.cells)
	trails := len(cells) == n+1 && len(cells[n]) == 0
	if p.state.Width == 0 && (trails || len(cells) == n) {
		p.state.Width = len(cells)
		if err := p.encodeState(); err != nil {
			return nil, err
		}
	}
	switch {
	case p.state.Width <= n:
		return cells, nil
	case trails:
		return cells[:n], nil
	default:
		return nil, fmt.Errorf("the row does not have %d fields and then a separator, as the first row does", n)
	}
}
