package match

import (
	"context"
	"slices"
)

// loss is a difference between the two sides, which duplicates may yet explain.
type loss uint64

const (
	absent    loss = iota // it may have been skipped or replaced
	different             // its key has other values; it may have been skipped
	altered               // its id has other values
	unwanted              // the table's row has an id, and stands for no staged row
	shadowed              // absent; it may have been skipped for a row that is withdrawn
	lingering             // the table has a row that is withdrawn
)

// account is what became of a chunk's rows.
type account struct {
	matched           int64
	skipped, replaced int64 // in the replay
	gaveWay           int64 // its own rows that were replaced there
	losses            [lingering + 1]int64
	excused           bool // all that are absent or different

	// unseen counts the rows that may have expired, and unnamed those that are too many for that.
	// unseenOrDisplaced are others, whose key a withdrawn row had too.
	unseen, unnamed, unseenOrDisplaced int64
	wereShadowed                       bool // all that may have been
}

func (m *Matcher) lose(ctx context.Context, l loss, chunk int, id uint64) error {
	if l != unwanted {
		m.accounts[chunk].losses[l]++
	}
	return m.faults.add(ctx, entry{group: id, order: uint64(chunk), value: uint64(l)})
}

// excuse sets the duplicates that the markers count, and the replay has not met, against the
// losses. A chunk skips only its own rows, and replaces those of any chunk up to itself.
func (m *Matcher) excuse() {
	spare, used := m.spareReplacements(), int64(0)
	for i, chunk := range slices.Backward(m.Chunks) {
		a := &m.accounts[i]
		m.excuseRemoved(chunk, a)
		skipped := max(chunk.Skipped-a.skipped, 0)
		lost := a.losses[absent] + a.losses[different]
		bySkips := min(skipped, lost)
		byReplacing := min(spare[i]-used, lost-bySkips, a.losses[absent])
		used += byReplacing
		m.tally.Slack += skipped - bySkips
		a.excused = bySkips+byReplacing == lost
		if a.excused {
			m.tally.Excused += lost
		} else {
			m.tally.Doubtful += bySkips + byReplacing
		}
	}
	m.tally.Slack += spare[0] - used
}

// spareReplacements returns for each chunk how many absent rows of it and the later ones the markers' replacements can explain.
//
// The replay takes a row to be replaced by the next one with the same bytes in its key. Under a collation or a second
// key, any chunk from the row's own on may have replaced it instead, which leaves that of the next one a replacement to spare.
func (m *Matcher) spareReplacements() []int64 {
	byNext, byAny := make([]int64, len(m.Chunks)+1), make([]int64, len(m.Chunks)+1)
	for i, chunk := range slices.Backward(m.Chunks) {
		byNext[i] = byNext[i+1] + max(chunk.Replaced-m.accounts[i].replaced, 0)
		byAny[i] = byAny[i+1] + chunk.Replaced - m.accounts[i].gaveWay
	}
	least := byAny[0] // as the earlier chunks' rows that gave way need theirs too
	for i := range m.Chunks {
		least = min(least, byAny[i])
		byNext[i] = max(byNext[i], least)
	}
	var mayHaveRekeyed int64
	for i, chunk := range slices.Backward(m.Chunks) {
		mayHaveRekeyed += chunk.Replaced - chunk.KeptKey
		byNext[i] = min(byNext[i], mayHaveRekeyed)
	}
	return byNext
}

// judge returns the fault that a loss is, unless it is excused.
func (m *Matcher) judge(l loss, chunk int, id uint64) (fault Fault, stands bool) {
	fault = Fault{Kind: Changed, ID: id, Chunk: chunk}
	switch {
	case l == unwanted:
		return Fault{Kind: Stray, ID: id}, true
	case l == lingering:
		fault.Kind = Withdrawn
		return fault, true
	case l == shadowed:
		fault.Kind = Missing
		return fault, !m.accounts[chunk].wereShadowed
	case l == altered:
		return fault, true
	// A chunk loads whole, so one row with its id shows that only the marker is lost.
	case !m.Chunks[chunk].Marked && (!m.HasIDs || m.accounts[chunk].matched == 0):
		fault.Kind = NotLoaded
	case l == absent:
		fault.Kind = Missing
	}
	return fault, !m.accounts[chunk].excused
}
