package delimited

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"stageload/transform/logformat"
	"stageload/transform/logformat/tabular"
)

// This file reads the top of an input, which is its header and any titles, and knows those when they come again.

// A header may have this many titles above it, of this many bytes.
const (
	maxTitles = 10
	maxTitle  = 1 << 10
)

func (p *csvParser) noHeader() error {
	return logformat.InputError(fmt.Sprintf("no header with the columns %s is at the top of the file; add it, or skip what is above it with --ignore-lines",
		tabular.QuoteNames(p.inputFormat.Fields)))
}

// readTop reads a line that is the header, or above it.
func (p *csvParser) readTop(line []byte) error {
	if err := tabular.EncodingFault(line); err != nil {
		return err
	}
	cells, err := p.scan.split(line)
	if err != nil {
		return logformat.InputError(err.Error())
	}
	if filled(cells) == 0 {
		return logformat.ErrSkipped
	}
	header := newCSVHeader(headerCells(cells), p.inputFormat.Fields)
	_, isHint := separatorHint(line)
	switch other := p.otherSeparator(line); {
	case header.HasEnough() && !isHint:
		if err := cmp.Or(header.Check(p.inputFormat, "the header"), p.checkTitles(header)); err != nil {
			p.noteUnknown(header) // A run may yet find columns for them.
			return err
		}
		p.setHeader(header)
		p.state.Quoted = len(p.scan.quote) > 0 && bytes.HasPrefix(line, p.scan.quote)
		p.state.Spaced = p.scan.export == nil && len(cells) > 1 && bytes.Count(line, append(slices.Clip(p.scan.separator), ' ')) >= len(cells)-1 &&
			bytes.Count(line, p.scan.separator) == len(cells)-1
		p.scan.spaced = p.state.Spaced
	case other != "":
		return logformat.InputError(fmt.Sprintf("its fields are separated by %q, and the stage's by %q; save it like the others, or give it a stage of its own",
			other, p.scan.separator))
	case filled(cells) > 1 && !isHint:
		return logformat.InputError(fmt.Sprintf("the header has %s, and hardly any of the columns %s; "+
			"add or fix it, or skip what is above it with --ignore-lines; files that have none need --no-header and a stage of their own",
			tabular.QuoteNames(header.Names), tabular.QuoteNames(p.inputFormat.Fields)))
	case len(p.state.Titles) == maxTitles || len(line) > maxTitle:
		return p.noHeader()
	default:
		p.state.Titles = append(p.state.Titles, bytes.Clone(line))
	}
	return p.skipLine()
}

// checkTitles refuses titles above a header of one column, since they look just like its rows.
func (p *csvParser) checkTitles(header *csvHeader) error {
	isTitle := func(line []byte) bool {
		_, isHint := separatorHint(line)
		return !isHint
	}
	if p.inputFormat.Revision == 0 || len(header.cells) > 1 || !slices.ContainsFunc(p.state.Titles, isTitle) {
		return nil
	}
	return logformat.InputError(fmt.Sprintf("the lines above %s may be titles, or rows of a file that has no header; "+
		"put the header on the first line, and take out any titles", tabular.QuoteNames(header.Names)))
}

// otherSeparator returns one with which a line would be the header, or "".
func (p *csvParser) otherSeparator(line []byte) string {
	for _, separator := range separators {
		scan := csvScanner{separator: []byte(separator), quote: p.scan.quote, lineEnd: p.scan.lineEnd}
		if cells, _ := scan.split(line); len(cells) > 1 && newCSVHeader(headerCells(cells), p.inputFormat.Fields).HasEnough() {
			return separator
		}
	}
	return ""
}

// isTitle knows the titles again, as they come in files that were joined.
func (p *csvParser) isTitle(line []byte) bool {
	return slices.ContainsFunc(p.state.Titles, func(title []byte) bool { return bytes.Equal(title, line) })
}

// repeated judges a row that resembles the header.
func (p *csvParser) repeated(cells [][]byte) error {
	titleIsLikeRow := func(title []byte) bool {
		_, isHint := separatorHint(title)
		return !isHint && bytes.Count(title, p.scan.separator)+1 >= len(p.header.Names)
	}
	switch {
	case p.positions != nil:
		return unexpectedHeader(cells)
	case !p.header.equals(cells):
		return logformat.InputError("this looks like a second header, with other columns or another order; " +
			"load the files that were joined one by one, or if it is data use --format mysql")
	case len(p.header.Names) == 1:
		return errors.New("the line is the same as the header, and with one column it may be either")
	case slices.ContainsFunc(p.state.Titles, titleIsLikeRow):
		return logformat.InputError("the header comes again, and a title above it cannot be told from a row; load the files that were joined one by one")
	default:
		return logformat.ErrSkipped
	}
}

// separatorHint reads the line sep=; by which Excel is told the separator.
func separatorHint(line []byte) (separator string, ok bool) {
	if len(line) > maxTitle || bytes.IndexByte(line[:min(len(line), len(`"sep=`))], '=') < 0 {
		return "", false
	}
	separator, ok = strings.CutPrefix(strings.ToLower(strings.Trim(string(line), `"`)), "sep=")
	if !ok || separator == "" || strings.Trim(separator, separator[:1]) != "" {
		return "", false
	}
	return separator[:1], true
}
