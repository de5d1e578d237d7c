package delimited

import (
	"bytes"
	"fmt"

	"stageload/stage/specs"
	"stageload/transform/logformat"
	"stageload/transform/logformat/dialect"
)

// This file reads the rows that a program has exported, of which none is a title, a total or padding.

const errAfterEnd logformat.InputError = `a row follows the line \. which ends the data; load each table's rows from a file of their own`

// parseExport reads a trimmed record below the header.
func (p *csvParser) parseExport(line []byte) (logformat.Record, error) {
	cells, err := p.scan.split(line)
	switch name := p.inputFormat.Dialect.Name; {
	case p.state.Ended && len(line) > 0:
		return nil, errAfterEnd
	case p.state.Ended:
		return nil, logformat.ErrSkipped
	case name == specs.PostgresText && string(line) == dialect.EndOfData:
		p.state.Ended = true
		return nil, p.skipLine()
	case err != nil:
		return nil, err
	case name == specs.Hive && len(cells) != len(p.header.cells):
		// The line before or after this one may be the other part of its row, and have enough fields.
		return nil, logformat.InputError(fmt.Sprintf("the row has %d fields, and the table %d; Hive writes a newline or a separator in a value as it is, "+
			"so the rows cannot be told apart; take those out of the values, or export the table as Parquet", len(cells), len(p.header.cells)))
	case len(line) == 0 && len(p.header.cells) > 1:
		return nil, logformat.ErrSkipped
	case p.header.resembles(cells):
		return nil, p.repeated(cells)
	}
	return p.arrange(cells)
}

// mayEnd reports whether some records may have the line that ends PostgreSQL's data.
func (p *csvParser) mayEnd(records []byte) bool {
	const end = dialect.EndOfData
	return p.inputFormat.Dialect.Name == specs.PostgresText && (bytes.HasPrefix(records, []byte(end)) || bytes.Contains(records, []byte("\n"+end)))
}

// readExport is bestTable for an export, whose first row is its header. It has the program's own separator,
// unless only another divides it.
func readExport(r specs.InputFormat, top csvTop) (csvTable, error) {
	usual := readTable(newCSVScanner(r), top, r.Fields)
	if r.Dialect.FieldsTerminatedBy != nil || usual.isWide {
		return usual, usual.fault
	}
	for _, scan := range otherScanners(r) {
		if t := readTable(scan, top, r.Fields); t.isWide && t.fault == nil {
			return t, nil
		}
	}
	return usual, usual.fault
}
