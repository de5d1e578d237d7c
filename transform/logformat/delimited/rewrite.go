package delimited

import (
	"bytes"
	"slices"
	"strings"

	"stageload/transform/logformat"
	"stageload/transform/logformat/dialect"
)

func (p *csvParser) LacksHeader() bool { return p.header == nil || p.state.Ignored < p.ignore }

func (p *csvParser) Header() string {
	cells := make([]string, len(p.state.Header))
	for i, cell := range p.state.Header {
		cells[i] = p.scan.spell([]byte(cell), false)
	}
	return p.join(cells)
}

func (p *csvParser) Rearrange(record []byte, to logformat.Parser) ([]byte, bool) {
	target, _ := to.(*csvParser)
	cells, err := p.scan.splitSpelled(record)
	if err != nil || len(cells) != len(p.header.Names) || len(cells) != len(target.header.cells) {
		return nil, false
	}
	moved := make([]string, len(cells))
	for i, name := range p.header.Names {
		at := slices.IndexFunc(target.header.Names, func(other string) bool { return strings.EqualFold(other, name) })
		if at < 0 {
			return nil, false
		}
		moved[at] = cells[i]
	}
	return []byte(target.join(moved)), true
}

// splitSpelled returns the cells of a record, each written so that it reads the same at any place in a row.
func (s csvScanner) splitSpelled(record []byte) ([]string, error) {
	s.row = dialect.Row{KeepsRaw: true}
	cells, err := s.split(s.trim(record))
	spelled := make([]string, len(cells))
	for i, cell := range cells {
		spelled[i] = string(cell)
		if s.export == nil { // the quotes of a marked cell may tell NULL from text
			spelled[i] = s.spell(cell, slices.Contains(s.row.Marks, dialect.Mark{Cell: i, Quoted: true}))
		}
	}
	return spelled, err
}

// spell writes a cell so that split returns it.
func (s *csvScanner) spell(cell []byte, isQuoted bool) string {
	quote := string(s.quote)
	if quote != "" && (isQuoted || bytes.ContainsAny(cell, "\r\n"+quote+string(s.separator)) || bytes.HasPrefix(cell, []byte(" "))) {
		return quote + strings.ReplaceAll(string(cell), quote, quote+quote) + quote
	}
	return string(cell)
}

// join writes cells that are spelled.
func (p *csvParser) join(cells []string) string {
	if p.state.Spaced {
		return strings.Join(cells, string(p.scan.separator)+" ")
	}
	return strings.Join(cells, string(p.scan.separator))
}

var (
	_ logformat.Headed     = (*csvParser)(nil)
	_ logformat.Rearranger = (*csvParser)(nil)
)
