package source

import (
	"io"

	"stageload/transform/logformat"
)

// rereadHeaders is discard from the start of the text, for an extent whose state is unknown. It parses
// the records that may be headers, and so leaves the reader in the state in which to go on.
func (c *Cursor) rereadHeaders(n int64) error {
	c.Records.SetState("")
	for window := int64(256 << 10); n > 0; {
		text, err := c.peek(int(min(n, window)))
		if err != nil {
			return err
		}
		size := int64(c.parseHeaders(text))
		switch {
		case len(text) == 0:
			return io.EOF
		case size > 0:
		case int64(len(text)) == window && window <= logformat.MaxLine:
			window *= 2
			continue
		default: // a line that is too long to be a header, or a text that is not the staged one
			size = int64(len(text))
		}
		if err := c.discard(size); err != nil {
			return err
		}
		n -= size
	}
	return nil
}

// parseHeaders returns the size of the whole records that start a text.
func (c *Cursor) parseHeaders(text []byte) (size int) {
	for size < len(text) {
		record, ended := c.Records.Next(text[size:])
		if !ended {
			break
		}
		if c.Records.MayChange(record) {
			_, _ = c.Records.Parse(record) // It was judged when it was staged.
		}
		size += len(record)
	}
	return size
}
