package upload

import (
	"bytes"
	"cmp"

	"stageload/loadinfile/target"
	"stageload/stage/chunk"
)

// Routes says which table each row of a chunk goes to: the table itself, or one of its side tables.
type Routes struct {
	Table string
	Sides target.Sides // nil if all rows go to Table
	Dater chunk.PeriodCounter
}

// share is the rows of a segment that go to one table.
type share struct {
	table string
	segment
}

// divide returns the shares of a segment, each with its rows in order.
func (r Routes) divide(seg segment) []share {
	if r.Sides == nil {
		return []share{{r.Table, seg}}
	}
	var shares []share
	indexOf := map[string]int{}
	for row := range bytes.Lines(seg.text) {
		table := cmp.Or(r.Sides[r.Dater.Period(row)], r.Table)
		at, known := indexOf[table]
		if !known {
			at = len(shares)
			indexOf[table] = at
			shares = append(shares, share{table: table})
		}
		shares[at].text = append(shares[at].text, row...)
		shares[at].rows++
	}
	return shares
}
