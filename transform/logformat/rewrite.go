package logformat

import (
	"bytes"
	"slices"
	"strings"
)

// This file writes records of several inputs into one file, in which each reads as it did in its own.

// LacksHeader reports whether skipped lines alone have not told the reader how to read the next
// record. In a W3C log with no dates, the rows above it count too.
func (r *Reader) LacksHeader() bool {
	switch p := r.parser.(type) {
	case *csvParser:
		return p.header == nil
	case *loadParser:
		return p.ignored < p.ignore
	case *extendedParser:
		return p.fields == nil || p.fields.date < 0
	default:
		return false
	}
}

// Header describes the reader's state. Records under one description can share a file as they are.
func (r *Reader) Header() string {
	switch p := r.parser.(type) {
	case *csvParser:
		return p.join(p.state.Header)
	case *extendedParser:
		if p.fields == nil {
			return "no #Fields line"
		}
		return "#Fields lines"
	default:
		return ""
	}
}

// Directives returns the lines that put a reader into this one's state anywhere in a file, if
// the format has such lines.
func (r *Reader) Directives() (lines []string) {
	p, ok := r.parser.(*extendedParser)
	if !ok || p.fields == nil {
		return nil
	}
	if p.fields.date < 0 && p.day != "" {
		lines = append(lines, dateDirective+" "+string(p.day)+":00:00")
	}
	return append(lines, fieldsDirective+" "+p.fields.text)
}

// Rearrange returns a trimmed record with its cells in the order of another reader's header. It
// reports false unless both headers have the same names, and the record a cell for each.
func (r *Reader) Rearrange(record []byte, to *Reader) ([]byte, bool) {
	from, ok := r.parser.(*csvParser)
	if !ok {
		return nil, false
	}
	target, _ := to.parser.(*csvParser)
	cells, err := from.scan.split(record)
	if err != nil || len(cells) != len(from.header.names) || len(cells) != len(target.header.cells) {
		return nil, false
	}
	moved := make([]string, len(cells))
	for i, name := range from.header.names {
		at := slices.IndexFunc(target.header.names, func(other string) bool { return strings.EqualFold(other, name) })
		if at < 0 {
			return nil, false
		}
		moved[at] = string(cells[i])
	}
	return []byte(target.join(moved)), true
}

// join writes cells so that split returns them.
func (p *csvParser) join(cells []string) string {
	quote, separator := string(p.scan.quote), string(p.scan.separator)
	if p.state.Spaced {
		separator += " "
	}
	var record bytes.Buffer
	for i, cell := range cells {
		if i > 0 {
			record.WriteString(separator)
		}
		if quote != "" && (strings.ContainsAny(cell, "\r\n"+quote+string(p.scan.separator)) || strings.HasPrefix(cell, " ")) {
			cell = quote + strings.ReplaceAll(cell, quote, quote+quote) + quote
		}
		record.WriteString(cell)
	}
	return record.String()
}
