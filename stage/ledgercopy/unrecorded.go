package ledgercopy

import (
	"context"
	"iter"
	"slices"

	"stageload/stage"
	"stageload/stage/ledger"
)

// Addition is a document to add to a copy.
type Addition struct {
	Document
	// FirstOpen is the document's batch, or else the first before it with a part that is not staged yet.
	FirstOpen int
}

// Unrecorded yields, in order, the entries and manifests of some batches that a copy lacks. The copy
// must have all of the batches before the first. The last must have been seen to exist, so that the
// manifests that it was planned on are found too.
func Unrecorded(ctx context.Context, st *stage.Stage, first, last int, isRecorded func(Key) bool) iter.Seq2[Addition, error] {
	return func(yield func(Addition, error) bool) {
		firstOpen := first
		for number := first; number <= last; number++ {
			contents, isWhole, err := unrecordedOf(ctx, st, number, isRecorded)
			if err != nil {
				yield(Addition{}, err)
				return
			}
			for _, c := range contents {
				d, err := newDocument(c)
				if !yield(Addition{Document: d, FirstOpen: firstOpen}, err) || err != nil {
					return
				}
			}
			if isWhole && firstOpen == number {
				firstOpen++
			}
		}
	}
}

// unrecordedOf also reports whether each of the batch's parts has a manifest.
func unrecordedOf(ctx context.Context, st *stage.Stage, number int, isRecorded func(Key) bool) (contents []content, isWhole bool, err error) {
	batch, err := st.Ledger.Batch(ctx, number)
	if err != nil {
		return nil, false, err
	}
	if !isRecorded(EntryKey(number)) {
		contents = append(contents, content{Entry: batch})
	}
	if !slices.ContainsFunc(batch.AllParts(), func(p ledger.Part) bool { return !isRecorded(ManifestKey(p.ID)) }) {
		return contents, true, nil
	}
	manifests, err := st.Ledger.Manifests(ctx, batch)
	for _, m := range manifests {
		if m != nil && !isRecorded(ManifestKey(m.PartID)) {
			contents = append(contents, content{Manifest: m})
		}
	}
	return contents, !slices.Contains(manifests, nil), err
}
