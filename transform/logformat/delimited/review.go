package delimited

import (
	"bytes"
	"errors"
	"fmt"

	"stageload/shards"
	"stageload/stage/specs"
	"stageload/transform/logformat"
	"stageload/transform/logformat/scan"
)

// Review looks for a record that has a second reading: in another dialect, as several rows, or as a total.
func (p *csvParser) Review(record []byte, err error) error {
	switch {
	case p.header == nil || err != nil && errors.Is(err, logformat.ErrSkipped):
		return err
	case p.mayBeSpark(record, err):
		return errBackslashes
	case err != nil && (p.scan.export != nil || errors.As(err, new(logformat.InputError))):
		return err
	case p.scan.export != nil:
		return p.reviewValues(record)
	}
	line := logformat.Trim(record)
	if p.scan.quoted > 0 && bytes.IndexByte(line, p.scan.lineEnd) >= 0 {
		switch rows := p.rowsIfStray(line); {
		case rows > 0 && err != nil:
			return errStrayQuote
		case rows > 0 && !p.quotesAreMeant():
			return logformat.InputError(fmt.Sprintf("a quote joins %d lines into one row, but each would be a row without it; "+
				`if it is one row add --fields-enclosed-by '"'; if quotes are plain text add --fields-enclosed-by '' `+
				"(in a stage that has no rows yet), or else fix the quote", rows))
		}
	}
	if err == nil {
		err = p.reviewValues(line)
	}
	if err != nil || p.inputFormat.TotalRows == specs.KeepTotalRows {
		return err
	}
	switch label := totalLabel(p.scan.row.Cells); {
	case label == nil:
		return nil
	case p.inputFormat.TotalRows == specs.SkipTotalRows:
		return logformat.ErrSkipped
	default:
		return logformat.InputError(fmt.Sprintf("the row that starts with %s may be a total of other rows, or data; "+
			"add --total-rows skip to leave out such rows, or --total-rows keep to load them", shards.Excerpt(label)))
	}
}

// quotesAreMeant reports whether the user, the stage's first file, the header or a doubled quote
// in the row at hand says that quotes enclose fields.
func (p *csvParser) quotesAreMeant() bool {
	return p.inputFormat.Dialect.FieldsEnclosedBy != nil || p.inputFormat.Dialect.Name == specs.Excel || p.inputFormat.NeedsQuotes || p.state.Quoted || len(p.scan.row.Decoded) > 0
}

// rowsIfStray returns the number of a record's lines if they look like rows: the first, the last
// and most of them have the header's width. Otherwise it returns 0.
func (p *csvParser) rowsIfStray(record []byte) int {
	lines, fitting, fits := 0, 0, false
	for line := range bytes.SplitSeq(record, []byte{p.scan.lineEnd}) {
		if isBlank(line) {
			continue
		}
		width := p.scan.widthAlone(logformat.Trim(line))
		fits = width == len(p.header.cells) || width == len(p.header.Names) || width == p.state.Width
		if lines == 0 && !fits {
			return 0
		}
		lines++
		if fits {
			fitting++
		}
	}
	if !fits || 2*fitting <= lines {
		return 0
	}
	return lines
}

// widthAlone counts the cells of a line, taking a quote that it does not close for plain text.
func (s *csvScanner) widthAlone(line []byte) (cells int) {
	for more := true; more; cells++ {
		if text, opens := bytes.CutPrefix(s.skipSpaces(line), s.quote); opens {
			if end, _ := s.closing(text); end >= 0 {
				line = text[end+1:]
			}
		}
		_, line, more = bytes.Cut(line, s.separator)
	}
	return cells
}

// totalLabels are what spreadsheets and reports call a sum.
var totalLabels = []string{
	"total", "totals", "grand total", "subtotal", "sub-total", "sum", "summe", "gesamt", "gesamtsumme", "gesamtergebnis",
	"totale", "totaal", "total général", "total general", "итого", "всего", "合计", "总计", "合計", "総計", "합계",
}

// totalInitials rules out most cells at a glance.
var totalInitials = func() (set scan.CharSet) {
	for _, label := range totalLabels {
		set[initial(label[0])] = true
	}
	return set
}()

// totalLabel returns the first value of a row, if that names a total and only numbers follow it.
func totalLabel(cells [][]byte) []byte {
	var label []byte
	numbers := 0
	for _, cell := range cells {
		cell = bytes.TrimSpace(cell)
		switch {
		case len(cell) == 0 || scan.IsDash(cell):
		case label == nil && isTotalLabel(cell):
			label = cell
		case label != nil && isAmount(cell):
			numbers++
		default:
			return nil
		}
	}
	if numbers == 0 {
		return nil
	}
	return label
}

// isAmount takes a number with a currency or a unit in capitals, and no code like TT-100.
func isAmount(cell []byte) bool {
	isCode := 'A' <= cell[0] && cell[0] <= 'Z' && scan.TokenChars.Spans(cell)
	return bytes.ContainsAny(cell, scan.Digits) && !bytes.ContainsAny(cell, scan.Small) && !isCode
}

func isTotalLabel(cell []byte) bool {
	if !totalInitials[initial(cell[0])] {
		return false
	}
	cell = bytes.TrimRight(cell, ": ")
	for _, label := range totalLabels {
		if len(label) == len(cell) && bytes.EqualFold(cell, []byte(label)) {
			return true
		}
	}
	return false
}
