package attempt

import (
	"fmt"

	"stageload/stage/ledger"
	"stageload/transform/source"
)

// judgeReplacement keeps an input from superseding its earlier version unless it looks whole.
func (a *Attempt) judgeReplacement(i int) {
	o := &a.Outcomes()[i]
	stays := fmt.Sprintf("so its earlier version, file %d, stays", o.Replaces)
	switch isData := a.repeats.IsData(i); {
	case isData && (o.Verdict == ledger.Partial || source.IsOpenForWriting(o.Input)):
		*o = o.Judged(ledger.Waiting, "it may still be being written, "+stays+" until a later run")
	case o.Parsed() == 0:
		*o = o.Judged(ledger.SetAside, fmt.Sprintf("it has no rows, %s. If that is to go too, run stageload withdraw --file %d", stays, o.Replaces))
	case o.To.Last.Bytes > 0 && !o.To.Last.IsRow:
		*o = o.Judged(ledger.SetAside, "it ends in the middle of a line, "+stays+". If it is whole, end it with a newline")
	default:
		o.Supersedes = []int{o.Replaces}
	}
}

// tooLargeToReplace sets aside a new version that would be loaded in pieces, and so before all of it is staged.
func tooLargeToReplace(in ledger.Input) ledger.Outcome {
	return in.Judged(ledger.SetAside, fmt.Sprintf("it must be staged whole before it replaces file %d, and is too large for that. "+
		"Raise --max-stage-size, or run stageload withdraw --file %[1]d first", in.Replaces))
}

// judgeWhole keeps a file out of a refresh unless it looks whole, and reports whether it did.
func judgeWhole(o *ledger.Outcome) (isKeptOut bool) {
	switch {
	case o.Verdict == ledger.Partial:
		*o = o.Judged(ledger.Waiting, "its last line has no newline, so it may still be being written; a later run takes it")
	case o.To.Last.Bytes > 0 && !o.To.Last.IsRow:
		*o = o.Judged(ledger.SetAside, "it ends in the middle of a line. If it is whole, end it with a newline")
	}
	return !o.Taken()
}
