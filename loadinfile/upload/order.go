package upload

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"slices"

	"stageload/stage"
)

// eachSegmentByID is eachSegment in the order of LineIDs. It holds the whole chunk in memory.
func (u Upload) eachSegmentByID(rows io.Reader, most int64, use func(segment) error) error {
	text, err := io.ReadAll(rows)
	if err != nil {
		return err
	}
	whole := segment{text: text, rows: int64(bytes.Count(text, []byte{'\n'}))}
	if whole.rows != int64(len(u.LineIDs)) {
		return fmt.Errorf("%w: the chunk has not as many rows as row hashes", stage.ErrDamaged)
	}
	if whole, err = u.Filter.apply(whole); err != nil {
		return err
	}
	type indexedRow struct {
		index int64
		text  []byte
	}
	all := make([]indexedRow, 0, whole.rows)
	for row := range bytes.Lines(whole.text) {
		index := int64(len(all))
		if whole.indexes != nil {
			index = whole.indexes[index]
		}
		all = append(all, indexedRow{index, row})
	}
	slices.SortFunc(all, func(a, b indexedRow) int { return cmp.Compare(u.LineIDs[a.index], u.LineIDs[b.index]) })
	var seg segment
	for i, row := range all {
		seg.text, seg.indexes, seg.rows = append(seg.text, row.text...), append(seg.indexes, row.index), seg.rows+1
		if seg.rows < most && len(seg.text) < segmentBytes && i < len(all)-1 {
			continue
		}
		if err := use(seg); err != nil {
			return err
		}
		seg = segment{text: seg.text[:0], indexes: seg.indexes[:0]}
	}
	return nil
}
