package source

import (
	"bytes"
	"cmp"
	"io"
	"math"
	"slices"

	"stageload/transform/logformat"
)

// PieceReader reads on in a text for about so many bytes. A piece of lines ends with a line. One of
// framed records holds a whole one at least, and may end in another, which its reader must Unread.
type PieceReader struct {
	// IsCut is set once the piece has ended before the text.
	IsCut bool

	cursor *Cursor
	left   int64
	// With byLines, it is lines that are left, and not bytes.
	byLines bool
	lines   int64
}

// PieceBefore returns the text up to a line, which must be there.
func (c *Cursor) PieceBefore(line int64) *PieceReader {
	return &PieceReader{cursor: c, lines: line - 1 - c.extent.Lines, byLines: true}
}

func (p *PieceReader) readLines(buf []byte) (int, error) {
	next, err := p.cursor.peek(min(len(buf), 64<<10))
	p.IsCut = p.lines == 0
	if p.IsCut || len(next) == 0 {
		return 0, cmp.Or(err, io.EOF)
	}
	size := 0
	for line := range bytes.Lines(next) {
		size += len(line)
		if line[len(line)-1] == '\n' {
			p.lines--
		}
		if p.lines == 0 {
			break
		}
	}
	return p.cursor.Read(buf[:size])
}

// NextPiece returns the next piece of the text, or for size 0 all the rest.
func (c *Cursor) NextPiece(size int64) (*PieceReader, error) {
	if size == 0 {
		return &PieceReader{cursor: c, left: math.MaxInt64}, nil
	}
	for least := 256; c.Records.IsFramed(); least *= 2 {
		text, err := c.peek(least)
		if err != nil {
			return nil, err
		}
		if _, ended := c.Records.Next(text); ended || len(text) < least || least > 2*logformat.MaxLine {
			size = max(size, int64(least))
			break
		}
	}
	return &PieceReader{cursor: c, left: size}, nil
}

func (p *PieceReader) Read(buf []byte) (int, error) {
	if p.byLines {
		return p.readLines(buf)
	}
	c := p.cursor
	if p.left > 0 {
		n, err := c.Read(buf[:min(int64(len(buf)), p.left)])
		p.left -= int64(n)
		return n, err
	}
	next, err := c.peek(min(len(buf), headBytes))
	if err != nil {
		return 0, err
	}
	p.IsCut = len(next) > 0 && c.lastBytes == 0
	if p.IsCut || len(next) == 0 {
		return 0, io.EOF
	}
	if end := bytes.IndexByte(next, '\n'); end >= 0 {
		next = next[:end+1]
	}
	return c.Read(buf[:len(next)])
}

// Unread puts back the start of a framed record.
func (c *Cursor) Unread(start []byte) { c.ahead = slices.Concat(start, c.ahead) }
