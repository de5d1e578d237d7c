package delimited

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"stageload/stage/specs"
	"stageload/transform/logformat"
	"stageload/transform/logformat/dialect"
	"stageload/transform/logformat/tabular"
)

// separators are those that a sample is tried with.
var separators = []string{",", ";", "\t", "|"}

// sampledRows is how many rows show whether a separator fits.
const sampledRows = 200

// Infer takes the separator and the fields from the header in a sample.
func Infer(r specs.InputFormat, sample []byte) (specs.InputFormat, error) {
	if err := cmp.Or(checkDelimited(r), tabular.DoubtHive(r.Dialect, sample)); err != nil {
		return r, err
	}
	isExport := dialect.IsExport(r.Dialect.Name)
	if !isExport && r.Dialect.LinesTerminatedBy == nil && endsInCR(newCSVScanner(r), sample) {
		r.Dialect.LinesTerminatedBy = new("\r")
	}
	top, lineEnd := csvTop{text: sample}, []byte{newCSVScanner(r).lineEnd}
	for ; top.linesAbove < tabular.Option(r.Dialect.IgnoreLines, 0) && len(top.text) > 0; top.linesAbove++ {
		_, top.text, _ = bytes.Cut(top.text, lineEnd)
	}
	if isExport && r.Dialect.LacksHeader() {
		return inferHeaderless(r, top)
	}
	ignored := sample[:len(sample)-len(top.text)]
	first, afterFirst, _ := bytes.Cut(top.text, lineEnd)
	if err := tabular.EncodingFault(logformat.Trim(first)); err != nil {
		return r, err
	}
	if hint, ok := separatorHint(logformat.Trim(first)); ok {
		top = csvTop{text: afterFirst, linesAbove: top.linesAbove + 1}
		r.Dialect.FieldsTerminatedBy = cmp.Or(r.Dialect.FieldsTerminatedBy, &hint)
	}
	if r.Dialect.LacksHeader() {
		return inferHeaderless(r, top)
	}
	best, err := bestTable(r, top)
	if err == nil && len(r.Fields) == 0 {
		err = best.doubt(r, ignored)
	}
	if err != nil && best.fault != nil && r.Dialect.Name == "" && bytes.Contains(sample, []byte(`\"`)) {
		return r, fmt.Errorf("%w; also, %w", err, errBackslashes)
	}
	if err != nil {
		return r, err
	}
	r.Dialect.FieldsTerminatedBy, r.TrailingSeparator = &best.separator, best.trails
	r.NeedsQuotes = best.needsQuotes()
	r.ChoseAll = r.Chosen && len(best.header.Unknown()) == 0
	if err := best.header.checkMissing(); r.Chosen && err != nil {
		return r, err
	}
	if len(r.Fields) == 0 {
		r.Fields = best.header.Names
	}
	return r, nil
}

// checkMissing refuses a header that lacks any of the fields.
func (h *csvHeader) checkMissing() error {
	missing := h.Missing()
	if len(missing) == 0 {
		return nil
	}
	remedy := tabular.ErrWrongSource
	if len(missing) == len(h.Fields) {
		remedy = fmt.Errorf("if that is a row, add --no-header; otherwise %w", remedy)
	}
	return fmt.Errorf("the header lacks %s; it has %s; %w", tabular.QuoteNames(missing), tabular.QuoteNames(h.Names), remedy)
}

// endsInCR reports whether a sample's first line ends in CR alone, as on the classic Mac OS.
func endsInCR(scan csvScanner, sample []byte) bool {
	scan.lineEnd = '\r'
	n := scan.cut(sample)
	rest := bytes.TrimLeft(sample[n:], "\r")
	return n > 0 && bytes.IndexByte(sample[:n], '\n') < 0 && len(rest) > 0 && rest[0] != '\n' && rest[0] != 0
}

// csvTop is a sample from where its header may be.
type csvTop struct {
	text       []byte
	linesAbove int
}

// csvTable is a sample as one separator divides it.
type csvTable struct {
	separator string
	header    *csvHeader
	rows      []sampledRow // the titles and the header too
	titles    int
	trails    bool  // its rows end in a separator, and its header does not
	isWide    bool  // it has several columns
	fault     error // why it is doubtful
}

// needsQuotes reports whether a row of one line fits the header only because quotes enclose a separator.
func (t csvTable) needsQuotes() bool {
	hasSeparator := func(cell []byte) bool { return bytes.Contains(cell, []byte(t.separator)) }
	hasLineEnd := func(cell []byte) bool { return bytes.ContainsAny(cell, "\r\n") }
	return slices.ContainsFunc(t.rows[t.titles:], func(row sampledRow) bool {
		return len(row.cells) == len(t.header.cells) && slices.ContainsFunc(row.cells, hasSeparator) && !slices.ContainsFunc(row.cells, hasLineEnd)
	})
}

// bestTable prefers several columns to one, rows that fit to ones that do not, and then the
// earliest header.
func bestTable(r specs.InputFormat, top csvTop) (csvTable, error) {
	if dialect.IsExport(r.Dialect.Name) {
		return readExport(r, top)
	}
	usual := readTable(newCSVScanner(r), top, r.Fields)
	if r.Dialect.FieldsTerminatedBy != nil || r.Format == "tsv" && usual.isWide {
		return usual, usual.fault
	}
	var wide []csvTable
	if usual.isWide {
		wide = append(wide, usual)
	}
	for _, scan := range otherScanners(r) {
		if t := readTable(scan, top, r.Fields); t.isWide {
			wide = append(wide, t)
		}
	}
	slices.SortStableFunc(wide, func(a, b csvTable) int { return a.rank() - b.rank() })
	switch {
	case len(wide) == 0 || r.Format == "tsv" && wide[0].titles > 0:
		return usual, usual.fault
	case r.Format == "tsv":
		return usual, fmt.Errorf("the header has %q and no tab; use --format csv, or for one column add --fields-terminated-by '\\t'", wide[0].separator)
	case len(wide) > 1 && wide[0].fault == nil && wide[0].rank() == wide[1].rank():
		return usual, fmt.Errorf("both %q and %q fit as the separator; choose with --fields-terminated-by", wide[0].separator, wide[1].separator)
	default:
		return wide[0], wide[0].fault
	}
}

