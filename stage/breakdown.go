package stage

import (
	"slices"

	"stageload/shards"
	"stageload/stage/chunk"
	"stageload/stage/ledger"
)

// Breakdown is what removals leave of a chunk, as far as its manifest tells.
type Breakdown struct {
	// Kept has the rows that its table must hold. If IsMixed, it has withdrawn rows as well.
	Kept []chunk.Subtotal
	// IsMixed says that the manifest does not tell the withdrawn inputs' rows from the others.
	IsMixed bool
	// Withdrawn has the other rows of periods that are kept.
	Withdrawn []chunk.Subtotal
	// Expired counts the rows of the other periods, of whichever input.
	Expired int64
}

// Breakdown divides a chunk's rows.
func (c TableChunk) Breakdown(r ledger.Removals) (left Breakdown) {
	some, all := c.withdrawnInputs(r)
	for _, s := range c.AllSubtotals() {
		switch {
		case r.IsExpired(s.Period):
			left.Expired += s.Rows
		case all || r.HasFile(s.File):
			left.Withdrawn = append(left.Withdrawn, s)
		default:
			left.Kept = append(left.Kept, s)
			left.IsMixed = left.IsMixed || some && s.File == chunk.AnyFile
		}
	}
	return left
}

// IsAllRemoved reports whether the manifest shows that none of a chunk's rows is kept. Nothing then needs its files.
func (c TableChunk) IsAllRemoved(r ledger.Removals) bool { return len(c.Breakdown(r).Kept) == 0 }

// IsWhole reports whether all of the chunk's rows are kept.
func (left Breakdown) IsWhole() bool {
	return !left.IsMixed && len(left.Withdrawn) == 0 && left.Expired == 0
}

// KeptSum adds up Kept.
func (left Breakdown) KeptSum() (sum chunk.Sum) {
	for _, s := range left.Kept {
		sum = sum.Plus(s.Sum)
	}
	return sum
}

// KeptPeriods counts the rows of Kept by period.
func (left Breakdown) KeptPeriods() chunk.Periods {
	periods := chunk.Periods{}
	for _, s := range left.Kept {
		periods[s.Period] += s.Rows
	}
	return periods
}

// withdrawnInputs reports whether some, and whether all, of the inputs that a chunk may have rows of are withdrawn.
func (c TableChunk) withdrawnInputs(r ledger.Removals) (some, all bool) {
	if len(r.FilesIn(c.Chunk)) == 0 {
		return false, false
	}
	first, _ := shards.SplitID(c.FirstID)
	last, _ := shards.SplitID(c.LastID)
	isKept := func(in ledger.Outcome) bool {
		return first <= in.File && in.File <= last && in.Rows > 0 && !r.HasFile(in.File)
	}
	return true, !slices.ContainsFunc(c.Manifest.Inputs, isKept)
}
