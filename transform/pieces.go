package transform

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"stageload/stage/chunk"
	"stageload/stage/ledger"
	"stageload/stage/specs"
	"stageload/transform/plan"
)

// expansion is the most bytes of chunks that a byte of text is expected to make.
func expansion(c chunk.Compression) float64 {
	if c == chunk.None || c == chunk.ZstdFast {
		return 1.5
	}
	return 0.75
}

// partText is the most text in a part. Its chunks take at most half the stage, so that one part
// can be staged while another is loaded. A larger input is staged in pieces, each a part of its own.
func (j *Job) partText() int64 { return int64(float64(j.MaxStageSize) / 2 / expansion(j.Compression)) }

// expectedText is the most text that an input is expected to add.
func expectedText(in ledger.Input) int64 { return newText(in, highRatio) }

func (j *Job) isTooLarge(in ledger.Input) bool {
	return j.MaxStageSize > 0 && expectedText(in) > j.partText()
}

// expectedSize is the most that a part's chunks are expected to take.
func expectedSize(part ledger.Part) int64 {
	var text int64
	for _, in := range part.Inputs {
		text += expectedText(in)
	}
	return int64(float64(text) * expansion(part.Batch.Compression))
}

// divideParts divides a plan's parts further, until each is small enough.
func (r *run) divideParts(ctx context.Context, spec specs.Spec, todo *plan.Plan) error {
	var parts [][]ledger.Input
	for _, planned := range todo.Parts {
		var free int64 = -1
		for _, in := range planned {
			if !r.job.isTooLarge(in) {
				if expectedText(in) > free {
					parts, free = append(parts, nil), r.job.partText()
				}
				parts[len(parts)-1], free = append(parts[len(parts)-1], in), free-expectedText(in)
				continue
			}
			r.job.Meter.Remaining(2*in.Size + r.unplanned)
			pieces, whole, err := r.attempts().Prescan(ctx, spec, in, r.job.partText())
			if err != nil {
				return err
			}
			parts, free = slices.AppendSeq(parts, slices.Chunk(pieces, 1)), -1
			whole.File = 0
			if !whole.Taken() {
				todo.NotStaged = append(todo.NotStaged, whole)
			}
			if !whole.Taken() && r.history.NeedsRecording(whole) {
				todo.ToRecord = append(todo.ToRecord, whole)
			}
		}
	}
	todo.Parts = parts
	return nil
}

// followPiece returns a piece's outcome so far. It has a verdict unless the piece before it has
// ended where this one starts, for no lines of a log may be skipped.
func (r *run) followPiece(ctx context.Context, part ledger.Part) (ledger.Outcome, error) {
	in, previous := part.Inputs[0], part.Batch.Part(part.ID.Part-1)
	m, err := r.job.Stage.Ledger.Manifest(ctx, previous)
	if m == nil {
		return ledger.Outcome{}, cmp.Or(err, fmt.Errorf("%s (part %s) is %w; run transform again", in.URL, previous.ID, ledger.ErrUnfinished))
	}
	switch before := m.Inputs[0]; {
	case !before.Taken():
		return in.Judged(before.Verdict, before.Note), nil
	case before.To != in.From:
		return in.Judged(ledger.Moved, "it changed while it was being staged"), nil
	default:
		return ledger.Outcome{Input: in}, nil
	}
}
