package encode

import (
	"cmp"

	"stageload/stage/ledger"
	"stageload/transform/encode/doubt"
	"stageload/transform/logformat"
	"stageload/transform/logformat/foreign"
)

// MaxCauses is how many of an input's rejects a tally explains.
const MaxCauses = 3

// Tally is the account of some lines of one input.
type Tally struct {
	ledger.Counts
	// Causes explain the first rejects.
	Causes []Cause
	// Foreign are the runs of lines that another format seems to have written.
	Foreign foreign.Runs
	// Unfit, if set, says why no row of the input can be trusted.
	Unfit logformat.InputError
	// Doubt, if set, is Unfit if no line is a row: one that was left out may be a request, or have another wrapper.
	Doubt logformat.InputError
	// Clues make it Unfit, if other lines of the input complete one.
	Clues logformat.Clues
	// Findings may show, once they are those of all its lines, that its values could be misread.
	Findings doubt.Findings
	// Halves counts the rejects that are the start or the end of a split line.
	Halves int64
}

// Cause is the reason why a line is a reject.
type Cause struct {
	Line   int64
	Reason string
}

// Append adds the tally of the lines that follow.
func (t *Tally) Append(next Tally) {
	t.Foreign.Append(next.Foreign, t.Parsed())
	t.Add(next.Counts)
	t.Halves += next.Halves
	t.Findings.Add(next.Findings)
	t.Unfit, t.Doubt = cmp.Or(t.Unfit, next.Unfit, t.Clues.Add(next.Clues)), cmp.Or(t.Doubt, next.Doubt)
	t.Causes = append(t.Causes, next.Causes[:min(len(next.Causes), MaxCauses-len(t.Causes))]...)
}
