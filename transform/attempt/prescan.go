package attempt

import (
	"context"

	"stageload/stage/ledger"
	"stageload/stage/specs"
	"stageload/transform/encode"
	"stageload/transform/plan"
)

// Prescan reads all of an input without staging any, and returns its pieces. So it is judged as a
// whole: one that is damaged at its end, or has too many rejects, has no pieces and gives no rows.
func (j Job) Prescan(ctx context.Context, spec specs.Spec, in ledger.Input, pieceBytes int64) (pieces []ledger.Input, whole ledger.Outcome, err error) {
	var total encode.Tally
	var looseHashes []uint32
	repeats := plan.NewRepeatFinder(j.Samples, []ledger.Input{in})
	for piece, more := in, true; more; {
		piece.Piece = ledger.Piece{Number: len(pieces) + 1, Bytes: pieceBytes}
		a := j.Alone(spec, piece, 0)
		a.repeats = repeats
		if err := a.pipeline.Count(ctx); err != nil {
			return nil, whole, err
		}
		a.judge()
		if looseHashes == nil {
			looseHashes = a.reader.looseHashes[0]
		}
		whole = a.Outcomes()[0]
		whole.Input = in
		if !whole.Taken() {
			return nil, whole, nil
		}
		total.Append(encode.Tally{Counts: whole.Counts, Doubt: a.tallies[0].Doubt, Causes: a.tallies[0].Causes, Foreign: a.tallies[0].Foreign})
		pieces, piece.From, more = append(pieces, piece), whole.To, whole.Cut
	}
	if repeated, isRepeat := repeats.Repeats(0); isRepeat {
		repeated.Gist = looseHashes
		return nil, repeated, nil
	}
	if why := whyNotTaken(j.MaxRejects, in.From, total); why != "" {
		whole = in.Judged(ledger.SetAside, withForeignHint(why, total))
		whole.Causes, whole.Gist = explainRejects(total), looseHashes
		return nil, whole, nil
	}
	if first, held := holdForeign(j.MaxRejects, in, total); first > 0 {
		held.Causes, held.Gist = explainRejects(total), looseHashes
		return nil, held, nil
	}
	if len(pieces) > 1 && repeats.Supersedes(0) {
		whole = tooLargeToReplace(in)
		whole.Gist = looseHashes
		return nil, whole, nil
	}
	for i := range pieces {
		pieces[i].Piece.Of = len(pieces)
	}
	return pieces, whole, nil
}
