package stage

import (
	"context"
	"slices"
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

// BatchOfFile returns the batch that has the input with a file number. It reads the ledger back to that.
func (l *Ledger) BatchOfFile(ctx context.Context, sum *Summary, file int) (int, error) {
	for number := sum.Batches; number > sum.FirstBatch; number-- {
		batch, err := l.Batch(ctx, number)
		if err != nil || len(batch.Parts) > 0 && batch.Parts[0][0].File <= file {
			return number, err
		}
	}
	return sum.FirstBatch, nil
}

// ManifestsFromFile returns the manifests that a summary counts, from the batch of a file number on.
func (l *Ledger) ManifestsFromFile(ctx context.Context, sum *Summary, file int) (manifests []*Manifest, err error) {
	first, err := l.BatchOfFile(ctx, sum, file)
	if err != nil {
		return nil, err
	}
	for m, err := range l.FinishedManifests(ctx, first, sum) {
		if err != nil {
			return nil, err
		}
		manifests = append(manifests, m)
	}
	return manifests, nil
}
