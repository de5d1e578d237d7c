// Package doubt finds the inputs whose values could be read in another way than their columns read them. Such an
// input is set aside whole, because the rows that fit both readings would load with wrong values.
package doubt

import (
	"cmp"
	"slices"
)

// question is one way in which a column's values may be misread.
type question int8

const (
	isGuessWrong question = iota
	isPointThousands
	areDigitsLost
	areWordsBooleans
	areBitsDecimal
	areBytesHex
	areBytesEscaped
	questions
)

// evidence is what some values say on one question.
type evidence struct {
	doubt string // about the first value that has raised it
	// isRefuted says that a value speaks for the column's reading, and isConfirmed that one speaks against it.
	isRefuted, isConfirmed bool
}

type finding struct {
	column   int
	question question
	evidence
}

// Findings are what some lines of one input have shown.
type Findings []finding

// Add adds the findings of later lines.
func (f *Findings) Add(more Findings) {
	for _, next := range more {
		at := slices.IndexFunc(*f, func(known finding) bool { return known.column == next.column && known.question == next.question })
		if at < 0 {
			*f = append(*f, next)
			continue
		}
		known := &(*f)[at].evidence
		*known = evidence{cmp.Or(known.doubt, next.doubt), known.isRefuted || next.isRefuted, known.isConfirmed || next.isConfirmed}
	}
}

// WhySetAside returns why the input must be set aside, or "", once all its lines are added.
func (f Findings) WhySetAside() string {
	open := slices.DeleteFunc(slices.Clone(f), func(f finding) bool { return f.doubt == "" || f.isRefuted && !f.isConfirmed })
	if len(open) == 0 {
		return ""
	}
	return slices.MinFunc(open, func(a, b finding) int { return cmp.Or(a.column-b.column, int(a.question-b.question)) }).doubt
}
