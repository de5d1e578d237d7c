package upkeep

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"

	"stageload/stage"
	"stageload/stage/internal/stagefs"
	"stageload/stage/ledger"
)

const cleanedFolder = "cleaned"

// cleanRecord says how far the stage is cleaned. Any two records merge into one that says what
// both do, so runs need no lock: each writes a file of its own, and deletes those that it has merged.
type cleanRecord struct {
	stagefs.Header
	// Cleaned holds, by shard, the chunks that clean has set out to delete.
	Cleaned []chunkSet `json:"cleaned"`
	// Restarts grows whenever files come back. Gone holds only under the highest count.
	Restarts int `json:"restarts"`
	// Gone is, by shard, the chunk up to which all are deleted.
	Gone []stage.Position `json:"gone"`

	files []string // that it was merged from
}

func (r *cleanRecord) merge(other *cleanRecord) {
	for shard := range r.Cleaned {
		r.Cleaned[shard] = r.Cleaned[shard].with(other.Cleaned[shard]...)
	}
	if other.Restarts > r.Restarts {
		r.restart(other.Restarts)
	}
	if other.Restarts < r.Restarts {
		return
	}
	for shard, gone := range other.Gone {
		if gone.Number > r.Gone[shard].Number {
			r.Gone[shard] = gone
		}
	}
}

// restart makes the next clean look at the whole stage.
func (r *cleanRecord) restart(restarts int) {
	r.Restarts = restarts
	clear(r.Gone)
}

// readCleanRecord merges the records of a stage that has some number of shards.
func readCleanRecord(ctx context.Context, st *stage.Stage, shards int) (*cleanRecord, error) {
	folder := st.Root.Sub(cleanedFolder)
	files, err := folder.List(ctx)
	if err != nil {
		return nil, err
	}
	merged := &cleanRecord{Cleaned: make([]chunkSet, shards), Gone: make([]stage.Position, shards)}
	for _, file := range slices.DeleteFunc(files, isTemporary) {
		var record cleanRecord
		found, err := folder.Read(ctx, file.Name, &record)
		switch {
		case errors.Is(err, stage.ErrDamaged):
			return nil, fmt.Errorf("%w: %s is no record of clean; delete it, and run stageload clean --dsn to write another",
				stage.ErrDamaged, folder.FileURL(file.Name))
		case err != nil:
			return nil, err
		case !found: // another run has merged it into a newer one
			return readCleanRecord(ctx, st, shards)
		case len(record.Cleaned) == shards && len(record.Gone) == shards: // else it is of void batches
			merged.merge(&record)
		}
		merged.files = append(merged.files, file.Name)
	}
	return merged, nil
}

// save writes the record to a new file, and deletes those that it was merged from.
func (r *cleanRecord) save(ctx context.Context, st *stage.Stage) error {
	folder, name := st.Root.Sub(cleanedFolder), rand.Text()+".json"
	if _, err := folder.Create(ctx, name, r); err != nil {
		return err
	}
	for _, merged := range r.files {
		if err := folder.Remove(ctx, merged); err != nil {
			return err
		}
	}
	r.files = []string{name}
	return nil
}

// ReopenCleaning makes the next clean look at a part again, for files that come back. If one has
// been that far, the next starts over.
func ReopenCleaning(ctx context.Context, st *stage.Stage, part ledger.Part) error {
	record, err := readCleanRecord(ctx, st, part.Batch.Spec.Layout.Routing.Shards)
	if err != nil {
		return err
	}
	hasReached := func(gone stage.Position) bool { return gone.Compare(part.ID) >= 0 }
	if !slices.ContainsFunc(record.Gone, hasReached) {
		return nil
	}
	record.restart(record.Restarts + 1)
	return record.save(ctx, st)
}

// WasCleaned reports whether clean has deleted a chunk.
func WasCleaned(ctx context.Context, st *stage.Stage, sum *stage.Summary, tc stage.TableChunk) (bool, error) {
	if staged, err := st.IsStaged(ctx, tc); staged || err != nil {
		return false, err
	}
	record, err := readCleanRecord(ctx, st, len(sum.Tables))
	if err != nil {
		return false, err
	}
	return record.Cleaned[tc.Shard].has(tc.Number), nil
}

// IsCleanedThrough reports whether clean has deleted a chunk, and none before it in its table is staged.
func IsCleanedThrough(ctx context.Context, st *stage.Stage, sum *stage.Summary, last stage.TableChunk) (bool, error) {
	record, err := readCleanRecord(ctx, st, len(sum.Tables))
	if err != nil || !record.Cleaned[last.Shard].has(last.Number) {
		return false, err
	}
	if staged, err := st.IsStaged(ctx, last); staged || err != nil {
		return false, err
	}
	for tc, err := range st.Chunks(ctx, last.Shard, record.start(last.Shard, sum)) {
		if errors.Is(err, ledger.ErrUnfinished) || tc.Number >= last.Number {
			break
		}
		if err != nil {
			return false, err
		}
		if staged, err := st.IsStaged(ctx, tc); staged || err != nil {
			return false, err
		}
	}
	return true, nil
}

// chunkSet is a set of one shard's chunk numbers, as ascending runs with gaps between them.
type chunkSet []chunkRun

type chunkRun struct {
	First int64 `json:"first"`
	Last  int64 `json:"last"`
}

func (set chunkSet) has(number int64) bool {
	return slices.ContainsFunc(set, func(run chunkRun) bool { return run.First <= number && number <= run.Last })
}

func (set chunkSet) with(runs ...chunkRun) (union chunkSet) {
	all := slices.Concat(set, runs)
	slices.SortFunc(all, func(a, b chunkRun) int { return cmp.Compare(a.First, b.First) })
	for _, run := range all {
		if last := len(union) - 1; last >= 0 && run.First <= union[last].Last+1 {
			union[last].Last = max(union[last].Last, run.Last)
		} else {
			union = append(union, run)
		}
	}
	return union
}

// start returns where to look for a shard's chunks that are still there.
func (r *cleanRecord) start(shard int, sum *stage.Summary) stage.Position {
	gone := r.Gone[shard]
	if gone.Number == 0 {
		gone.PartID = ledger.PartID{Batch: sum.FirstBatch, Part: 1}
	}
	return stage.Position{Number: gone.Number + 1, PartID: gone.PartID, Index: gone.Index + 1}
}
