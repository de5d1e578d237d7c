package ledger

import (
	"slices"

	"stageload/shards"
	"stageload/stage/chunk"
)

// Removals says which staged rows the tables must not hold. It only ever grows.
type Removals struct {
	// Horizon is the first period that is kept, or 0 if none has expired.
	Horizon shards.Day `json:"horizon,omitempty"`
	// Files are the numbers of the inputs that were withdrawn after they were staged, in order.
	Files []int `json:"withdrawn_files,omitempty"`
}

// With returns what either of two removals removes. It changes neither.
func (r Removals) With(more Removals) Removals {
	r.Horizon = max(r.Horizon, more.Horizon)
	if len(more.Files) > 0 {
		r.Files = slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.Files, more.Files))))
	}
	return r
}

// IsExpired reports whether a period's rows are removed.
func (r Removals) IsExpired(period shards.Day) bool { return period < r.Horizon }

// IsWithdrawn reports whether the row of a line id is removed with its input.
func (r Removals) IsWithdrawn(id uint64) bool {
	file, _ := shards.SplitID(id)
	return r.HasFile(file)
}

// FilesIn returns the withdrawn files that a chunk may have rows of.
func (r Removals) FilesIn(c chunk.Chunk) []int {
	first, _ := shards.SplitID(c.FirstID)
	last, _ := shards.SplitID(c.LastID)
	start, _ := slices.BinarySearch(r.Files, first)
	end, _ := slices.BinarySearch(r.Files, last+1)
	return r.Files[start:end]
}

// ExpiredRows counts a chunk's rows in periods that have expired.
func (r Removals) ExpiredRows(c chunk.Chunk) (rows int64) {
	for period, n := range c.Periods {
		if r.IsExpired(period) {
			rows += n
		}
	}
	return rows
}

// HasFile reports whether the input with a file number is withdrawn.
func (r Removals) HasFile(file int) bool {
	_, found := slices.BinarySearch(r.Files, file)
	return found
}
