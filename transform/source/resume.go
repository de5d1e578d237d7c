package source

import (
	"io"
	"slices"
	"strings"

	"stageload/stage/chunk"
	"stageload/stage/ledger"
	"stageload/transform/plan"
)

// surelyLonger reports whether the file goes on past an extent.
// It saves reading that far to find out.
func (c *Cursor) surelyLonger(staged ledger.Extent) bool {
	return !c.recoded && c.Version.Size-c.zeros > staged.Size()+int64(len("\r"))
}

// Resume reads past the part of the text that is staged, and compares it. If the text is
// longer, what is left starts with a whole line; late says that the start of that line was
// staged as a row.
func (c *Cursor) Resume(staged ledger.Extent) (match plan.Match, late bool, err error) {
	if staged.Origin == 0 {
		return plan.Longer, false, nil
	}
	if c.IsParquet() {
		match, err = c.parquet.resume(staged)
		return match, false, err
	}
	skip := c.discard
	if staged.State == ledger.UnknownState {
		skip = c.rereadHeaders
	}
	if err := skip(staged.Bytes); err == io.EOF {
		return plan.Shorter, false, nil
	} else if err != nil {
		return 0, false, err
	}
	if c.lastBytes > 0 || c.extent.Hash != staged.Hash {
		return plan.Differs, false, nil
	}
	c.extent.Lines = staged.Lines
	if staged.State == "" && staged.Bytes >= c.head.offset {
		staged.State = c.head.state
	}
	if staged.State != ledger.UnknownState {
		c.Records.SetState(staged.State)
	}
	return c.resumeLast(staged.Last)
}

// resumeLast compares what follows the whole records that are staged.
func (c *Cursor) resumeLast(last ledger.OpenLine) (match plan.Match, late bool, err error) {
	endings := c.Records.Endings()
	next, err := c.peek(int(last.Bytes) + len(endings[0]))
	if err != nil || len(next) < int(last.Bytes) {
		return plan.Shorter, false, err
	}
	line, after := next[:last.Bytes], string(next[last.Bytes:])
	hasher := chunk.NewHasher()
	hasher.Add(line)
	ending := slices.IndexFunc(endings, func(e string) bool { return strings.HasPrefix(after, e) })
	switch {
	case last.Bytes > 0 && hasher.Sum() != last.Hash && last.IsRow:
		return plan.Differs, false, nil
	case last.Bytes > 0 && hasher.Sum() != last.Hash: // a reject, since fixed
		return plan.Longer, false, nil
	case after == "" || ending < 0 && strings.HasPrefix(endings[0], after) && (last.Bytes > 0 || c.Records.LineEnd == ""):
		return plan.Same, false, nil
	case ending < 0 && last.IsRow && c.Records.Tabular: // a value has changed
		return plan.Differs, false, nil
	case last.Bytes == 0 || ending < 0:
		return plan.Longer, last.IsRow, nil
	case !last.IsRow && c.JudgeLastLine(line) != LastLineBad: // it only seemed cut
		return plan.Longer, false, nil
	case c.Records.Joins() && !c.endsWithNewline(line): // it is the start of a split line
		return plan.Longer, last.IsRow, nil
	default: // the line is accounted for, and has only gained its newline
		c.Took(nil, c.Records.Lines(line))
		return plan.Longer, false, c.discard(last.Bytes + int64(len(endings[ending])))
	}
}

// endsWithNewline reports whether a newline is all that a record lacks.
func (c *Cursor) endsWithNewline(record []byte) bool {
	_, ended := c.Records.Next(append(slices.Clip(record), '\n'))
	return ended
}

func (c *Cursor) discard(n int64) error {
	for buf := make([]byte, min(n, 256<<10)); n > 0; {
		got, err := c.Read(buf[:min(n, int64(len(buf)))])
		c.Took(buf[:got], 0)
		n -= int64(got)
		if err != nil && (n > 0 || err != io.EOF) {
			return err
		}
	}
	return nil
}
