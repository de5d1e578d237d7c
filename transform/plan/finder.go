package plan

import (
	"stageload/stage/fingerprint"
	"stageload/stage/ledger"
)

// RepeatFinder follows the records of a part's inputs, which come one input after another. It takes
// each input's sample, and holds its rows against the samples of the logs before it.
type RepeatFinder struct {
	inputs []ledger.Input
	// staged are the samples of finished parts, and earlier those of this part's inputs so far.
	staged, earlier *Samples

	samples     map[int]fingerprint.Sample // by input
	repeated    map[int]ledger.Outcome     // by input, of those that have ended
	superseding map[int]bool               // likewise
	at          int                        // the input at hand
	overlap     *overlap                   // of the input at hand; nil before the first
}

// NewRepeatFinder returns a finder for a part's inputs.
func NewRepeatFinder(staged *Samples, inputs []ledger.Input) *RepeatFinder {
	return &RepeatFinder{
		inputs: inputs, staged: staged, earlier: staged.scratch(), samples: map[int]fingerprint.Sample{}, repeated: map[int]ledger.Outcome{},
		superseding: map[int]bool{},
	}
}

// Add takes in an input's next records.
func (f *RepeatFinder) Add(input int, hashes []fingerprint.RecordHash) {
	if f.overlap == nil || input != f.at {
		f.endInput()
		f.at, f.overlap = input, newOverlap(f.inputs[input], f.staged, f.earlier)
	}
	sample := f.Sample(input)
	sample.Add(hashes)
	f.samples[input] = sample
	f.overlap.add(hashes)
}

func (f *RepeatFinder) endInput() {
	if f.overlap == nil {
		return
	}
	if outcome, repeats := f.overlap.outcome(); repeats {
		f.repeated[f.at] = outcome
	} else {
		f.superseding[f.at] = f.overlap.succession() == supersedes
		f.earlier.addTentative(f.inputs[f.at], f.samples[f.at])
	}
}

// Sample returns the sample of an input's log, up to the last record that was added.
func (f *RepeatFinder) Sample(input int) fingerprint.Sample {
	if sample, isStarted := f.samples[input]; isStarted {
		return sample
	}
	return f.staged.Before(f.inputs[input])
}

// Repeats returns the outcome of an input that repeats staged lines, and reports whether it does.
func (f *RepeatFinder) Repeats(input int) (ledger.Outcome, bool) {
	if f.overlap != nil && input == f.at {
		return f.overlap.outcome()
	}
	outcome, repeats := f.repeated[input]
	return outcome, repeats
}

// Supersedes reports whether an input that repeats nothing else is to take the place of its earlier version.
func (f *RepeatFinder) Supersedes(input int) bool {
	if f.overlap != nil && input == f.at {
		return f.overlap.succession() == supersedes
	}
	if superseding, hasEnded := f.superseding[input]; hasEnded {
		return superseding
	}
	in := f.inputs[input] // it has no records
	return in.OnChange == ledger.ReplaceOnChange && newOverlap(in, f.staged, f.earlier).succession() == supersedes
}

// IsData reports whether an input is a delivery of rows, and no log.
func (f *RepeatFinder) IsData(input int) bool { return f.staged.history.isData(f.inputs[input].URL) }
