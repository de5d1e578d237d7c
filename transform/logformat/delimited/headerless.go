package delimited

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"stageload/stage/specs"
	"stageload/transform/logformat"
	"stageload/transform/logformat/dialect"
	"stageload/transform/logformat/tabular"
)

// This file reads csv and tsv without a header, whose fields go by their order.

// inferHeaderless takes the separator and the number of fields from the rows of a sample.
func inferHeaderless(r specs.InputFormat, top csvTop) (specs.InputFormat, error) {
	best, err := bestGrid(r, top)
	if err != nil {
		return r, err
	}
	if first := best.rows[0]; r.Dialect.NoHeader == nil && isAllWords(first) && standsOut(first, best.rows[1:]) {
		return r, fmt.Errorf("the first row, %s, may be a header or data; add --no-header=false for a header, or --no-header for data",
			tabular.QuoteNames(headerCells(first.cells)))
	}
	if titles := best.titles(); titles > 0 && mayHaveTitles(r.Dialect) {
		return r, fmt.Errorf("the first row, %s, may be a title or data; add --ignore-lines %d for a title, or --ignore-lines %d for data",
			tabular.QuoteNames(headerCells(best.rows[0].cells[:1])), best.rows[titles].linesAbove, top.linesAbove)
	}
	r.Dialect.FieldsTerminatedBy, r.ChoseAll = &best.separator, r.Chosen
	if len(r.Fields) > 0 && len(r.Fields) != best.width {
		return r, fmt.Errorf("the rows have %d fields, and the job names %d (%s); with no header, list all of them in their order in --fields",
			best.width, len(r.Fields), tabular.QuoteNames(r.Fields))
	}
	for i := len(r.Fields); i < best.width; i++ {
		r.Fields = append(r.Fields, tabular.Positional(i))
	}
	return r, nil
}

// isOwnHint knows the line that names the scanner's separator, which some inputs of a stage may have and others lack.
func (s *csvScanner) isOwnHint(line []byte) bool {
	hint, ok := separatorHint(line)
	return ok && hint == string(s.separator)
}

// mayHaveTitles reports whether nothing says where the rows of a file without a header begin.
func mayHaveTitles(d specs.Dialect) bool {
	return d.LacksHeader() && d.IgnoreLines == nil && !dialect.IsExport(d.Name)
}

// doubtTitle is for the later inputs of a stage, which can no longer be told to skip lines.
func doubtTitle(r specs.InputFormat, text []byte) logformat.InputError {
	if !mayHaveTitles(r.Dialect) {
		return ""
	}
	scan := newCSVScanner(r)
	if first, rest, _ := bytes.Cut(text, []byte{scan.lineEnd}); scan.isOwnHint(logformat.Trim(first)) {
		text = rest
	}
	g, _ := readGrid(scan, csvTop{text: text})
	if g.titles() == 0 {
		return ""
	}
	return logformat.InputError(fmt.Sprintf("the first row, %s, may be a title or data; take a title out of the file, or add --ignore-lines 0 for data",
		tabular.QuoteNames(headerCells(g.rows[0].cells[:1]))))
}

// grid is a sample without a header, as one separator divides it.
type grid struct {
	separator string
	rows      []sampledRow
	width     int // the commonest
	fitting   int // rows of that width
}

func readGrid(scan csvScanner, top csvTop) (g grid, err error) {
	g.separator = string(scan.separator)
	g.rows, err = sampleRows(scan, top.text, top.linesAbove)
	counts := map[int]int{}
	for _, row := range g.rows {
		width := len(row.cells)
		counts[width]++
		if counts[width] > g.fitting {
			g.width, g.fitting = width, counts[width]
		}
	}
	return g, err
}

// isWide reports whether most rows have the same several fields.
func (g grid) isWide() bool { return g.width > 1 && 2*g.fitting > len(g.rows) }

// titles counts the rows at the top that have only some words in their first cell, if no row below is like them.
// A spreadsheet pads a title to the width of its rows.
func (g grid) titles() int {
	isTitle := func(row sampledRow) bool {
		return filled(row.cells) == 1 && filled(row.cells[:1]) == 1 && !datumSyntax.Match(bytes.TrimSpace(row.cells[0]))
	}
	n := slices.IndexFunc(g.rows, func(row sampledRow) bool { return !isTitle(row) || g.width == 1 && row.followsBlank })
	if n <= 0 || n > maxTitles {
		return 0
	}
	isPadded := func(row sampledRow) bool { return len(row.cells) == g.width }
	followsBlank := func(row sampledRow) bool { return row.followsBlank }
	standsApart := g.width == 1 && g.rows[n].followsBlank && !slices.ContainsFunc(g.rows[n+1:], followsBlank)
	if slices.ContainsFunc(g.rows[:n], isPadded) && (standsApart || !slices.ContainsFunc(g.rows[n:], isTitle)) {
		return n
	}
	return 0
}

// bestGrid returns the sample as divided by the only separator that fits. Without a header, a comma in every row
// may be a separator or part of a number, so even csv has no usual one.
func bestGrid(r specs.InputFormat, top csvTop) (grid, error) {
	scan := newCSVScanner(r)
	usual, err := readGrid(scan, top)
	hasUsual := scan.export != nil || r.Format == "tsv"
	if len(usual.rows) > 0 && (r.Dialect.FieldsTerminatedBy != nil || len(r.Fields) == 1 || hasUsual && usual.isWide()) {
		return usual, nil
	}
	all := []grid{usual}
	for _, other := range otherScanners(r) {
		g, _ := readGrid(other, top)
		all = append(all, g)
	}
	wide := slices.DeleteFunc(all, func(g grid) bool { return !g.isWide() || len(r.Fields) > 0 && g.width != len(r.Fields) })
	switch {
	case len(wide) > 1:
		return usual, fmt.Errorf("both %q and %q fit as the separator; choose with --fields-terminated-by", wide[0].separator, wide[1].separator)
	case len(wide) == 1 && hasUsual && len(r.Fields) == 0:
		return usual, fmt.Errorf("the rows have %q and no %q; if that is the separator, add --fields-terminated-by %s; for one column, add --fields-terminated-by %s",
			wide[0].separator, usual.separator, logformat.ShellWord(wide[0].separator), logformat.ShellWord(usual.separator))
	case len(wide) == 1:
		return wide[0], nil
	case err != nil:
		return usual, fmt.Errorf("in the first row: %w", err)
	case len(usual.rows) == 0:
		return usual, errors.New("there is no row yet to count the fields in; check the file, and --ignore-lines")
	default:
		return usual, nil
	}
}

// unexpectedHeader is for a row that has the names of the fields.
func unexpectedHeader(cells [][]byte) error {
	return logformat.InputError(fmt.Sprintf("the row %s looks like a header, and the job reads files without one; if it is one, add --no-header=false%s; "+
		"if it is data, give the fields other names with --fields", tabular.QuoteNames(headerCells(cells)), tabular.UnlessStaged))
}
