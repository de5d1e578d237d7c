package ledger

import (
	"slices"

	"stageload/stage/fingerprint"
)

// Files of format 1 are brought up to date as they are read, and never written again.

func (b *Batch) migrate() {
	if b.Version > 1 {
		return
	}
	for _, part := range b.Parts {
		for i := range part {
			part[i].migrate()
		}
	}
	migrateOutcomes(b.Passed)
}

func (m *Manifest) migrate() {
	if m.Version == 1 {
		migrateOutcomes(m.Inputs)
	}
}

func migrateOutcomes(outcomes []Outcome) {
	for i := range outcomes {
		o := &outcomes[i]
		o.migrate()
		if o.Verdict == GivenUp { // which then meant that the file was not read, for whatever reason
			o.Verdict = LeftOut
		}
	}
}

// migrate thins out a head, which had the mark of every line.
func (in *Input) migrate() { in.Head = fingerprint.NewHead(string(in.Head)) }

// asWritten returns a batch that migrate makes this one of.
func (b *Batch) asWritten() *Batch {
	if b.Version > 1 {
		return b
	}
	written := *b
	written.Parts, written.Passed = slices.Clone(b.Parts), outcomesAsWritten(b.Passed)
	for i, part := range written.Parts {
		written.Parts[i] = slices.Clone(part)
		for j, in := range part {
			written.Parts[i][j].Head = padded(in.Head)
		}
	}
	return &written
}

func (m *Manifest) asWritten() *Manifest {
	if m.Version > 1 {
		return m
	}
	written := *m
	written.Inputs = outcomesAsWritten(m.Inputs)
	return &written
}

func outcomesAsWritten(outcomes []Outcome) []Outcome {
	outcomes = slices.Clone(outcomes)
	for i, o := range outcomes {
		outcomes[i].Head = padded(o.Head)
	}
	return outcomes
}

// padded returns a head with a mark for every line, which fingerprint.NewHead thins out to h.
func padded(h fingerprint.Head) (all fingerprint.Head) {
	line := 1 // of the next mark
	for mark := range h.Marks() {
		for len(all) < line*fingerprint.MarkLength {
			all += fingerprint.Head(mark)
		}
		line *= 2
	}
	return all
}

// upgradeRouting writes out what a batch of format 1 left to defaults that are gone.
func (b *Batch) upgradeRouting() {
	if b.Version == 1 && !b.Spec.IsUndecided() {
		b.Spec.Layout.Routing = b.Spec.Layout.Routing.WithFormat1Defaults()
	}
}
