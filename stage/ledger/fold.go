package ledger

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"stageload/stage/chunk"
	"stageload/stage/internal/archive"
	"stageload/stage/internal/stagefs"
	"stageload/stage/store"
)

// foldedFence takes the place of a first entry of format 1. The release of that format knows no
// packs, and refuses this version where it would otherwise find a ledger of one batch.
const foldedFence = `{"version": 2, "folded": true}` + "\n"

// Fold moves finished batches into packs, and merges those. It returns how many batches it moved.
// It spools in tmpDir, and is safe to kill and to call beside anything else.
//
// The last batch stays loose, so that a lost pack always leaves a gap. So does the first, for the
// sake of the release that knows no packs.
func (l *Ledger) Fold(ctx context.Context, last int, tmpDir string) (folded int, err error) {
	through := min(int(l.finished.Load()), last-1)
	if through < blockBatches {
		return 0, nil
	}
	packs, err := l.Packs(ctx)
	if err != nil {
		return 0, err
	}
	for first := 1; first+blockBatches-1 <= through; {
		p := largestPack(first, through)
		if !slices.ContainsFunc(packs, func(other Pack) bool { return other.has(p.First) && other.has(p.Last) }) {
			moved, err := l.writePack(ctx, p, tmpDir)
			if err != nil {
				return folded, err
			}
			folded, packs = folded+moved, append(packs, p)
		}
		first = p.Last + 1
	}
	return folded, l.removeFolded(ctx, packs)
}

// largestPack returns the largest that starts with a batch, and does not go beyond another.
func largestPack(first, through int) Pack {
	for _, size := range slices.Backward(packTiers[1:]) {
		if p := packOf(first, size); p.First == first && p.Last <= through {
			return p
		}
	}
	return packOf(first, blockBatches)
}

// writePack stores a pack, and returns how many of its batches were loose.
func (l *Ledger) writePack(ctx context.Context, p Pack, tmpDir string) (moved int, err error) {
	spool, err := chunk.NewSpoolFile(tmpDir)
	if err != nil {
		return 0, err
	}
	defer spool.Close()
	w := archive.NewWriter(spool)
	for first := p.First; first <= p.Last; first += blockBatches {
		wasLoose, err := l.addBlock(ctx, w, packOf(first, blockBatches))
		if err != nil {
			return 0, err
		}
		if wasLoose {
			moved += blockBatches
		}
	}
	return moved, w.Put(ctx, l.root.Sub(packsFolder), p.file())
}

func (l *Ledger) addBlock(ctx context.Context, w *archive.Writer, member Pack) (wasLoose bool, err error) {
	p, r, err := l.findPack(ctx, member.First)
	if r != nil {
		if err = w.Copy(ctx, r, member.String()); !archive.IsReplaced(err) {
			return false, l.explainPack(p, err)
		}
	} else if err != nil {
		return false, err
	}
	files := archive.Files{}
	for number := member.First; number <= member.Last; number++ {
		if err := l.addBatch(ctx, files, number); err != nil {
			return false, err
		}
	}
	return r == nil, w.Add(member.String(), files)
}

// addBatch adds a batch's entry and manifests to files, having checked the very bytes that it adds.
func (l *Ledger) addBatch(ctx context.Context, files archive.Files, number int) error {
	entry, err := l.readOne(ctx, number, batchPath(number))
	if err != nil {
		return err
	}
	if entry.data == nil || string(entry.data) == foldedFence {
		return l.missing(number)
	}
	batch, err := parseBatch(entry, number)
	if err != nil {
		return err
	}
	files[entry.path] = entry.data
	parts := batch.AllParts()
	manifests, err := l.readStored(ctx, number, manifestPaths(parts))
	if err != nil {
		return err
	}
	for i, m := range manifests {
		if m.data == nil {
			return l.missingManifest(parts[i].ID)
		}
		if _, err := parseManifest(m, parts[i]); err != nil {
			return err
		}
		files[m.path] = m.data
	}
	return nil
}

// removeFolded deletes the loose files and the smaller packs that some packs have made needless.
func (l *Ledger) removeFolded(ctx context.Context, packs []Pack) error {
	entries, err := l.Folder().List(ctx)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(entries, func(f store.File) bool { return f.Name == batchFile(2) }) {
		if err := l.fence(ctx); err != nil {
			return err
		}
	}
	folders, err := l.root.Sub(manifestsFolder).List(ctx)
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(stagefs.ParallelDeletes)
	for _, file := range slices.Concat(entries, folders) {
		number, _ := strconv.Atoi(strings.TrimSuffix(file.Name, ".json"))
		switch {
		case !slices.ContainsFunc(packs, func(p Pack) bool { return p.has(number) }):
		case file.Folder:
			group.Go(func() error { return removeFolder(ctx, l.root.Sub(manifestsFolder), file.Name) })
		case number > 1:
			group.Go(func() error { return l.Folder().Remove(ctx, file.Name) })
		}
	}
	for _, p := range packs {
		if slices.ContainsFunc(packs, func(other Pack) bool { return other.size() > p.size() && other.has(p.First) }) {
			group.Go(func() error { return l.root.Remove(ctx, p.Path()) })
		}
	}
	return group.Wait()
}

// fence puts foldedFence in place, if the stage began in format 1.
func (l *Ledger) fence(ctx context.Context) error {
	var first struct{ stagefs.Header }
	found, err := l.root.Read(ctx, batchPath(1), &first)
	if found && first.Version > 1 || err != nil && !errors.Is(err, stagefs.ErrDamaged) {
		return err
	}
	return l.root.PutBytes(ctx, batchPath(1), []byte(foldedFence))
}

func removeFolder(ctx context.Context, parent stagefs.Folder, name string) error {
	folder := parent.Sub(name)
	files, err := folder.List(ctx)
	for _, file := range files {
		if err := folder.Remove(ctx, file.Name); err != nil {
			return err
		}
	}
	folder.RemoveIfEmpty(ctx)
	return err
}
