package markers

import (
	"cmp"
	"context"
	"slices"

	"stageload/loadinfile/conn"
	"stageload/stage"
)

// Progress is which of a table's chunks are loaded. Writers that share a table, and --keep-going,
// leave holes.
type Progress struct {
	Through  Marker       // the last with no hole before it
	beyond   []Marker     // those after the first hole, by number
	Newest   Marker       // the last to be committed
	Unbroken stage.Totals // of the chunks up to Through
	Loaded   stage.Totals // of all
}

// ReadProgress reads the markers under a claim, from where the last one says that holes may begin.
func ReadProgress(ctx context.Context, s *conn.Session, c Claim) (p Progress, err error) {
	var last Marker
	if found, err := s.Row(ctx, selectMarkers(s, "ORDER BY chunk DESC LIMIT 1"), []any{c.ID}, last.fields()...); !found {
		return p, err
	}
	p.Unbroken, p.Loaded = last.unbroken, last.unbroken
	markers, err := readStored(ctx, s, "AND chunk >= ? ORDER BY chunk", c.ID, p.Unbroken.Chunks)
	expected := max(p.Unbroken.Chunks, 1)
	for _, m := range markers {
		// Between the two statements, others may have loaded more chunks and folded these.
		if m.followsFold(expected) && markers[len(markers)-1].Number > last.Number {
			return ReadProgress(ctx, s, c)
		}
		expected = m.Number + 1
		if m.Number == last.unbroken.Chunks {
			p.Through, p.Newest = m, m
		} else {
			p.Add(m)
		}
	}
	return p, err
}

// Clone returns a copy that Add leaves alone.
func (p *Progress) Clone() Progress {
	clone := *p
	clone.beyond = slices.Clone(p.beyond)
	return clone
}

// IsStarted reports whether any chunk is loaded.
func (p *Progress) IsStarted() bool { return p.Loaded.Chunks > 0 }

// Last returns the marker with the highest number.
func (p *Progress) Last() Marker {
	if len(p.beyond) > 0 {
		return p.beyond[len(p.beyond)-1]
	}
	return p.Through
}

func (p *Progress) find(chunk int64) (int, bool) {
	return slices.BinarySearchFunc(p.beyond, chunk, func(m Marker, chunk int64) int { return cmp.Compare(m.Number, chunk) })
}

// Has reports whether the chunk of a number is loaded.
func (p *Progress) Has(chunk int64) bool {
	_, found := p.find(chunk)
	return found || chunk <= p.Unbroken.Chunks
}

// Add takes in a marker that it does not have.
func (p *Progress) Add(m Marker) {
	p.Loaded.Add(m.Totals())
	if m.CommitOrder >= p.Newest.CommitOrder {
		p.Newest = m
	}
	at, _ := p.find(m.Number)
	p.beyond = slices.Insert(p.beyond, at, m)
	for len(p.beyond) > 0 && p.beyond[0].Number == p.Unbroken.Chunks+1 {
		p.Through, p.beyond = p.beyond[0], p.beyond[1:]
		p.Unbroken.Add(p.Through.Totals())
	}
}

// Sequence says in a new marker where it stands among the others.
func (p *Progress) Sequence(m Marker) Marker {
	m.CommitOrder, m.unbroken = p.Loaded.Chunks+1, p.Unbroken
	if m.Number == p.Unbroken.Chunks+1 {
		m.unbroken.Add(m.Totals())
	}
	return m
}
