package stage

import (
	"context"
	"iter"
	"slices"
	"time"

	"stageload/stage/ledger"
)

// PartsOfFile returns the parts that have a file number, of which there are several only if the
// file was staged in pieces. File numbers rise through the ledger, so it reads few batches.
func (s *Stage) PartsOfFile(ctx context.Context, sum *Summary, file int) ([]ledger.Part, error) {
	// A number that gave no lines is given again, so the last batch that starts at or below it has it.
	var found *ledger.Batch
	for low, high := sum.FirstBatch, sum.Batches; low <= high; {
		middle := (low + high) / 2
		batch, err := s.firstWithParts(ctx, middle, high)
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
	return slices.DeleteFunc(found.AllParts(), func(part ledger.Part) bool {
		return !slices.ContainsFunc(part.Inputs, func(in ledger.Input) bool { return in.File == file })
	}), nil
}

// firstWithParts returns the first of some batches that has a part, or nil.
func (s *Stage) firstWithParts(ctx context.Context, from, to int) (*ledger.Batch, error) {
	for number := from; number <= to; number++ {
		if batch, err := s.Ledger.Batch(ctx, number); err != nil || len(batch.Parts) > 0 {
			return batch, err
		}
	}
	return nil, nil
}

// BatchOfFile returns the batch that has the input with a file number. It reads the ledger back to that.
func (s *Stage) BatchOfFile(ctx context.Context, sum *Summary, file int) (int, error) {
	for number := sum.Batches; number > sum.FirstBatch; number-- {
		batch, err := s.Ledger.Batch(ctx, number)
		if err != nil || len(batch.Parts) > 0 && batch.Parts[0][0].File <= file {
			return number, err
		}
	}
	return sum.FirstBatch, nil
}

// ManifestsFromFile returns the manifests that a summary counts, from the batch of a file number on.
func (s *Stage) ManifestsFromFile(ctx context.Context, sum *Summary, file int) (manifests []*ledger.Manifest, err error) {
	first, err := s.BatchOfFile(ctx, sum, file)
	if err != nil {
		return nil, err
	}
	for m, err := range s.FinishedManifests(ctx, first, sum) {
		if err != nil {
			return nil, err
		}
		manifests = append(manifests, m)
	}
	return manifests, nil
}

// LastPlanned returns a summary's last batch, apart from those that record only the time and the horizon.
func (s *Stage) LastPlanned(ctx context.Context, sum *Summary) (*ledger.Batch, error) {
	for number := sum.Batches; ; number-- {
		batch, err := s.Ledger.Batch(ctx, number)
		if err != nil || number <= sum.FirstBatch || !batch.RecordsOnlyTime() {
			return batch, err
		}
	}
}

// LastParts returns the parts of the LastPlanned batch, finished or not.
func (s *Stage) LastParts(ctx context.Context, sum *Summary) ([]ledger.Part, error) {
	if sum.Batches == 0 {
		return nil, nil
	}
	batch, err := s.LastPlanned(ctx, sum)
	if err != nil {
		return nil, err
	}
	return batch.AsStaged(nil, sum.Spec).AllParts(), nil
}

// FirstSince returns the first of the batches at the ledger's end that were planned at or after a
// time. If there is none, that is the number of the next.
func (s *Stage) FirstSince(ctx context.Context, sum *Summary, since time.Time) (int, error) {
	for number := sum.Batches; number >= sum.FirstBatch; number-- {
		batch, err := s.Ledger.Batch(ctx, number)
		if err != nil {
			return 0, err
		}
		if batch.Created.Before(since.Truncate(time.Second)) {
			return number + 1, nil
		}
	}
	return sum.FirstBatch, nil
}

// FinishedManifests yields the manifests of the parts that a summary counts, from a batch on.
func (s *Stage) FinishedManifests(ctx context.Context, batch int, sum *Summary) iter.Seq2[*ledger.Manifest, error] {
	return func(yield func(*ledger.Manifest, error) bool) {
		for part, err := range s.Ledger.Parts(ctx, ledger.PartID{Batch: batch, Part: 1}) {
			switch {
			case err != nil:
				yield(nil, err)
			case part.ID.Batch > sum.Batches:
				return
			case !sum.isPending(part.ID) && !yield(s.Ledger.NeedManifest(ctx, part)):
				return
			}
		}
	}
}

// EndsInFormat1 reports whether a summary's last batch is of format 1.
func (s *Stage) EndsInFormat1(ctx context.Context, sum *Summary) (bool, error) {
	last, err := s.Ledger.Batch(ctx, sum.Batches)
	return err == nil && last.IsFormat1(), err
}

// PartOf returns a manifest's part, with the settings under which it was staged.
func (s *Stage) PartOf(ctx context.Context, sum *Summary, m *ledger.Manifest) (ledger.Part, error) {
	batch, err := s.Ledger.Batch(ctx, m.Batch)
	if err != nil {
		return ledger.Part{}, err
	}
	return batch.AsStaged(m, sum.Spec).Part(m.Part), nil
}

// WithdrawsSince reports whether the ledger, up to a finished part, withdraws an input that a summary does not know to be withdrawn.
func (s *Stage) WithdrawsSince(ctx context.Context, sum *Summary, through ledger.PartID) (bool, error) {
	parts := slices.Clip(sum.Pending)
	for number := sum.Batches + 1; number <= through.Batch; number++ {
		batch, err := s.Ledger.Batch(ctx, number)
		if err != nil || len(batch.Removes.Files) > 0 {
			return err == nil, err
		}
		parts = append(parts, batch.AllParts()...)
	}
	for _, part := range parts {
		if part.ID.Compare(through) > 0 || !slices.ContainsFunc(part.Inputs, func(in ledger.Input) bool { return in.OnChange == ledger.ReplaceOnChange }) {
			continue
		}
		m, err := s.Ledger.NeedManifest(ctx, part)
		if err != nil || slices.ContainsFunc(m.Inputs, func(o ledger.Outcome) bool { return len(o.Supersedes) > 0 }) {
			return err == nil, err
		}
	}
	return false, nil
}