// otherScanners returns a scanner for each separator that an input format could have in place of its own.
func otherScanners(r specs.InputFormat) (scanners []csvScanner) {
	own := string(newCSVScanner(r).separator)
	for _, separator := range separators {
		r.Dialect.FieldsTerminatedBy = &separator
		if separator != own && checkDelimited(r) == nil {
			scanners = append(scanners, newCSVScanner(r))
		}
	}
	return scanners
}

func (t csvTable) rank() int {
	if t.fault != nil {
		return sampledRows + t.titles
	}
	return t.titles
}

// readTable divides a sample, and holds its rows against its header.
func readTable(scan csvScanner, top csvTop, fields []string) csvTable {
	t := csvTable{separator: string(scan.separator)}
	var err error
	t.rows, err = sampleRows(scan, top.text, top.linesAbove)
	if len(t.rows) == 0 {
		t.fault = errors.New("there is no header yet to take the columns from; check the file, and --ignore-lines")
		if err != nil {
			t.fault = fmt.Errorf("in the header: %w", err)
		}
		return t
	}
	t.isWide = len(t.rows[0].cells) > 1
	if scan.export == nil {
		t.titles, t.isWide = findHeader(t.rows, fields)
	}
	header, rows := t.rows[t.titles].cells, t.rows[t.titles+1:]
	t.header = newCSVHeader(headerCells(header), fields)
	t.trails = t.isWide && scan.export == nil && allTrail(rows, len(header))
	record := make(logformat.Record, len(fields))
	misfit := func(row sampledRow) bool { return !t.trails && t.header.arrange(record, row.cells) != nil }
	t.fault = tabular.EncodingFault(bytes.Join(header, []byte("\n")))
	switch {
	case t.fault != nil:
	case t.titles > maxTitles || t.titles > 0 && len(rows) == 0:
		t.fault = fmt.Errorf("it is unclear whether %s is the header; skip what is above the header with --ignore-lines, "+
			"and name the separator with --fields-terminated-by", tabular.QuoteNames(t.header.Names))
	case len(rows) > 0 && (misfit(rows[0]) || scan.export != nil) && 2*countRows(rows, misfit) > len(rows):
		t.fault = fmt.Errorf("the rows do not fit the header %s (%w); if that is a title, skip it with --ignore-lines, "+
			"or else check --fields-terminated-by", tabular.QuoteNames(t.header.Names), t.header.arrange(record, rows[slices.IndexFunc(rows, misfit)].cells))
	}
	return t
}

// findHeader returns the first row that has several values. It returns the very first instead if
// most rows after that one have a single cell, or if the first can name every column.
func findHeader(rows []sampledRow, fields []string) (at int, isWide bool) {
	at = slices.IndexFunc(rows, func(row sampledRow) bool { return filled(row.cells) > 1 })
	if at <= 0 {
		return 0, at == 0
	}
	first := newCSVHeader(headerCells(rows[0].cells), fields)
	narrow := countRows(rows[at:], func(row sampledRow) bool { return len(row.cells) == 1 })
	switch {
	case 2*narrow >= len(rows[at:]):
		return 0, false
	case len(fields) > 0 && len(first.Missing()) == 0:
		return 0, len(first.cells) > 1
	case len(fields) == 0 && len(first.Names) == len(rows[at].cells) && !rows[at].followsBlank: // as above an index with no name
		return 0, true
	default:
		return at, true
	}
}

// allTrail reports whether rows have an empty cell past a header's width. The last may be cut off.
func allTrail(rows []sampledRow, width int) bool {
	if len(rows) > 1 && rows[len(rows)-1].ending == "" {
		rows = rows[:len(rows)-1]
	}
	trails := func(row sampledRow) bool { return len(row.cells) == width+1 && len(row.cells[width]) == 0 }
	return len(rows) > 0 && countRows(rows, trails) == len(rows)
}

// sampledRow is a row of a sample that is not empty.
type sampledRow struct {
	cells        [][]byte
	ending       string
	linesAbove   int
	followsBlank bool
}

// sampleRows returns the first rows that are not empty, or why the very first cannot be split.
func sampleRows(scan csvScanner, text []byte, linesAbove int) (rows []sampledRow, err error) {
	followsBlank := false
	for len(text) > 0 && len(rows) < sampledRows {
		record := text[:cmp.Or(scan.cut(text), len(text))]
		scan.row = dialect.Row{} // each row keeps its own
		cells, err := scan.split(scan.trim(record))
		if err != nil && len(rows) == 0 {
			return nil, err
		}
		if err == nil && filled(cells) > 0 {
			ending := record[len(bytes.TrimRight(record, "\r\n")):]
			rows = append(rows, sampledRow{cells: cells, ending: string(ending), linesAbove: linesAbove, followsBlank: followsBlank})
		}
		followsBlank = err == nil && filled(cells) == 0
		linesAbove += bytes.Count(record, []byte{scan.lineEnd})
		text = text[len(record):]
	}
	return rows, nil
}

func countRows(rows []sampledRow, is func(sampledRow) bool) (n int) {
	for _, row := range rows {
		if is(row) {
			n++
		}
	}
	return n
}
