package logformat

import "slices"

// This file lets a parser stop at values that have a second reading, where that depends on the job's columns.

// Use is what a job does with a field. It is zero for a field that the job leaves out.
type Use struct {
	// Text and Binary say that the field fills such a column, or for Text that an expression reads it.
	// Typed says that it fills a column in which an empty value is NULL, such as a number's.
	Text, Binary, Typed bool
	NotNull             bool
	// NamesBytes says that its binary column says how bytes are written.
	NamesBytes bool
	// Nulls are the texts that the field's columns take for NULL.
	Nulls []string
}

// TakesForNull reports whether the job has said that a text is NULL.
func (u Use) TakesForNull(text string) bool { return slices.Contains(u.Nulls, text) }

// UseReviewer is a Reviewer that heeds the uses of its fields, once it is told them.
type UseReviewer interface {
	SetUses(byField []Use)
	// TakeClues returns those of the records that it has reviewed since the last call, which are all of one input.
	TakeClues() Clues
}

// Clue is half of a doubt, or both. Either half is harmless, but an input that has both is set aside.
type Clue struct {
	Doubt         InputError
	First, Second bool
}

// Clues has one clue at most for each doubt.
type Clues []Clue

// Add adds clues of the same input, and returns a doubt that has both its halves, or "".
func (c *Clues) Add(more Clues) InputError {
	for _, clue := range more {
		at := slices.IndexFunc(*c, func(known Clue) bool { return known.Doubt == clue.Doubt })
		if at < 0 {
			at, *c = len(*c), append(*c, clue)
		}
		known := &(*c)[at]
		known.First, known.Second = known.First || clue.First, known.Second || clue.Second
		if known.First && known.Second {
			return known.Doubt
		}
	}
	return ""
}

// SetUses is that of a UseReviewer, and otherwise does nothing.
func (r *Reader) SetUses(byField []Use) {
	if p, ok := r.parser.(UseReviewer); ok {
		p.SetUses(byField)
	}
}

// TakeClues is that of a UseReviewer, and otherwise returns none.
func (r *Reader) TakeClues() Clues {
	if p, ok := r.parser.(UseReviewer); ok {
		return p.TakeClues()
	}
	return nil
}
