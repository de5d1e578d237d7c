package readback

import (
	"database/sql/driver"
	"math"

	"stageload/shards"
	"stageload/stage/chunk"
)

// AllColumns is a width that leaves none out.
const AllColumns = math.MaxInt

// Row is a row of the table, spelled as it would be staged.
type Row struct {
	ID uint64 // 0 if the table stores none
	// Extra has the values of the reader's Extra expressions, as the driver gives them.
	Extra []driver.Value

	text   []byte // each field but the id, and a tab
	ends   []int  // in text, of each of the layout's columns
	hasher *chunk.RowHasher
}

// Hash returns the hash of the row's first columns.
func (r *Row) Hash(width int) chunk.RowHash {
	return r.hasher.Hash(r.ID, r.text[:max(r.ends[min(width, len(r.ends))-1]-1, 0)])
}

// Field returns the text of a column other than the id.
func (r *Row) Field(column int) []byte {
	start := 0
	if column > 0 {
		start = r.ends[column-1]
	}
	return r.text[start : r.ends[column]-1]
}

func (r *Row) fill(columns []shards.Column, values []driver.Value) {
	r.text = r.text[:0]
	for i := range columns {
		if c := &columns[i]; c.LineID {
			r.ID = asID(values[i])
		} else {
			r.text = append(appendStaged(r.text, &c.Type, values[i]), '\t')
		}
		r.ends[i] = len(r.text)
	}
}

func asID(value driver.Value) uint64 {
	if signed, ok := value.(int64); ok {
		return uint64(signed)
	}
	id, _ := value.(uint64)
	return id
}
