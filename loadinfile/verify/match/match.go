// Package match holds the rows of a table against those that were staged for it, by their hashes
// and in bounded memory.
package match

import (
	"context"

	"stageload/stage/chunk"
)

// Identity is what makes a row of the table the same row as a staged one.
type Identity int

// The identities.
const (
	ByID  Identity = iota // its line's id
	ByKey                 // its primary key, which is unique in the table
	ByRow                 // all its values, of which there may be any number of copies
)

// Rule is which of two rows with the same key a load keeps.
type Rule int

// The rules.
const (
	KeepBoth Rule = iota
	KeepFirst
	KeepLast
)

// Chunk is what its marker says of a chunk.
type Chunk struct {
	Marked bool
	Rule   Rule
	// Skipped and Replaced are as many duplicates as may be taken on the marker's word.
	Skipped, Replaced int64
	// KeptKey is how many of the Replaced are known to have left their key as it was, and so explain no absent one.
	KeptKey int64
	// AllSkipped is the marker's own count.
	AllSkipped int64
	// Expired is how many of the rows that are given as Staged have expired. It may be set until Finish.
	Expired int64
}

// Terms say how to compare.
type Terms struct {
	Identity Identity
	// HasIDs says that the table's hashes have ids, and that all of them are ours to account for.
	HasIDs bool
	// OtherKeys says that the first row of a key may have been skipped for another unique key, and
	// so have left its place to a later one.
	OtherKeys bool
	// Chunks are in the order of their commits, and those without a marker last.
	Chunks []Chunk
	// Refused has the ids of the refused rows. The table need not hold them.
	Refused map[uint64]bool
	TmpDir  string
}

// Kind is a way in which a table differs from the stage.
type Kind int

// The kinds.
const (
	NotLoaded Kind = iota // absent, from a chunk that has no marker
	Missing
	Changed
	Stray     // a row with an id, that should not be there
	Withdrawn // there, though its input is withdrawn
)

// Fault is a row in which the table differs from the stage.
type Fault struct {
	Kind  Kind
	ID    uint64
	Chunk int // in Terms.Chunks; a stray has none
	// Among, unless it is 0, stands in place of the ID, for so many of the chunk's rows.
	Among int64
}

// Tally accounts for the rows that are no faults.
type Tally struct {
	Matched    int64 // in the table as staged
	Duplicates int64 // gave way to another staged row, as the replay of the rules shows
	Displaced  int64 // gave way to a row that has been withdrawn since
	// Unproven is how many of those may as well have been lost, since their chunks skipped more than the replay explains.
	Unproven int64
	// Excused are absent or different, or in the place of an earlier row, as only the markers'
	// counts explain. Slack is how many more could be, and not be noticed.
	Excused, Slack int64
	// Doubtful is how many of the faults those counts explain, in chunks that have more than that.
	Doubtful int64
	// Others are the table's rows that have no id and stand for no staged row. OtherKeys has the key
	// hashes of a few.
	Others    int64
	OtherKeys []uint64
}

// Matcher takes the hashes of both sides in any order, and then compares them.
type Matcher struct {
	Terms
	rows, faults *sorter
	accounts     []account // by chunk
	tally        Tally
}

// New returns a matcher. The caller must Close it.
func New(terms Terms) *Matcher {
	return &Matcher{Terms: terms, rows: newSorter(terms.TmpDir), faults: newSorter(terms.TmpDir), accounts: make([]account, len(terms.Chunks))}
}

// Close releases the temporary files.
func (m *Matcher) Close() {
	m.rows.close()
	m.faults.close()
}

// Staged adds the row at an index of a chunk.
func (m *Matcher) Staged(ctx context.Context, chunk int, index int64, h chunk.RowHash) error {
	order := stagedOrder(chunk, index)
	if m.Refused[h.ID] {
		order |= refusedBit
	}
	return m.add(ctx, order, h)
}

// Withdrawn is Staged for a row that was sent, and whose input has been withdrawn since.
func (m *Matcher) Withdrawn(ctx context.Context, chunk int, index int64, h chunk.RowHash) error {
	if m.Refused[h.ID] {
		return nil
	}
	return m.add(ctx, stagedOrder(chunk, index)|withdrawnBit, h)
}

// Found adds a row of the table.
func (m *Matcher) Found(ctx context.Context, h chunk.RowHash) error { return m.add(ctx, foundOrder, h) }

// Alias adds another hash of a row that was Found: the one that it has without its last columns.
func (m *Matcher) Alias(ctx context.Context, h chunk.RowHash) error { return m.add(ctx, aliasOrder, h) }

func (m *Matcher) add(ctx context.Context, order uint64, h chunk.RowHash) error {
	identity := [...]uint64{ByID: h.ID, ByKey: h.Key, ByRow: h.Row}[m.Identity]
	return m.rows.add(ctx, entry{group: identity, order: order, id: h.ID, value: h.Row})
}

// Finish calls use with each fault, in the order of ids, and last with those that have none.
func (m *Matcher) Finish(ctx context.Context, use func(Fault)) (Tally, error) {
	if err := m.compare(ctx); err != nil {
		return Tally{}, err
	}
	m.excuse()
	err := m.faults.each(ctx, func(e entry) error {
		if fault, stands := m.judge(loss(e.value), int(e.order), e.group); stands {
			use(fault)
		}
		return nil
	})
	for chunk, a := range m.accounts {
		if fault, stands := m.judge(absent, chunk, 0); stands && a.unnamed > 0 {
			fault.Among = a.unnamed
			use(fault)
		}
	}
	return m.tally, err
}
