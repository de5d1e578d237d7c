package delimited

import (
	"bytes"
	"fmt"
	"slices"

	"stageload/stage/specs"
	"stageload/transform/logformat"
	"stageload/transform/logformat/dialect"
	"stageload/transform/logformat/tabular"
)

// This file looks for the signs that a file is in a dialect which the job does not name.

const (
	asItStands = "--dialect excel"

	errBackslashes logformat.InputError = `a field in quotes has \" or \\, which may be escapes or plain text; if they are escapes, as Spark writes them, ` +
		"add --dialect spark" + tabular.UnlessStaged + "; if a backslash is only a backslash, add " + asItStands
	errQuotedNulls logformat.InputError = `the file has "" in a column of numbers or times, as Spark before 3.3 writes NULL, so "" in a column of text ` +
		`may be NULL too; for NULL, add --null '""'` + tabular.UnlessStaged + "; for empty text, add --null ''; to keep both, export it with the option nullValue"
)

// The ways in which an empty cell is written.
const (
	bareEmpty = 1 << iota
	quotedEmpty
)

// signs is what a parser needs in order to doubt its dialect.
type signs struct {
	// doubts says that no dialect is named. A stage of format 1 keeps the reading that its rows have.
	doubts bool
	spark  *dialect.Syntax
	other  dialect.Row // the record at hand, as Spark would mean it

	uses    []logformat.Use
	binary  []int   // the fields that fill binary columns
	empties []uint8 // by field, the ways in which it has been empty
}

func newSigns(r specs.InputFormat, scan csvScanner) signs {
	return signs{
		doubts: r.Dialect.Name == "" && r.Revision > 0,
		spark:  dialect.New(specs.Dialect{Name: specs.Spark, FieldsTerminatedBy: new(string(scan.separator)), FieldsEnclosedBy: new(string(scan.quote))}),
		uses:   make([]logformat.Use, len(r.Fields)), empties: make([]uint8, len(r.Fields)),
	}
}

func (p *csvParser) SetUses(byField []logformat.Use) {
	copy(p.signs.uses, byField)
	p.signs.binary = tabular.BinaryFields(p.signs.uses)
}

// mayBeSpark reports whether a record that has quotes gives other values, or any at all, if backslashes escape.
func (p *csvParser) mayBeSpark(record []byte, fault error) bool {
	if !p.signs.doubts || p.scan.quoted == 0 || bytes.IndexByte(record, '\\') < 0 {
		return false
	}
	spark, other := p.signs.spark, &p.signs.other
	if fault != nil && bytes.Contains(record, []byte{'\\', p.scan.quote[0]}) {
		return true // the record may even end elsewhere
	}
	return spark.Split(logformat.Trim(record), other) == nil && len(other.Decoded) > 0 && len(other.Cells) == len(p.header.cells)
}

// reviewValues judges the row that Parse has just read.
func (p *csvParser) reviewValues(line []byte) error {
	row := &p.scan.row
	for _, mark := range row.Marks {
		field := p.header.fieldOf(mark.Cell)
		if field < 0 || mark.IsNull {
			continue
		}
		if err := p.reviewMarked(row.Cells[mark.Cell], mark.Quoted, field); err != nil {
			return err
		}
	}
	if !p.signs.doubts {
		return nil
	}
	for _, field := range p.signs.binary {
		if name := dialect.BinarySpeller(p.record[field]); name != "" {
			return tabular.SpelledBinary(p.inputFormat.Fields[field], p.record[field], "--dialect "+string(name), asItStands)
		}
	}
	if p.scan.separator[0] == '\t' && dialect.HasOnlyEscapesOfCopy(line) {
		return copyEscapes(p.positions == nil)
	}
	return nil
}

// reviewMarked judges a cell that the scanner has marked, and that is not NULL.
func (p *csvParser) reviewMarked(cell []byte, isQuoted bool, field int) error {
	use, null := &p.signs.uses[field], p.inputFormat.Dialect.Null
	switch {
	case len(cell) == 0 && isQuoted:
		p.signs.empties[field] |= quotedEmpty
	case len(cell) == 0:
		p.signs.empties[field] |= bareEmpty
	}
	switch {
	case !p.signs.doubts || !use.Text && !use.Binary && !use.Typed || len(use.Nulls) > 0 && use.TakesForNull(string(cell)):
		return nil
	case null == nil && string(cell) == `\N`:
		return logformat.InputError(fmt.Sprintf(`the field %q is \N, which may be NULL or text; for NULL, add --null '%s', or --dialect postgres-text `+
			"or hive if one of those wrote the file%s; for text, add %s", p.inputFormat.Fields[field], p.scan.spell(cell, isQuoted), tabular.UnlessStaged, asItStands))
	case null != nil && string(cell) == *null && p.scan.quoted == len(p.scan.row.Cells):
		return logformat.InputError(fmt.Sprintf("the field %q has the text of --null in quotes, like every field of its row, so it may be NULL or text; "+
			"for NULL, put the quotes into --null, as in %q%s; for text, add %s", p.inputFormat.Fields[field], p.scan.spell(cell, true), tabular.UnlessStaged, asItStands))
	default:
		return nil
	}
}

func (p *csvParser) TakeClues() (clues logformat.Clues) {
	for field, ways := range p.signs.empties {
		use := p.signs.uses[field]
		keepsEmpty := (use.Text || use.Binary) && !use.TakesForNull("")
		switch {
		case ways == 0 || p.inputFormat.Dialect.Null != nil:
		case p.signs.doubts && keepsEmpty:
			clues = append(clues, logformat.Clue{Doubt: twoEmpties(p.inputFormat.Fields[field]), First: ways&bareEmpty != 0, Second: ways&quotedEmpty != 0})
		case p.inputFormat.Dialect.Name == specs.Spark:
			clues = append(clues, logformat.Clue{Doubt: errQuotedNulls, First: use.Typed, Second: keepsEmpty && !use.NotNull})
		}
	}
	clear(p.signs.empties)
	return clues
}

func copyEscapes(hasHeader bool) logformat.InputError {
	asEscapes := "add --dialect postgres-text or use --format mysql"
	if hasHeader {
		asEscapes = "add --dialect postgres-text --no-header=false, or use --format mysql --ignore-lines 1"
	}
	return logformat.InputError(`the row has a backslash as in \t, \n or \\, which may be an escape or plain text; if it is an escape, ` +
		asEscapes + tabular.UnlessStaged + "; if a backslash is only a backslash, add " + asItStands)
}

func twoEmpties(field string) logformat.InputError {
	return logformat.InputError(fmt.Sprintf(`the field %q is "" in some rows and has nothing in others, which may be NULL or empty text; `+
		"for NULL, add --dialect postgres or spark, or --null ''%s; for empty text, add %s", field, tabular.UnlessStaged, asItStands))
}

// fieldOf returns the field that a cell gives, or -1.
func (h *csvHeader) fieldOf(cell int) int {
	if cell < len(h.Source) && h.Source[cell] == cell {
		return cell
	}
	return slices.Index(h.Source, cell)
}

var _ logformat.UseReviewer = (*csvParser)(nil)
