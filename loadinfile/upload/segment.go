package upload

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"math"

	"stageload/loadinfile/markers"
)

// segmentBytes is the size at which a segment takes no more rows.
const segmentBytes = 4 << 20

// segment is some whole rows of a chunk.
type segment struct {
	text  []byte
	first int64 // the index of its first row in the chunk
	rows  int64
	// indexes has that of each row in place of first, if some between them may have been left out.
	indexes []int64
}

// firstIndex returns the index of its first row in the chunk.
func (seg segment) firstIndex() int64 {
	if seg.indexes != nil {
		return seg.indexes[0]
	}
	return seg.first
}

// eachSegment cuts rows into segments, which are valid until use returns.
//
// The server skips a row that breaks a constraint just as it skips a duplicate, and only the warning
// tells them apart. So where duplicates are skipped, a segment has no more rows than the server lists warnings.
func (u Upload) eachSegment(ctx context.Context, rows io.Reader, on markers.OnDuplicate, use func(segment) error) (err error) {
	most := int64(math.MaxInt64)
	if on == markers.SkipOnDuplicate || on == markers.ReplaceOnDuplicate {
		most, err = listableWarnings(ctx, u.Session)
	}
	if err == nil && u.LineIDs != nil {
		return u.eachSegmentByID(rows, most, use)
	}
	lines := bufio.NewReaderSize(rows, 64<<10)
	for seg := (segment{}); err == nil; {
		if err := seg.read(lines, most); err != nil || seg.rows == 0 {
			return err
		}
		var kept segment
		if kept, err = u.Filter.apply(seg); err == nil && kept.rows > 0 {
			err = use(kept)
		}
	}
	return err
}

// read refills the segment with the next rows, of which there may be none.
func (seg *segment) read(lines *bufio.Reader, most int64) error {
	*seg = segment{text: seg.text[:0], first: seg.first + seg.rows}
	for {
		part, err := lines.ReadSlice('\n')
		seg.text = append(seg.text, part...)
		switch {
		case err == nil:
			seg.rows++
			if seg.rows == most || len(seg.text) >= segmentBytes {
				return nil
			}
		case err == io.EOF: // Only a bare EOF is a clean end.
			return nil
		case !errors.Is(err, bufio.ErrBufferFull):
			return err
		}
	}
}

// halves splits a segment of several rows.
func (seg segment) halves() (front, back segment) {
	half, at := seg.rows/2, 0
	for range half {
		at += bytes.IndexByte(seg.text[at:], '\n') + 1
	}
	front, back = segment{text: seg.text[:at], first: seg.first, rows: half}, segment{text: seg.text[at:], first: seg.first + half, rows: seg.rows - half}
	if seg.indexes != nil {
		front.indexes, back.indexes = seg.indexes[:half], seg.indexes[half:]
	}
	return front, back
}
