package upkeep

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"stageload/stage"
	"stageload/stage/internal/stagefs"
	"stageload/stage/ledger"
	"stageload/stage/store"
)

// abandonedAfter is how long a temporary file must have been still before it counts as that of a
// killed run. Nothing else tells it from one that is being written on another machine.
const abandonedAfter = time.Hour

func isTemporary(file store.File) bool {
	return strings.HasPrefix(file.Name, ".tmp-") || strings.HasPrefix(file.Name, ".probe-")
}

// DeleteLeftovers deletes the files of attempts that were killed, or that another run finished first, and those of superseded batches.
// It goes by the folders that exist, which are few in a stage that is cleaned and folded.
func (c *Cleaning) DeleteLeftovers(ctx context.Context) error {
	if err := c.sweepManifests(ctx); err != nil {
		return err
	}
	parts, err := c.stage.Root.Sub("parts").List(ctx)
	if err != nil {
		return err
	}
	c.lasting = stage.LooseFiles{}
	slices.SortFunc(parts, func(a, b store.File) int { return strings.Compare(a.Name, b.Name) })
	for _, folder := range parts {
		if id, ok := ledger.ParsePartID(folder.Name); ok && id.Batch >= 1 && id.Batch <= c.sum.Batches {
			if err := c.sweepPart(ctx, id); err != nil {
				return err
			}
		}
	}
	root := c.stage.Root
	for _, folder := range []stagefs.Folder{root, c.stage.Ledger.Folder(), root.Sub(cleanedFolder), root.Sub("packs"), root.Sub("bundles")} {
		if _, err := c.sweep(ctx, folder, 1, keepAll); err != nil {
			return err
		}
	}
	return nil
}

func keepAll(string) bool { return true }

func (c *Cleaning) sweepManifests(ctx context.Context) error {
	folders, err := c.stage.Root.Sub("manifests").List(ctx)
	for _, folder := range folders {
		number, _ := strconv.Atoi(folder.Name)
		if number < 1 || number > c.sum.Batches {
			continue
		}
		if _, err := c.sweep(ctx, c.stage.Ledger.ManifestFolder(number), number, keepAll); err != nil {
			return err
		}
	}
	return err
}

func (c *Cleaning) sweepPart(ctx context.Context, id ledger.PartID) error {
	batch, err := c.stage.Ledger.Batch(ctx, id.Batch)
	if err != nil || id.Part < 1 || id.Part > len(batch.Parts) {
		return err
	}
	m, err := c.stage.Ledger.Manifest(ctx, batch.Part(id.Part))
	if err != nil {
		return err
	}
	isVoid, keep := id.Batch < c.sum.FirstBatch || c.sum.Refreshes.Supersedes(id.Batch), keepAll // a manifest to come may list any file
	switch {
	case isVoid && (m != nil || time.Since(batch.Created) > abandonedAfter):
		keep = func(string) bool { return false }
	case m != nil:
		keep = m.Lists()
	}
	kept, err := c.sweep(ctx, c.stage.ChunkFolder(id).Files, id.Batch, keep)
	if m != nil {
		c.lasting[id] = kept
	}
	if m != nil || isVoid {
		c.dropIfEmpty(ctx, id)
	}
	return err
}

// sweep deletes a folder's abandoned temporary files, and the others that are not to be kept. It
// returns the sizes of those that are. S3 dates no file, so there they count as begun with a batch.
func (c *Cleaning) sweep(ctx context.Context, folder stagefs.Folder, batch int, keep func(name string) bool) (kept map[string]int64, err error) {
	files, err := folder.List(ctx)
	if err != nil {
		return nil, err
	}
	kept = map[string]int64{}
	for _, file := range files {
		modified, isDated := file.Modified()
		if !isDated && isTemporary(file) {
			begun, err := c.stage.Ledger.Batch(ctx, batch)
			if err != nil {
				return nil, err
			}
			modified = begun.Created
		}
		switch {
		case isTemporary(file) && time.Since(modified) < abandonedAfter:
		case isTemporary(file) || !file.Folder && !keep(file.Name):
			deleted, err := c.delete(ctx, folder, file.Name, file.Size)
			c.Leftovers.Add(deleted)
			if err != nil {
				return nil, err
			}
		default:
			kept[file.Name] = file.Size
		}
	}
	return kept, nil
}
