package chunk

import (
	"cmp"
	"maps"
	"slices"

	"stageload/shards"
)

// Sum stands for a set of rows.
type Sum struct {
	Rows int64 `json:"rows"`
	// Checksum is the sum of those of the rows' hashes.
	Checksum uint64 `json:"checksum,string"`
	// Values is the sum of the hashes of the rows' values, which a table without ids can give too.
	Values uint64 `json:"values,string,omitzero"`
}

// SameRows reports whether two sums are of the same lines with the same values.
func (s Sum) SameRows(other Sum) bool { return s.Rows == other.Rows && s.Checksum == other.Checksum }

// SameValues reports whether two sums are of the same values, from whichever lines.
func (s Sum) SameValues(other Sum) bool { return s.Rows == other.Rows && s.Values == other.Values }

// Plus returns the sum with more rows.
func (s Sum) Plus(more Sum) Sum {
	return Sum{s.Rows + more.Rows, s.Checksum + more.Checksum, s.Values + more.Values}
}

// Minus returns the sum without some of its rows.
func (s Sum) Minus(less Sum) Sum {
	return Sum{s.Rows - less.Rows, s.Checksum - less.Checksum, s.Values - less.Values}
}

// Sum stands for the one row.
func (h RowHash) Sum() Sum { return Sum{1, h.Checksum(), h.Row} }

// AnyFile is the File of a subtotal that does not tell a chunk's inputs apart.
const AnyFile = 0

// Subtotal is the sum of the rows that one input has in one period. Retention and withdrawal each
// remove all of those or none.
type Subtotal struct {
	File   int        `json:"file,omitempty"`
	Period shards.Day `json:"period,omitempty"` // 0 without partitions
	Sum
}

// SubtotalOf returns the subtotal of one row.
func SubtotalOf(h RowHash, period shards.Day) Subtotal {
	file, _ := shards.SplitID(h.ID)
	return Subtotal{File: file, Period: period, Sum: h.Sum()}
}

type subtotalKey struct {
	file   int
	period shards.Day
}

func (s Subtotal) key() subtotalKey { return subtotalKey{s.File, s.Period} }

// Subtotaler adds up subtotals by input and period. The zero value is empty.
type Subtotaler struct {
	list    []Subtotal
	indexOf map[subtotalKey]int
	latest  int // the index of the one that was added to last
}

// Add adds to the subtotal of the same input and period.
func (t *Subtotaler) Add(more Subtotal) {
	if len(t.list) == 0 || t.list[t.latest].key() != more.key() {
		t.latest = t.find(more.key())
	}
	t.list[t.latest].Sum = t.list[t.latest].Plus(more.Sum)
}

func (t *Subtotaler) find(key subtotalKey) int {
	at, isKnown := t.indexOf[key]
	if !isKnown {
		if t.indexOf == nil {
			t.indexOf = map[subtotalKey]int{}
		}
		at, t.indexOf[key] = len(t.list), len(t.list)
		t.list = append(t.list, Subtotal{File: key.file, Period: key.period})
	}
	return at
}

// Drain appends the subtotals to dst, by input and then by period, and starts anew.
func (t *Subtotaler) Drain(dst []Subtotal) []Subtotal {
	slices.SortFunc(t.list, func(a, b Subtotal) int { return cmp.Or(a.File-b.File, cmp.Compare(a.Period, b.Period)) })
	dst, t.list = append(dst, t.list...), t.list[:0]
	clear(t.indexOf)
	return dst
}

// mostFileSubtotals is how many subtotals a chunk may have beyond one for each period. It keeps the
// manifest small where a part has many inputs.
const mostFileSubtotals = 16

// setSubtotals adds up the chunk's periods and values, and keeps the subtotals that say more than its other fields.
func (c *Chunk) setSubtotals(all []Subtotal) {
	var byPeriod Subtotaler
	for _, s := range all {
		byPeriod.Add(Subtotal{File: AnyFile, Period: s.Period, Sum: s.Sum})
		c.Values += s.Values
		if s.Period != 0 {
			c.Periods.Add(Periods{s.Period: s.Rows})
		}
	}
	if len(all) > len(byPeriod.list)+mostFileSubtotals {
		all = byPeriod.Drain(nil)
	}
	if len(all) > 1 {
		c.Subtotals = all
	}
}

// HasPeriodChecksums reports whether the checksum of each period is known. Format 1 has only the chunk's.
func (c Chunk) HasPeriodChecksums() bool { return len(c.Subtotals) > 0 || len(c.Periods) <= 1 }

// AllSubtotals returns subtotals that add up to the chunk. Unless it HasPeriodChecksums, the first has
// the checksum of all.
func (c Chunk) AllSubtotals() []Subtotal {
	if len(c.Subtotals) > 0 {
		return c.Subtotals
	}
	file, _ := shards.SplitID(c.FirstID)
	if last, _ := shards.SplitID(c.LastID); last != file {
		file = AnyFile
	}
	if len(c.Periods) == 0 {
		return []Subtotal{{File: file, Sum: Sum{c.Rows, c.Checksum, c.Values}}}
	}
	var all []Subtotal
	for _, period := range slices.Sorted(maps.Keys(c.Periods)) {
		all = append(all, Subtotal{File: file, Period: period, Sum: Sum{Rows: c.Periods[period]}})
	}
	all[0].Checksum, all[0].Values = c.Checksum, c.Values
	return all
}
