package upload

import (
	"bytes"

	"stageload/loadinfile/markers"
	"stageload/stage"
	"stageload/stage/chunk"
)

// Filter takes out of a chunk the rows that its table is not to get, and accounts for them.
type Filter struct {
	Chunk stage.Position
	Fates *stage.FateReader
	// NotToReload has the periods that a reset does not load again.
	NotToReload chunk.Periods

	// LeftOut counts the rows so far, and Withdrawn has the sums of those that were withdrawn.
	LeftOut   markers.LeftOut
	Withdrawn markers.Removed
}

// LeaveOutAll accounts for a chunk by its manifest, if that shows that the table gets no row of it.
func (f *Filter) LeaveOutAll(left stage.Breakdown) bool {
	all := markers.LeftOut{Expired: left.Expired}
	for _, rows := range left.Kept {
		if left.IsMixed || f.NotToReload[rows.Period] == 0 {
			return false
		}
		all.NotReloaded += rows.Rows
	}
	for _, rows := range left.Withdrawn {
		all.Withdrawn += rows.Rows
		f.Withdrawn.Add(f.Chunk, rows)
	}
	f.LeftOut = all
	return true
}

// apply returns what is left of the chunk's next segment, in the same memory. A nil filter leaves all.
func (f *Filter) apply(seg segment) (segment, error) {
	if f == nil {
		return seg, nil
	}
	kept, index := segment{text: seg.text[:0], indexes: make([]int64, 0, seg.rows)}, seg.first
	for row := range bytes.Lines(seg.text) {
		of, err := f.Fates.Next(row)
		switch {
		case err != nil:
			return segment{}, err
		case of.Fate == stage.RowExpired:
			f.LeftOut.Expired++
		case of.Fate == stage.RowWithdrawn:
			f.LeftOut.Withdrawn++
			f.Withdrawn.Add(f.Chunk, chunk.SubtotalOf(of.Hash, of.Period))
		case f.NotToReload[of.Period] > 0:
			f.LeftOut.NotReloaded++
		default:
			kept.text, kept.indexes = append(kept.text, row...), append(kept.indexes, index)
			kept.rows++
		}
		index++
	}
	return kept, nil
}
