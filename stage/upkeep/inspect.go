package upkeep

import (
	"context"
	"errors"
	"iter"
	"path"
	"slices"

	"golang.org/x/sync/errgroup"

	"stageload/stage"
	"stageload/stage/chunk"
	"stageload/stage/ledger"
	"stageload/stage/specs"
)

// Loss is a chunk, or a file of rejects, that needs a repair.
type Loss struct {
	stage.TableChunk
	// OfRows and OfRowHashes say which of its files are missing or damaged.
	OfRows, OfRowHashes bool

	isMissing bool // the file of its rows
}

// Path returns where the file is in the stage.
func (l Loss) Path() string {
	if !l.OfRows {
		return path.Join(l.FolderPath(), l.RowHashesFile())
	}
	return path.Join(l.FolderPath(), l.File)
}

// Inspection is the state of a finished part's files.
type Inspection struct {
	Part     ledger.Part
	Manifest *ledger.Manifest
	Losses   []Loss
	// IsForLoad says that a remnant would do for a chunk. Removals and Lost then say what that may lack.
	IsForLoad bool
	Removals  ledger.Removals
	Lost      LostChunks
	// Sound counts the chunks and files of rejects that need nothing, and Cleaned those that clean
	// has deleted and that are to stay so.
	Sound, Cleaned int64
	// Expired counts those that hold nothing which is kept, and are never made again.
	Expired int64
}

// InspectOptions say how to inspect a stage.
type InspectOptions struct {
	// WantCleaned makes a loss of each chunk that clean has deleted.
	WantCleaned bool
	Threads     int
	// Checked is told the bytes of each chunk that is dealt with.
	Checked func(bytes int64)
}

// Inspect reads every file of the parts that a summary counts, and compares it with its manifest.
func Inspect(ctx context.Context, st *stage.Stage, sum *stage.Summary, options InspectOptions) iter.Seq2[Inspection, error] {
	return func(yield func(Inspection, error) bool) {
		givenUp, err := ReadLost(ctx, st)
		if err != nil {
			yield(Inspection{}, err)
			return
		}
		inspector := inspector{stage: st, options: options, sum: sum, counts: make([]int64, len(sum.Tables)), givenUp: givenUp}
		for m, err := range st.FinishedManifests(ctx, sum.FirstBatch, sum) {
			var found Inspection
			if err == nil {
				found, err = inspector.inspect(ctx, m)
			}
			if !yield(found, err) || err != nil {
				return
			}
		}
	}
}

type inspector struct {
	stage   *stage.Stage
	options InspectOptions
	sum     *stage.Summary
	counts  []int64      // of each shard's chunks so far
	record  *cleanRecord // as last read
	// givenUp chunks count as cleaned.
	givenUp LostChunks
}

func (in *inspector) inspect(ctx context.Context, m *ledger.Manifest) (found Inspection, err error) {
	part, err := in.stage.PartOf(ctx, in.sum, m)
	if err != nil {
		return found, err
	}
	found = Inspection{Part: part, Manifest: m}
	if in.sum.Refreshes.Supersedes(m.Batch) {
		for _, c := range m.Chunks {
			in.counts[c.Shard]++
		}
		return found, nil
	}
	checked, err := in.checkAll(ctx, m, part.Batch.Spec)
	if err != nil {
		return found, err
	}
	// Clean may be running, and it records a chunk before it deletes it.
	if slices.ContainsFunc(checked, func(l Loss) bool { return l.OfRows && !in.wasCleaned(l) }) {
		if in.record, err = readCleanRecord(ctx, in.stage, len(in.counts)); err != nil {
			return found, err
		}
	}
	for _, loss := range checked {
		switch {
		case isExpired(in.sum, m.Batch, loss.Chunk):
			loss.OfRows, loss.OfRowHashes = false, false
			found.Expired++
		case loss.OfRows && !in.options.WantCleaned && in.wasCleaned(loss):
			loss.OfRows = false
			found.Cleaned++
		case !loss.OfRows && !loss.OfRowHashes:
			found.Sound++
		}
		if loss.OfRows || loss.OfRowHashes {
			found.Losses = append(found.Losses, loss)
		}
	}
	return found, nil
}

func (in *inspector) wasCleaned(loss Loss) bool {
	if !loss.isMissing || loss.Shard == chunk.RejectShard {
		return false
	}
	return in.record != nil && in.record.Cleaned[loss.Shard].has(loss.Number) || len(in.givenUp.Of(loss.Shard, loss.Position, loss.Hash)) > 0
}

// checkAll returns a loss, which may be of nothing, for each of a part's chunks and files of rejects.
func (in *inspector) checkAll(ctx context.Context, m *ledger.Manifest, spec specs.Spec) ([]Loss, error) {
	folder := in.stage.ChunkFolder(m.PartID)
	files, err := folder.Files.Sizes(ctx)
	if err != nil {
		return nil, err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(in.options.Threads)
	checked := make([]Loss, len(m.Chunks)+len(m.Rejects))
	indexes := map[int]int{} // by shard
	for i, c := range slices.Concat(m.Chunks, m.Rejects) {
		loss := &checked[i]
		loss.TableChunk = stage.TableChunk{Chunk: c, Position: stage.Position{PartID: m.PartID}, StageID: spec.ID, Manifest: m}
		if c.Shard != chunk.RejectShard {
			in.counts[c.Shard]++
			indexes[c.Shard]++
			loss.Number, loss.Index = in.counts[c.Shard], indexes[c.Shard]
		}
		_, hasRows := files[c.File]
		_, hasRowHashes := files[c.RowHashesFile()]
		isRejects := c.Shard == chunk.RejectShard // which may be in a bundle, as row hashes may
		loss.OfRows, loss.isMissing = !hasRows, !hasRows
		group.Go(func() error {
			err := ctx.Err()
			if err == nil && (hasRows || isRejects) {
				err = loss.checkRows(ctx, folder)
			}
			if err == nil && !isRejects && (hasRowHashes || !spec.Layout.HasID()) {
				var isSound bool
				isSound, err = folder.CheckRowHashes(ctx, c)
				loss.OfRowHashes = !isSound
			}
			if c.Shard != chunk.RejectShard {
				in.options.Checked(c.Bytes)
			}
			return err
		})
	}
	return checked, group.Wait()
}

func (l *Loss) checkRows(ctx context.Context, folder chunk.Folder) error {
	r, err := folder.Open(ctx, l.Chunk)
	l.isMissing = errors.Is(err, stage.ErrDamaged)
	if err == nil {
		defer r.Close()
		err = r.Verify()
	}
	l.OfRows = errors.Is(err, stage.ErrDamaged)
	if l.OfRows {
		return nil
	}
	return err
}
