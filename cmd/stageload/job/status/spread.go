package status

import (
	"slices"

	"stageload/shards"
)

const (
	// A table is heavy with heavyFactor times the rows of the average other one. Below
	// heavyRows that may be chance.
	heavyFactor = 2
	heavyRows   = 500
)

// Spread is how rows lie over the shards.
type Spread struct {
	Rows    []int64 `json:"rows"` // by shard
	Largest string  `json:"largest_table"`
	Empty   int     `json:"empty_tables"`
	Skewed  bool    `json:"skewed"`
}

// NewSpread describes the rows of each shard. Those may be estimates, made from a sample of seen
// rows. It is nil if there is nothing to compare.
func NewSpread(layout shards.Layout, rows []int64, seen int64) *Spread {
	if len(rows) < 2 || slices.Max(rows) == 0 {
		return nil
	}
	most := slices.Max(rows)
	r := &Spread{Rows: rows, Largest: layout.Label(slices.Index(rows, most))}
	var total int64
	for _, n := range rows {
		total += n
		if n == 0 {
			r.Empty++
		}
	}
	others := float64(total-most) / float64(len(rows)-1)
	mostSeen := float64(most) * min(float64(seen)/float64(total), 1)
	r.Skewed = float64(most) >= heavyFactor*others && mostSeen >= heavyRows && !layout.Routing.FillsFewTables()
	return r
}
