package dialect

import (
	"bytes"

	"stageload/transform/logformat"
	"stageload/transform/logformat/tabular"
)

const (
	errOpenQuote logformat.InputError = "a quote in the record that starts here is never closed; export the file again, or check --dialect"
	errQuoting   logformat.InputError = `a field in quotes is not escaped as this --dialect has it; if the file writes a quote as "", ` +
		`add --fields-escaped-by '"', and if as \", add --fields-escaped-by '\\'`
)

// cutQuoted is Cut for a text whose first newline is at end.
func (s *Syntax) cutQuoted(text []byte, end int) int {
	for at := 0; ; {
		n := bytes.IndexByte(text[at:end], s.quote[0])
		if n < 0 {
			return end + 1
		}
		opens := at+n == 0 || bytes.HasSuffix(text[at:at+n], s.Separator)
		at += n + 1
		if !opens {
			continue
		}
		if n, _ = s.closing(text[at:]); n < 0 {
			return 0
		}
		at += n + 1
		if at > end {
			n = bytes.IndexByte(text[at:], '\n')
			if n < 0 {
				return 0
			}
			end = at + n
		}
	}
}

// closing returns the index of the first quote that is not escaped, or -1.
func (s *Syntax) closing(text []byte) (index int, hasEscapes bool) {
	quote, escape := s.quote[0], s.escape[0]
	for at := 0; ; at++ {
		n := bytes.IndexByte(text[at:], quote)
		if n < 0 {
			return -1, false
		}
		before := text[at : at+n]
		at += n
		switch {
		case escape == quote && at+1 < len(text) && text[at+1] == quote:
			at++
		case escape == quote:
			return at, hasEscapes
		case countAtEnd(before, escape)%2 == 0:
			return at, hasEscapes || bytes.IndexByte(before, escape) >= 0
		}
		hasEscapes = true
	}
}

func countAtEnd(text []byte, c byte) (n int) {
	for n < len(text) && text[len(text)-1-n] == c {
		n++
	}
	return n
}

func (s *Syntax) splitQuoted(rest []byte, row *Row) (err error) {
	for more := true; more; {
		var raw, cell []byte
		isQuoted := len(rest) > 0 && rest[0] == s.quote[0]
		if !isQuoted {
			raw, rest, more = tabular.CutCell(rest, s.Separator)
			cell = raw
		} else {
			if raw, cell, err = s.unquote(rest, row); err != nil {
				return err
			}
			if rest, more = bytes.CutPrefix(rest[len(raw):], s.Separator); !more && len(rest) > 0 {
				return errQuoting
			}
		}
		isNull := bytes.Equal(raw, s.null) || s.nullMayBeQuoted && bytes.Equal(cell, s.null)
		if isNull || isQuoted && len(cell) == 0 {
			row.Marks = append(row.Marks, Mark{Cell: len(row.Cells), Quoted: isQuoted, IsNull: isNull})
		}
		if row.KeepsRaw {
			cell = raw
		}
		if len(row.Cells) == tabular.MaxCells {
			return ErrTooManyCells
		}
		row.Cells = append(row.Cells, cell)
	}
	return nil
}

// unquote returns the quoted cell that starts text, as it is written and decoded.
func (s *Syntax) unquote(text []byte, row *Row) (raw, cell []byte, err error) {
	end, hasEscapes := s.closing(text[1:])
	if end < 0 {
		return nil, nil, errOpenQuote
	}
	raw, cell = text[:end+2], text[1:end+1]
	if !hasEscapes {
		return raw, cell, nil
	}
	start := len(row.Decoded)
	for n := bytes.IndexByte(cell, s.escape[0]); n >= 0; n = bytes.IndexByte(cell, s.escape[0]) {
		escaped := cell[n+1] // as closing has found the quote after it
		if escaped != s.quote[0] && escaped != s.escape[0] {
			return nil, nil, errQuoting
		}
		row.Decoded, cell = append(append(row.Decoded, cell[:n]...), escaped), cell[n+2:]
	}
	row.Decoded = append(row.Decoded, cell...)
	return raw, row.Decoded[start:], nil
}
