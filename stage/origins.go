package stage

import (
	"context"
	"iter"
	"slices"

	"stageload/stage/ledger"
)

// OriginOf returns the origin of the log that a file number belongs to, or 0 if no staged or planned input has that.
func (s *Stage) OriginOf(ctx context.Context, sum *Summary, file int) (int, error) {
	for o, err := range s.numberedBackTo(ctx, sum, file) {
		if err != nil || o.File == file {
			return o.Origin(), err
		}
	}
	return 0, nil
}

// InputsOf returns the inputs that make up the logs with some origins, in ledger order. Those that are only planned
// have no verdict. It reads the ledger back to the oldest of the logs.
func (s *Stage) InputsOf(ctx context.Context, sum *Summary, origins []int) (map[int][]ledger.Outcome, error) {
	inputs := make(map[int][]ledger.Outcome, len(origins))
	if len(origins) == 0 {
		return inputs, nil
	}
	for _, origin := range origins {
		inputs[origin] = nil
	}
	for o, err := range s.numberedBackTo(ctx, sum, slices.Min(origins)) {
		if err != nil {
			return nil, err
		}
		if found, isWanted := inputs[o.Origin()]; isWanted {
			inputs[o.Origin()] = append(found, o)
		}
	}
	for _, found := range inputs {
		slices.Reverse(found)
	}
	return inputs, nil
}

// numberedBackTo yields the inputs that use their file numbers, the latest first, down to a number.
func (s *Stage) numberedBackTo(ctx context.Context, sum *Summary, file int) iter.Seq2[ledger.Outcome, error] {
	return func(yield func(ledger.Outcome, error) bool) {
		for number := sum.Batches; number >= sum.FirstBatch; number-- {
			outcomes, err := s.numberedIn(ctx, sum, number)
			if err != nil {
				yield(ledger.Outcome{}, err)
				return
			}
			for _, o := range slices.Backward(outcomes) {
				if o.File < file || !yield(o, nil) {
					return
				}
			}
		}
	}
}

func (s *Stage) numberedIn(ctx context.Context, sum *Summary, number int) (outcomes []ledger.Outcome, err error) {
	batch, err := s.Ledger.Batch(ctx, number)
	if err != nil {
		return nil, err
	}
	for _, part := range batch.AllParts() {
		if sum.isPending(part.ID) {
			for _, in := range part.Inputs {
				outcomes = append(outcomes, ledger.Outcome{Input: in})
			}
			continue
		}
		m, err := s.Ledger.NeedManifest(ctx, part)
		if err != nil {
			return nil, err
		}
		outcomes = append(outcomes, m.Inputs...)
	}
	return slices.DeleteFunc(outcomes, func(o ledger.Outcome) bool { return o.Verdict != "" && (!o.Taken() || o.Lines == 0) }), nil
}
