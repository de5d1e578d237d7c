package attempt

import (
	"cmp"
	"fmt"

	"stageload/stage/ledger"
	"stageload/transform/encode"
	"stageload/transform/redact"
)

// judge completes the outcomes, and reports whether an input that is not taken has
// given some lines.
func (a *Attempt) judge() (spoiled bool) {
	for i, t := range a.tallies {
		o := &a.Outcomes()[i]
		if o.Taken() {
			a.judgeTaken(i, t)
		}
		if o.Verdict == ledger.SetAside && a.reader.looseHashes[i] != nil {
			o.Gist = a.reader.looseHashes[i]
		}
		leaveOutUpload(o)
		spoiled = spoiled || !o.Taken() && a.reader.fed[i]
	}
	redact.Notes(&a.pipeline.Part.Batch.Spec, a.Outcomes())
	return spoiled || a.mustStopEarlier
}

// judgeTaken sets an input aside for what its lines have shown, or else adds them to its outcome.
func (a *Attempt) judgeTaken(i int, t encode.Tally) {
	o, why := &a.Outcomes()[i], cmp.Or(string(t.Unfit), t.Findings.WhySetAside())
	isWhole := o.Piece.Number == 0 // a piece's file was judged before
	if why == "" && isWhole {
		why = whyNotTaken(a.job.MaxRejects, o.From, t)
	}
	switch repeated, repeats := a.repeats.Repeats(i); {
	case repeats && isWhole:
		*o = repeated
	case why != "":
		*o = o.Judged(ledger.SetAside, withForeignHint(why, t))
		o.Causes = explainRejects(t)
	case a.job.MustBeWhole && judgeWhole(o):
	case isWhole && a.judgeForeign(i, t):
	default:
		sample := a.repeats.Sample(i)
		sample.Head, sample.Shifted = o.Sample.Head, sample.Shifted || o.Sample.Shifted // as the reader has found
		o.Sample = sample
		o.Add(t.Counts)
		o.To.Rows, o.To.Rejects, o.To.Stderr = o.From.Rows+t.Parsed(), o.From.Rejects+t.Rejects, o.From.Stderr+t.Stderr
		if (isWhole || o.Piece.Of == 1) && a.repeats.Supersedes(i) {
			a.judgeReplacement(i)
		}
	}
}

// explainRejects returns a tally's causes as a manifest records them.
func explainRejects(t encode.Tally) (causes []string) {
	for _, c := range t.Causes {
		causes = append(causes, fmt.Sprintf("line %d: %s", c.Line, c.Reason))
	}
	return causes
}

// leaveOutUpload settles an upload that is not taken. Its client is told, and no later run could read it.
func leaveOutUpload(o *ledger.Outcome) {
	if !o.IsUpload() || o.Taken() {
		return
	}
	o.Verdict, o.Gist = ledger.LeftOut, nil
	if o.Note == noLineParses {
		o.Note = "no line of it gives a row"
	}
}
