package upkeep

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"syscall"

	"stageload/stage"
	"stageload/stage/chunk"
	"stageload/stage/specs"
)

// Clean is the remedy for a full disk, so it must work on one.

func isFull(err error) bool { return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) }

// explainFull replaces the usual advice for a full disk, which is to clean.
func explainFull(step string, err error) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok && isFull(err) {
		return fmt.Errorf("%s: %w; delete something else on that disk, and run clean again", step, cause)
	}
	return err
}

var errRowHashesTooLarge = errors.New("the disk is full, and the row hashes that verify needs in its place are larger")

// KeepRowHashes sees to it that a chunk has a file of its row hashes, so that verify can do without the chunk.
func KeepRowHashes(ctx context.Context, st *stage.Stage, tc stage.TableChunk) error {
	folder := st.ChunkFolder(tc.PartID).Files
	if isKept, err := folder.Has(ctx, tc.RowHashesFile()); isKept || err != nil {
		return err
	}
	body, err := rowHashesBody(ctx, st, tc)
	if err != nil {
		return err
	}
	return folder.Put(ctx, tc.RowHashesFile(), body)
}

func rowHashesBody(ctx context.Context, st *stage.Stage, tc stage.TableChunk) (*io.SectionReader, error) {
	batch, err := st.Ledger.Batch(ctx, tc.Batch)
	if err != nil {
		return nil, err
	}
	return st.ChunkFolder(tc.PartID).RowHashesBody(ctx, tc.Chunk, specs.NewRowHasher(batch.Spec))
}

// keepRowHashes is KeepRowHashes that makes room on a full disk: by deleting the chunks chosen so
// far, or else the chunk itself, while its row hashes wait in memory.
func (c *Cleaning) keepRowHashes(ctx context.Context, tc stage.TableChunk) error {
	err := KeepRowHashes(ctx, c.stage, tc)
	if isFull(err) && len(c.chosen) > 0 {
		if err := c.deleteChosen(ctx); err != nil {
			return err
		}
		err = KeepRowHashes(ctx, c.stage, tc)
	}
	if !isFull(err) {
		return err
	}
	folder := c.stage.ChunkFolder(tc.PartID)
	url := folder.URL(tc.Chunk)
	if tc.Rows*chunk.RowHashSize > c.files[tc.PartID][tc.File] {
		return fmt.Errorf("%s stays: %w; delete something else on that disk, and run clean again", url, errRowHashesTooLarge)
	}
	body, err := rowHashesBody(ctx, c.stage, tc)
	if err != nil {
		return err
	}
	if err := folder.Remove(ctx, tc.Chunk); err != nil {
		return err
	}
	// The store's own error lacks the usual advice, which is to clean.
	if err := folder.Files.Store.Put(context.WithoutCancel(ctx), folder.Files.FileURL(tc.RowHashesFile()), body); err != nil {
		return fmt.Errorf("%s is loaded and deleted, and its row hashes could not be kept: %w; "+
			"make room on that disk, and run stageload transform --repair before the next clean or verify", url, err)
	}
	return nil
}
