package source

import (
	"bytes"
	"errors"
	"slices"

	"stageload/stage/chunk"
	"stageload/stage/fingerprint"
	"stageload/transform/logformat"
	"stageload/transform/logformat/foreign"
	"stageload/transform/plan"
)

// These define the heads that ledgers hold, so they are part of the stage's format.
const (
	headBytes = 4 << 10
	// headWindow is how far into a file its head may lie.
	headWindow = 1 << 20
)

// head is what the first 4 KiB of records say of a text.
type head struct {
	start       plan.Start
	unended     bool
	looseHashes []uint32
	shapes      []logformat.Shape // of its rows
	example     foreign.Example
	// The first row starts at offset, and is read in state.
	offset int64
	state  string
}

// Example returns the first row of a log's head, without any wrapper, to compare later lines with.
func (c *Cursor) Example() foreign.Example { return c.head.example }

// Head returns the fingerprint of the first records, or "" if there are none.
func (c *Cursor) Head() fingerprint.Head { return c.head.start.Head() }

// LooseHashes returns loose hashes of the first lines.
func (c *Cursor) LooseHashes() []uint32 { return c.head.looseHashes }

// readHead finds the first 4 KiB of records. They start at the first line that parses, so that
// no header is among them; if none does, they start with the file.
func (c *Cursor) readHead() error {
	for size := 2 * headBytes; ; size = min(4*size, headWindow) {
		text, err := c.peek(size)
		if err != nil {
			return err
		}
		final := len(text) < size || size == headWindow
		start, hasRecords := c.firstRow(text, final)
		if !hasRecords && len(text) < size {
			return nil
		}
		if start < 0 && !final {
			continue
		}
		start = max(start, 0)
		c.head.offset, c.head.state = int64(start), c.Records.State()
		c.setHead(text[start:], final)
		if !c.head.start.IsAll || final {
			c.head.looseHashes = looseHashesOf(text[start:], start == 0)
			return nil
		}
	}
}

// firstRow returns where the first record that parses starts, or -1; and whether any is more than
// a header or a blank. It leaves the reader in the state in which to read from there, or from the start.
func (c *Cursor) firstRow(text []byte, final bool) (start int, hasRecords bool) {
	c.Records.SetState("")
	if c.Records.Joins() { // A container's lines have times, and its first row may be far off.
		return 0, len(text) > 0
	}
	for start < len(text) {
		record, ended := c.Records.Next(text[start:])
		if final || ended {
			_, err := c.Records.Parse(record)
			if err == nil {
				return start, true
			}
			hasRecords = hasRecords || !errors.Is(err, logformat.ErrSkipped)
		}
		start += len(record)
	}
	c.Records.SetState("")
	return -1, hasRecords
}

// setHead sets the head from the records that start text. A line with no newline may yet change, so
// it counts only where there is nothing else to go by.
func (c *Cursor) setHead(text []byte, final bool) {
	c.head.shapes, c.head.example = c.head.shapes[:0], foreign.Example{}
	hasher, size := chunk.NewHasher(), 0
	marks := make([]byte, 0, 64*fingerprint.MarkLength)
	for len(text) > 0 && size < headBytes {
		record, ended := c.Records.NextOfHead(text)
		text = text[len(record):]
		line := c.Records.Trim(record)
		if len(line) == 0 && c.Records.LineEnd == "" || !ended && (len(marks) > 0 || !final) {
			continue
		}
		hasher.Add(line)
		hasher.Add([]byte{'\n'})
		marks, size = hasher.AppendMark(marks), size+len(line)+1
		c.head.unended = !ended
		if ended && !c.Records.Tabular {
			c.noteRow(record, line)
		}
	}
	c.head.start = plan.Start{Marks: string(marks), IsAll: size < headBytes}
}

// noteRow takes in a record of a log's head, if it parses.
func (c *Cursor) noteRow(record, line []byte) {
	values, err := c.Records.Parse(record)
	if err != nil {
		return
	}
	c.head.shapes = append(c.head.shapes, logformat.ShapeOf(line))
	if c.head.example.Outline == "" {
		rows := foreign.NewRowJudge(c.Records.Format)
		c.head.example = rows.Example(c.Records.Unwrapped(line), values)
	}
}

// LastLine is what a last line with no newline seems to be.
type LastLine int

// What it may be.
const (
	LastLineBlank LastLine = iota // it holds no data
	LastLineWhole
	LastLineUnsure // it parses, ends in a field that may go on, and has no row to compare with
	LastLineCut    // it parses, and has fewer fields than any row of the head
	LastLineBad    // it does not parse
	LastLineSplit  // it is a container's split line, and it or a line within it parses
)

// JudgeLastLine judges a last record that has no ending, in the state that those before it have left.
func (c *Cursor) JudgeLastLine(record []byte) LastLine {
	defer c.Records.SetState(c.Records.State())
	if c.Records.Joins() && c.Records.Lines(record) > 1 {
		for _, message := range c.Records.Messages(record) {
			if _, err := c.Records.Parse(message.Text); err == nil {
				return LastLineSplit
			}
		}
		return LastLineBad
	}
	_, err := c.Records.Parse(record)
	switch line := logformat.Trim(record); {
	case errors.Is(err, logformat.ErrSkipped):
		return LastLineBlank
	case err != nil:
		return LastLineBad
	case c.Records.Tabular:
		return LastLineWhole
	case len(c.head.shapes) == 0 && !bytes.ContainsAny(line[len(line)-1:], `"}`):
		return LastLineUnsure
	case len(c.head.shapes) > 0 && logformat.ShapeOf(line).Compare(slices.MinFunc(c.head.shapes, logformat.Shape.Compare)) < 0:
		return LastLineCut
	default:
		return LastLineWhole
	}
}
