package stage

import (
	"context"
	"iter"
	"slices"

	"stageload/stage/chunk"
)

// PartsOfFile returns the parts that have a file number, of which there are several only if the
// file was staged in pieces. File numbers rise through the ledger, so it reads few batches.
func (l *Ledger) PartsOfFile(ctx context.Context, sum *Summary, file int) ([]Part, error) {
	// A number that gave no lines is given again, so the last batch that starts at or below it has it.
	var found *Batch
	for low, high := sum.FirstBatch, sum.Batches; low <= high; {
		middle := (low + high) / 2
		batch, err := l.firstWithParts(ctx, middle, high)
		switch {
		case err != nil:
			return nil, err
		case batch == nil || batch.Parts[0][0].File > file:
			high = middle - 1
		default:
			found, low = batch, batch.Number+1
		}
	}
	if found == nil {
		return nil, nil
	}
	return slices.DeleteFunc(found.AllParts(), func(part Part) bool {
		return !slices.ContainsFunc(part.Inputs, func(in Input) bool { return in.File == file })
	}), nil
}

// firstWithParts returns the first of some batches that has a part, or nil.
func (l *Ledger) firstWithParts(ctx context.Context, from, to int) (*Batch, error) {
	for number := from; number <= to; number++ {
		if batch, err := l.Batch(ctx, number); err != nil || len(batch.Parts) > 0 {
			return batch, err
		}
	}
	return nil, nil
}

// LineRange returns the numbers of the first and last line that the input added.
func (o Outcome) LineRange() (first, last int64) {
	switch {
	case o.From.Last.Bytes == 0:
		first = o.From.Lines + 1
	case o.To.Last.Bytes == 0: // the line that had no newline may or may not have been taken again
		first = o.To.Lines - o.Lines + 1
	default:
		first = max(o.To.Lines+2-o.Lines, o.From.Lines+1)
	}
	return first, first + o.Lines - 1
}

// KeptLines yields a part's rejects and, with no reason, its skipped lines, unless they have
// expired. With an id other than 0 it reads only the files that may have that.
func (s *Stage) KeptLines(ctx context.Context, sum *Summary, m *Manifest, id uint64) iter.Seq2[Reject, error] {
	if sum.RejectsExpired(m.Batch) {
		return func(func(Reject, error) bool) {}
	}
	some := *m
	some.Rejects = slices.DeleteFunc(slices.Clone(m.Rejects), func(c chunk.Chunk) bool { return id != 0 && (id < c.FirstID || id > c.LastID) })
	return some.keptLines(ctx, s.ChunkFolder(m.PartID), sum.Removals)
}
