package delimited

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"stageload/stage/specs"
	"stageload/transform/logformat/dialect"
	"stageload/transform/logformat/scan"
	"stageload/transform/logformat/tabular"
)

var (
	// A number, an amount, a date, an address or a URL.
	datumSyntax = regexp.MustCompile(`^(?:[-+]?\p{Sc}?\.?\d[\d.,:/ TZ+-]*\p{Sc}?|\S+@\S+\.\S+|\w+://\S+)$`)
	yearSyntax  = regexp.MustCompile(`^(?:19|20)\d\d$`)
	// absentSyntax is the words for a value that is missing.
	absentSyntax = regexp.MustCompile(`(?i)^(?:|-+|\?|\\N|#?n/?a|nan|null|nil|none|unknown|missing)$`)
)

// column returns the values that some rows have at an index.
func column(rows []sampledRow, index int) (values []string) {
	for _, row := range rows {
		if index < len(row.cells) {
			if value := string(bytes.TrimSpace(row.cells[index])); !absentSyntax.MatchString(value) {
				values = append(values, value)
			}
		}
	}
	return values
}

func all(values []string, is func(string) bool) bool {
	return !slices.ContainsFunc(values, func(value string) bool { return !is(value) })
}

// standsOut reports whether a row has words above the columns that hold only numbers, dates and
// the like, as a header does and a row of data does not.
func standsOut(row sampledRow, below []sampledRow) bool {
	typed := 0
	for i, cell := range headerCells(row.cells) {
		if values := column(below, i); len(values) == 0 || !all(values, datumSyntax.MatchString) || absentSyntax.MatchString(cell) {
			continue
		}
		if !datumSyntax.MatchString(cell) {
			typed++
		} else if !yearSyntax.MatchString(cell) {
			return false
		}
	}
	return typed > 0
}

func hasNoNumber(row sampledRow) bool {
	return all(headerCells(row.cells), func(cell string) bool {
		return !datumSyntax.MatchString(cell) && strings.TrimLeft(cell, scan.Digits) == cell
	})
}

func isAllWords(row sampledRow) bool {
	return hasNoNumber(row) && !slices.ContainsFunc(headerCells(row.cells), absentSyntax.MatchString)
}

func isComment(row sampledRow) bool {
	first := bytes.TrimSpace(row.cells[0])
	return len(first) > 1 && first[0] == '#'
}

// doubt returns an error if a line above or in the header may as well be data, or the header may
// as well be another line. It is for a header that no fields of the user's confirm.
func (t csvTable) doubt(r specs.InputFormat, ignored []byte) error {
	header, below := t.rows[t.titles], t.rows[t.titles+1:]
	if err := t.doubtTitles(r); err != nil {
		return err
	}
	if values := valuesIn(t.header, below); len(values) > 0 && r.Dialect.NoHeader == nil {
		return fmt.Errorf("the first row has %s, so it looks like data and not a header; if the file has none, add --no-header; "+
			"if it is the header, add --no-header=false, or list its names in --fields", tabular.QuoteNames(values))
	}
	if r.Dialect.IgnoreLines != nil {
		return t.doubtIgnored(r, ignored)
	}
	if dialect.IsExport(r.Dialect.Name) || len(below) == 0 || len(below[0].cells) < 2 || t.header.resembles(below[0].cells) {
		return nil
	}
	second := below[0]
	if isComment(header) && isAllWords(second) || len(below) > 2 && hasNoNumber(second) && standsOut(second, below[1:]) {
		return fmt.Errorf("either %s or the row below it, %s, may be the header; add --ignore-lines %d for the first, or --ignore-lines %d for the second; "+
			"if the second holds units, delete it",
			tabular.QuoteNames(t.header.Names), tabular.QuoteNames(headerCells(second.cells)), header.linesAbove, second.linesAbove)
	}
	return nil
}

// doubtTitles accepts titles only above a row that is plainly a header, or where they cannot be
// the header and the first values of a table.
func (t csvTable) doubtTitles(r specs.InputFormat) error {
	if t.titles == 0 {
		return nil
	}
	first, header := t.rows[0], t.rows[t.titles]
	isPadded := len(first.cells) > 1
	isSeparatorSure := r.Dialect.FieldsTerminatedBy != nil || t.separator == "\t"
	if header.followsBlank || standsOut(header, t.rows[t.titles+1:]) || isSeparatorSure && !isPadded {
		return nil
	}
	otherwise := `if the file has one column, add --format csv --fields-terminated-by '\t'`
	if isPadded {
		otherwise = "if it is the header, give each of its columns a name"
	}
	return fmt.Errorf("%s may be a title above the header %s, or the header itself; if it is a title, add --ignore-lines %d; %s",
		tabular.QuoteNames(headerCells(first.cells)), tabular.QuoteNames(t.header.Names), header.linesAbove, otherwise)
}

// doubtIgnored catches the habit from LOAD DATA of ignoring the header itself.
func (t csvTable) doubtIgnored(r specs.InputFormat, ignored []byte) error {
	r.Dialect.FieldsTerminatedBy = &t.separator
	rows, _ := sampleRows(newCSVScanner(r), ignored, 0)
	if len(rows) == 0 {
		return nil
	}
	last, header := rows[len(rows)-1], t.rows[t.titles]
	if len(last.cells) != len(header.cells) || len(last.cells) < 2 || !isAllWords(last) || isComment(last) || standsOut(header, t.rows[t.titles+1:]) {
		return nil
	}
	return fmt.Errorf("--ignore-lines counts the lines above the header, but its last, %s, may be the header; if so, add --ignore-lines %d; "+
		"if %s is the header, list its names in --fields, or under columns: in the job file",
		tabular.QuoteNames(headerCells(last.cells)), last.linesAbove, tabular.QuoteNames(t.header.Names))
}
