package parquettext

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/bits"
	"time"

	"stageload/shards"
	"stageload/stage/chunk"
	"stageload/stage/specs"
	"stageload/transform/logformat"
	"stageload/transform/logformat/tabular"
)

// Format is parquet. A field has the type that the stage's schema gives it, or else is text.
func Format(r specs.InputFormat, _ *time.Location) (logformat.Format, error) {
	format := tabular.Format(r.Fields, func() logformat.Parser {
		return &parser{inputFormat: r, record: make(logformat.Record, len(r.Fields))}
	})
	format.IsParquet, format.Decodes, format.LineEnd = true, true, "\n"
	for field, at := range tabular.NewMatch(shards.Layout{Columns: r.Schema}.ColumnNames(), r.Fields).Source {
		if at >= 0 {
			format.Columns[field].Type = r.Schema[at].Type
		}
	}
	return format, nil
}

// parser has the header's line as its state.
type parser struct {
	tabular.Unread
	inputFormat specs.InputFormat

	state  string
	match  tabular.Match
	cells  [][]byte
	record logformat.Record
	values []byte // backs the cells that had escapes
}

func (p *parser) State() string         { return p.state }
func (p *parser) MayChange([]byte) bool { return p.LacksHeader() }
func (p *parser) Lacks(field int) bool  { return p.match.Lacks(field) }
func (p *parser) LacksHeader() bool     { return p.state == "" }
func (p *parser) Cut(text []byte) int   { return bytes.IndexByte(text, '\n') + 1 }

func (p *parser) Header() string { return tabular.QuoteNames(p.match.Names[:len(p.cells)]) }

func (p *parser) SetState(state string) {
	if state != p.state {
		p.state, p.cells = "", nil
		_ = p.readHeader([]byte(state)) // it was checked when it was first read
	}
}

func (p *parser) readHeader(line []byte) error {
	h, err := parseHeader(line)
	if err != nil {
		return err
	}
	p.match = h.match(p.inputFormat.Fields)
	for _, name := range append(p.match.Unknown(), h.unreadFolders(p.match, p.inputFormat.Path)...) {
		p.Add(name)
	}
	if err := h.check(p.match, p.inputFormat); err != nil {
		return err
	}
	p.state, p.cells = string(line), make([][]byte, len(h.Columns))
	return logformat.ErrSkipped
}

func (p *parser) Finish() error {
	if p.LacksHeader() {
		return ErrNotParquet
	}
	return nil
}

func (p *parser) Parse(record []byte) (logformat.Record, error) {
	if p.LacksHeader() {
		return nil, p.readHeader(record)
	}
	if n := p.split(bytes.TrimSuffix(record, []byte{'\n'})); n != len(p.cells) {
		return nil, fmt.Errorf("the row has %d fields, and the header %d", n, len(p.cells))
	}
	for i, cell := range p.match.Source {
		p.record[i] = nil
		if cell >= 0 {
			p.record[i] = p.cells[cell]
		}
	}
	return p.record, nil
}

// longCell is the length from which the end of a cell is found sooner by bytes.IndexByte than eight bytes at a time.
const longCell = 24

// split cuts a line into as many cells as there are, and returns how many values it has.
func (p *parser) split(line []byte) int {
	cells, n, start := p.cells, 0, 0
	for at := 0; at < len(line); at += 8 {
		tabs := tabsAt(line, at)
		if tabs == 0 && at-start >= longCell {
			skipped := bytes.IndexByte(line[at:], '\t')
			if skipped < 0 {
				break
			}
			at += skipped
			tabs = tabsAt(line, at)
		}
		for ; tabs != 0; tabs &= tabs - 1 {
			end := at + bits.TrailingZeros64(tabs)/8
			if n < len(cells) {
				cells[n] = line[start:end]
			}
			n, start = n+1, end+1
		}
	}
	if n == len(cells)-1 {
		cells[n] = line[start:]
		p.unescape(line)
	}
	return n + 1
}

// tabsAt returns a word with the high bit set in each of the next eight bytes that is a tab.
func tabsAt(line []byte, at int) uint64 {
	const ones, lows = 0x0101010101010101, 0x7F7F7F7F7F7F7F7F
	var word uint64
	if len(line)-at >= 8 {
		word = binary.LittleEndian.Uint64(line[at:])
	} else {
		for i, c := range line[at:] {
			word |= uint64(c) << (8 * i)
		}
	}
	word ^= ones * '\t'
	return ^(word&lows + lows | word | lows)
}

// unescape gives their values to the cells of a line that have a backslash.
func (p *parser) unescape(line []byte) {
	p.values = p.values[:0]
	for i, end := 0, -1; end < len(line); i++ { // end is that of the cell before
		skipped := bytes.IndexByte(line[end+1:], '\\')
		if skipped < 0 {
			return
		}
		backslash := end + 1 + skipped
		for end += 1 + len(p.cells[i]); end <= backslash; end += 1 + len(p.cells[i]) {
			i++
		}
		if string(p.cells[i]) == chunk.Null {
			p.cells[i] = nil
		} else {
			start := len(p.values)
			p.values = chunk.AppendValue(p.values, p.cells[i])
			p.cells[i] = p.values[start:]
		}
	}
}
