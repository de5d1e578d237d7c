package ledger

import (
	"context"
	"strconv"
	"strings"
)

// A lost entry must not be taken for the ledger's end, or its inputs would be staged again.

// CheckNoGaps fails if any entry is missing before the last, or after a pack.
func (l *Ledger) CheckNoGaps(ctx context.Context) error {
	files, err := l.Folder().List(ctx)
	if err != nil {
		return err
	}
	listed, last := make(map[int]bool, len(files)), 0
	for _, file := range files {
		digits, isEntry := strings.CutSuffix(file.Name, ".json")
		if number, err := strconv.Atoi(digits); isEntry && err == nil {
			listed[number], last = true, max(last, number)
		}
	}
	packs, err := l.Packs(ctx)
	if err != nil {
		return err
	}
	for _, p := range packs {
		last = max(last, p.Last+1) // The last entry is never folded.
	}
	for number := 1; number <= last; number++ {
		for len(packs) > 0 && packs[0].First <= number {
			number, packs = max(number, packs[0].Last+1), packs[1:]
		}
		if listed[number] {
			continue
		}
		// A listing may miss an entry that was added or folded meanwhile.
		if _, err := l.Batch(ctx, number); err != nil {
			return err
		}
	}
	return nil
}

// NextBatch is FindBatch for a reader that takes nil for the ledger's end.
func (l *Ledger) NextBatch(ctx context.Context, number int) (*Batch, error) {
	batch, err := l.FindBatch(ctx, number)
	if batch != nil || err != nil {
		return batch, err
	}
	for _, later := range []int{number, number + 1} {
		manifests, err := l.ManifestFolder(later).List(ctx)
		if err != nil {
			return nil, err
		}
		if len(manifests) > 0 {
			return l.Batch(ctx, number) // it may have been added since the first look
		}
	}
	return nil, nil
}
