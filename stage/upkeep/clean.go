// Package upkeep keeps a stage small and whole. A [Cleaning] deletes loaded chunks and what killed
// runs have left; [Inspect] finds missing and damaged files, and a [Restorer] stores them again.
// It also records which chunks were cleaned or withdrawn, so that those are not taken for lost.
package upkeep

import (
	"context"
	"errors"
	"maps"
	"path"
	"slices"

	"golang.org/x/sync/errgroup"

	"stageload/stage"
	"stageload/stage/internal/stagefs"
	"stageload/stage/ledger"
)

// parallelDeletes is how many files are deleted at a time.
const parallelDeletes = 8

// LoadedTable is what a database says of a shard's table.
type LoadedTable struct {
	// Has reports whether a chunk's marker was seen.
	Has func(stage.TableChunk) bool
	// Last is the highest chunk number of those markers.
	Last int64
	// NeedsRowHashes says that verify needs the row hashes of the table's chunks.
	NeedsRowHashes bool
}

// Cleaning is one run of clean.
type Cleaning struct {
	// Chunks and Leftovers are what it has deleted, or in a dry run would have.
	Chunks, Leftovers Files
	Folded            Folded

	stage   *stage.Stage
	sum     *stage.Summary
	dryRun  bool
	record  *cleanRecord
	files   map[ledger.PartID]map[string]int64 // as first listed
	lasting stage.LooseFiles                   // what DeleteLeftovers has left of finished parts
	chosen  []stage.TableChunk                 // to be deleted
	keepErr error                              // of the chunks that stay, because their row hashes could not be kept
	// isUnsaved says that the record names chunks that its files do not.
	isUnsaved bool
}

// NewCleaning starts to clean the stage as far as a summary covers it. A dry run only counts.
func NewCleaning(ctx context.Context, st *stage.Stage, sum *stage.Summary, dryRun bool) (*Cleaning, error) {
	record, err := readCleanRecord(ctx, st, len(sum.Tables))
	return &Cleaning{stage: st, sum: sum, dryRun: dryRun, record: record, files: map[ledger.PartID]map[string]int64{}}, err
}

// Stage returns the stage that is being cleaned.
func (c *Cleaning) Stage() *stage.Stage { return c.stage }

// IsDryRun reports whether nothing may be changed.
func (c *Cleaning) IsDryRun() bool { return c.dryRun }

// Next returns the number of a shard's first chunk that may still be there.
func (c *Cleaning) Next(shard int) int64 { return c.record.Gone[shard].Number + 1 }

// DeleteLoaded deletes the chunks that their tables have, given by shard. The record lists them
// as Cleaned before they are deleted, so that repair never takes one for lost. It lists them as Gone
// only afterwards, so that the next run deletes what a kill has left. On a full disk they are deleted
// first: after a kill, repair then makes them again for nothing, and the next clean records them.
func (c *Cleaning) DeleteLoaded(ctx context.Context, tables map[int]LoadedTable) error {
	gone := slices.Clone(c.record.Gone)
	for _, shard := range slices.Sorted(maps.Keys(tables)) {
		var err error
		if gone[shard], err = c.choose(ctx, shard, tables[shard]); err != nil {
			return err
		}
	}
	if len(c.chosen) > 0 {
		if err := c.save(ctx); err != nil && !isFull(err) {
			return err
		}
	}
	err := c.deleteChosen(ctx)
	if err == nil && (c.isUnsaved || !slices.Equal(gone, c.record.Gone)) {
		c.record.Gone = gone
		err = c.save(ctx)
	}
	return errors.Join(err, c.keepErr)
}

// choose marks a shard's loaded chunks as cleaned, and chooses those that are still there. It
// returns the chunk up to which all are gone once those are deleted.
func (c *Cleaning) choose(ctx context.Context, shard int, table LoadedTable) (through stage.Position, err error) {
	through, cleaned := c.record.Gone[shard], &c.record.Cleaned[shard]
	if table.Last <= through.Number {
		return through, nil
	}
	for tc, err := range c.stage.Chunks(ctx, shard, c.record.start(shard, c.sum)) {
		if errors.Is(err, ledger.ErrUnfinished) || tc.Number > table.Last {
			break
		}
		if err == nil && tc.Batch <= c.sum.Batches && c.sum.Refreshes.Supersedes(tc.Batch) { // DeleteLeftovers takes it.
			if tc.Number == through.Number+1 {
				through = tc.Position
			}
			continue
		}
		if err == nil && c.files[tc.PartID] == nil {
			c.files[tc.PartID], err = c.stage.ChunkFolder(tc.PartID).Files.Sizes(ctx)
		}
		if err != nil {
			return through, err
		}
		_, isThere := c.files[tc.PartID][tc.File]
		if !table.Has(tc) && (isThere || !cleaned.has(tc.Number)) {
			continue
		}
		if isThere && table.NeedsRowHashes && !c.dryRun {
			err := c.keepRowHashes(ctx, tc)
			if errors.Is(err, stage.ErrDamaged) || errors.Is(err, errRowHashesTooLarge) {
				c.keepErr = errors.Join(c.keepErr, err)
				continue
			}
			if err != nil {
				return through, err
			}
		}
		if !cleaned.has(tc.Number) {
			*cleaned, c.isUnsaved = cleaned.with(chunkRun{tc.Number, tc.Number}), true
		}
		if isThere {
			c.chosen = append(c.chosen, tc)
		}
		if tc.Number == through.Number+1 {
			through = tc.Position
		}
	}
	return through, nil
}

func (c *Cleaning) deleteChosen(ctx context.Context) error {
	chunks := c.chosen
	c.chosen = nil
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelDeletes)
	deleted := make([]Files, len(chunks))
	for i, tc := range chunks {
		group.Go(func() (err error) {
			deleted[i], err = c.delete(ctx, c.stage.ChunkFolder(tc.PartID).Files, path.Base(tc.File), c.files[tc.PartID][tc.File])
			return err
		})
	}
	err := group.Wait()
	for _, file := range deleted {
		c.Chunks.Add(file)
	}
	for id := range c.files {
		c.dropIfEmpty(ctx, id)
	}
	return err
}

func (c *Cleaning) delete(ctx context.Context, folder stagefs.Folder, name string, size int64) (Files, error) {
	err := ctx.Err()
	if err == nil && !c.dryRun {
		err = folder.Remove(ctx, name)
	}
	if err != nil {
		return Files{}, err
	}
	return Files{Count: 1, Bytes: size}, nil
}

func (c *Cleaning) dropIfEmpty(ctx context.Context, id ledger.PartID) {
	if !c.dryRun {
		c.stage.ChunkFolder(id).Files.RemoveIfEmpty(ctx)
	}
}

func (c *Cleaning) save(ctx context.Context) error {
	if c.dryRun {
		return nil
	}
	if err := c.record.save(ctx, c.stage); err != nil {
		return explainFull("record what is cleaned", err)
	}
	c.isUnsaved = false
	return nil
}
