package ledger

import (
	"context"
	"math"
	"slices"
	"strconv"
	"strings"

	"stageload/stage/internal/stagefs"
)

// RestoreBatch writes an entry as it was read, in its own format, unless the stage has one of that number.
func (l *Ledger) RestoreBatch(ctx context.Context, batch *Batch) error {
	if ours, err := l.FindBatch(ctx, batch.Number); ours != nil || err != nil {
		return err
	}
	if batch.Number == 1 {
		if err := l.removeFence(ctx); err != nil {
			return err
		}
	}
	return l.root.Restore(ctx, batchPath(batch.Number), batch.asWritten())
}

// removeFence deletes what stands in for a first entry whose pack is gone.
func (l *Ledger) removeFence(ctx context.Context) error {
	entry, err := l.readOne(ctx, 1, batchPath(1))
	if err != nil || string(entry.data) != foldedFence {
		return err
	}
	return l.root.Remove(ctx, batchPath(1))
}

// RestoreManifest is RestoreBatch for a manifest.
func (l *Ledger) RestoreManifest(ctx context.Context, m *Manifest) error {
	if ours, err := l.readOne(ctx, m.Batch, manifestPath(m.PartID)); ours.data != nil || err != nil {
		return err
	}
	return l.root.Restore(ctx, manifestPath(m.PartID), m.asWritten())
}

// Files returns the paths of the files that hold the entries and manifests from one to another, newest
// first. An entry counts as part 0. With a pack come all loose files of its batches, which it overrules.
func (l *Ledger) Files(ctx context.Context, from, to PartID) ([]string, error) {
	packs, err := l.Packs(ctx)
	if err != nil {
		return nil, err
	}
	var files []ledgerFile
	for _, p := range packs {
		if first, last := (PartID{Batch: p.First}), (PartID{Batch: p.Last, Part: math.MaxInt32}); p.First <= to.Batch && p.Last >= from.Batch {
			files = append(files, ledgerFile{PartID{Batch: p.First, Part: -1}, p.Path()})
			from, to = slices.MinFunc([]PartID{from, first}, PartID.Compare), slices.MaxFunc([]PartID{to, last}, PartID.Compare)
		}
	}
	loose, err := l.looseFiles(ctx, from.Batch, to.Batch)
	files = append(files, slices.DeleteFunc(loose, func(f ledgerFile) bool { return f.at.Compare(from) < 0 || f.at.Compare(to) > 0 })...)
	slices.SortStableFunc(files, func(a, b ledgerFile) int { return b.at.Compare(a.at) })
	paths := make([]string, len(files))
	for i, f := range files {
		paths[i] = f.path
	}
	return paths, err
}

// ledgerFile is a file of the ledger, and where it comes in that.
type ledgerFile struct {
	at   PartID
	path string
}

func (l *Ledger) looseFiles(ctx context.Context, first, last int) (files []ledgerFile, err error) {
	entries, err := numbered(ctx, l.Folder(), first, last)
	if err != nil {
		return nil, err
	}
	for _, number := range entries {
		files = append(files, ledgerFile{PartID{Batch: number}, batchPath(number)})
	}
	batches, err := numbered(ctx, l.root.Sub(manifestsFolder), first, last)
	for _, number := range batches {
		parts, err := numbered(ctx, l.ManifestFolder(number), 1, math.MaxInt)
		if err != nil {
			return nil, err
		}
		for _, part := range parts {
			id := PartID{Batch: number, Part: part}
			files = append(files, ledgerFile{id, manifestPath(id)})
		}
	}
	return files, err
}

// numbered returns the numbers in a range by which a folder's entries are named.
func numbered(ctx context.Context, folder stagefs.Folder, first, last int) (numbers []int, err error) {
	files, err := folder.List(ctx)
	for _, file := range files {
		if number, err := strconv.Atoi(strings.TrimSuffix(file.Name, ".json")); err == nil && first <= number && number <= last {
			numbers = append(numbers, number)
		}
	}
	return numbers, err
}
