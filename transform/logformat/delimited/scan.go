package delimited

import (
	"bytes"
	"errors"

	"stageload/transform/logformat"
	"stageload/transform/logformat/dialect"
	"stageload/transform/logformat/tabular"
)

const (
	errStrayQuote logformat.InputError = "a quote in the record that starts here runs over later lines, and does not end with a field; " +
		"fix it, or if quotes are plain text add --fields-enclosed-by ''"
	errLineFeed logformat.InputError = `its lines end in LF or CRLF, and the stage's in CR alone; save it like the others, or give it a stage of its own`
)

var errAfterQuote = errors.New("text follows a closing quote; double the quotes inside a field, " +
	"or if quotes are plain text add --fields-enclosed-by ''")

// csvScanner finds records and cells as RFC 4180 has them. A quote is special only at the start
// of a cell, and spaces around a quoted cell are no part of it.
type csvScanner struct {
	separator []byte
	quote     []byte // one byte, or none
	lineEnd   byte
	spaced    bool // a space after a separator belongs to it
	// null is the text for NULL, without any quotes.
	null string
	// export, if set, does the scanner's work.
	export *dialect.Syntax

	row    dialect.Row // marks the cells that are empty, or are the text for NULL
	quoted int         // cells of the row
}

// cut returns the length of the record that starts text, or 0 if its newline is not there.
func (s *csvScanner) cut(text []byte) int {
	if s.export != nil {
		return s.export.Cut(text)
	}
	end := bytes.IndexByte(text, s.lineEnd)
	if end < 0 || len(s.quote) == 0 {
		return end + 1
	}
	for at := 0; ; {
		n := bytes.IndexByte(text[at:end], s.quote[0])
		if n < 0 {
			return end + 1
		}
		opens := s.startsCell(text[at:at+n], at == 0)
		at += n + 1
		if !opens {
			continue
		}
		n, _ = s.closing(text[at:])
		if n < 0 {
			return 0
		}
		at += n + 1
		if at > end {
			n = bytes.IndexByte(text[at:], s.lineEnd)
			if n < 0 {
				return 0
			}
			end = at + n
		}
	}
}

// startsCell reports whether a cell starts after some text that has no quote.
func (s *csvScanner) startsCell(before []byte, startsRecord bool) bool {
	if len(s.separator) == 1 && len(before) > 0 && before[len(before)-1] == s.separator[0] {
		return true
	}
	if startsRecord && len(before) > 0 {
		before = bytes.TrimPrefix(bytes.TrimLeft(before, "\x00"), []byte("\uFEFF"))
	}
	for starts := startsRecord; ; starts = true {
		_, after, found := bytes.Cut(before, s.separator)
		if !found {
			return starts && len(s.skipSpaces(before)) == 0
		}
		before = after
	}
}

func (s *csvScanner) skipSpaces(text []byte) []byte {
	for len(text) > 0 && text[0] == ' ' && !bytes.HasPrefix(text, s.separator) {
		text = text[1:]
	}
	return text
}

// closing returns the index of the first quote that is not doubled, or -1.
func (s *csvScanner) closing(text []byte) (index int, anyDoubled bool) {
	for at := 0; ; at, anyDoubled = at+2, true {
		n := bytes.IndexByte(text[at:], s.quote[0])
		if n < 0 {
			return -1, false
		}
		at += n
		if at+1 == len(text) || text[at+1] != s.quote[0] {
			return at, anyDoubled
		}
	}
}

// split returns the cells of a trimmed record, which are valid until the next call.
func (s *csvScanner) split(record []byte) ([][]byte, error) {
	if s.export != nil {
		err := s.export.Split(record, &s.row)
		return s.row.Cells, err
	}
	s.row.Reset()
	s.quoted = 0
	cells, separator := s.row.Cells, s.separator[0]
	isSimple := len(s.separator) == 1 && s.lineEnd == '\n' && (len(s.quote) == 0 || s.quote[0] == '"')
	for rest, more := record, true; more; {
		var cell []byte
		quotedBefore := s.quoted
		if isSimple && len(rest) > 0 && rest[0] > '"' { // as most cells are, so it has no quote or space to look at
			if at := bytes.IndexByte(rest, separator); at >= 0 {
				cell, rest = rest[:at], rest[at+1:]
			} else {
				cell, more = rest, false
			}
		} else if text := s.skipSpaces(rest); len(text) == 0 || len(s.quote) == 0 || text[0] != s.quote[0] {
			if s.spaced && len(cells) > 0 && len(text) < len(rest) {
				rest = rest[1:]
			}
			cell, rest, more = tabular.CutCell(rest, s.separator)
			if s.lineEnd == '\r' && bytes.IndexByte(cell, '\n') >= 0 {
				return nil, errLineFeed
			}
		} else if cell, rest = s.unquote(text[1:]); cell == nil {
			return nil, tabular.ErrOpenQuote
		} else if rest, more = bytes.CutPrefix(s.skipSpaces(rest), s.separator); !more && len(rest) > 0 {
			// As one reject, such a record would hide any number of good rows.
			if bytes.IndexByte(record, s.lineEnd) >= 0 {
				return nil, errStrayQuote
			}
			return nil, errAfterQuote
		}
		if len(cells) == tabular.MaxCells {
			return nil, dialect.ErrTooManyCells
		}
		if len(cell) == 0 || len(cell) == len(s.null) && cell[0] == s.null[0] && string(cell) == s.null {
			s.row.Marks = append(s.row.Marks, dialect.Mark{Cell: len(cells), Quoted: s.quoted > quotedBefore})
		}
		cells = append(cells, cell)
	}
	s.row.Cells = cells
	return cells, nil
}

// trim takes off a record's ending, and whatever else is no part of it.
func (s *csvScanner) trim(record []byte) []byte {
	if s.export != nil {
		return s.export.Trim(record)
	}
	return logformat.Trim(record)
}

// markNulls finds the marked cells that are written as null is, with or without quotes.
func (s *csvScanner) markNulls(null string) {
	text, isQuoted := s.withoutQuotes(null)
	for i, mark := range s.row.Marks {
		s.row.Marks[i].IsNull = mark.Quoted == isQuoted && string(s.row.Cells[mark.Cell]) == text
	}
}

func (s *csvScanner) withoutQuotes(text string) (_ string, isQuoted bool) {
	if n := len(text); len(s.quote) > 0 && n > 1 && text[0] == s.quote[0] && text[n-1] == s.quote[0] {
		return text[1 : n-1], true
	}
	return text, false
}

// unquote returns the cell that follows an opening quote, or nil if it is not closed.
func (s *csvScanner) unquote(text []byte) (cell, rest []byte) {
	s.quoted++
	end, anyDoubled := s.closing(text)
	if end < 0 {
		return nil, nil
	}
	cell, rest = text[:end], text[end+1:]
	if !anyDoubled {
		return cell, rest
	}
	start := len(s.row.Decoded)
	for n := bytes.IndexByte(cell, s.quote[0]); n >= 0; n = bytes.IndexByte(cell, s.quote[0]) {
		s.row.Decoded, cell = append(s.row.Decoded, cell[:n+1]...), cell[n+2:]
	}
	s.row.Decoded = append(s.row.Decoded, cell...)
	return s.row.Decoded[start:], rest
}

func isBlank(cell []byte) bool { return len(bytes.TrimSpace(cell)) == 0 }

// filled counts the cells that are not blank, up to two.
func filled(cells [][]byte) (n int) {
	for i := 0; i < len(cells) && n < 2; i++ {
		if !isBlank(cells[i]) {
			n++
		}
	}
	return n
}
