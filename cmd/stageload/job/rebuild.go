package job

import (
	"context"
	"iter"
	"log/slog"
	"slices"
	"sync"

	"stageload/loadinfile/withdrawal"
	"stageload/stage"
	"stageload/stage/ledger"
	"stageload/stage/upkeep"
	"stageload/transform"
	"stageload/transform/filename"
	"stageload/transform/repair"
)

// rebuilder makes files of the stage again from the inputs, for a call that finds it needs them.
type rebuilder struct {
	repairer repair.Job
	log      *slog.Logger

	rebuilt stage.Totals
	failed  map[ledger.PartID]bool // those are not tried again
}

func (j *Job) newRebuilder() *rebuilder {
	return &rebuilder{repairer: j.newRepairer(), log: j.Load.Log, failed: map[ledger.PartID]bool{}}
}

// newRepairer returns one that touches neither standard input nor an upload, which are the run's own.
func (j *Job) newRepairer() repair.Job {
	t := j.Transform
	t.Inputs.Patterns = slices.DeleteFunc(slices.Clone(t.Inputs.Patterns), func(pattern string) bool { return pattern == filename.Stdin })
	t = transform.Job{Stage: t.Stage, Store: t.Store, Inputs: t.Inputs, Threads: t.Threads, TmpDir: t.TmpDir, Memory: t.Memory, Resources: t.Resources}
	return t.Repairer()
}

// rebuild warns once of the files that it cannot make.
func (b *rebuilder) rebuild(ctx context.Context, missing iter.Seq2[upkeep.Inspection, error]) error {
	repairs, err := b.repairer.Rebuild(ctx, func(yield func(upkeep.Inspection, error) bool) {
		for found, err := range missing {
			if (err != nil || !b.failed[found.Part.ID]) && !yield(found, err) {
				return
			}
		}
	})
	b.rebuilt.Add(repairs.Rebuilt)
	for _, lost := range repairs.Failed {
		b.failed[lost.PartID] = true
	}
	if len(repairs.Failed) > 0 && b.log != nil {
		b.log.Warn("the stage lacks files that cannot be made again", "files", len(repairs.Failed), "first_cause", repairs.Failed[0].Cause)
	}
	return err
}

// rebuildRowHashes makes those that any table's chunks lack, from a batch on.
func (b *rebuilder) rebuildRowHashes(ctx context.Context, sum *stage.Summary, firstBatch int) error {
	shards := make([]int, len(sum.Tables))
	for shard := range shards {
		shards[shard] = shard
	}
	return b.rebuild(ctx, upkeep.FindMissingRowHashes(ctx, b.repairer.Stage, sum, firstBatch, shards))
}

// result is nil if nothing was made again.
func (b *rebuilder) result() *stage.Totals {
	if b.rebuilt.Chunks == 0 {
		return nil
	}
	return &b.rebuilt
}

// newRehasher returns what reads an input again for a withdrawal, once for all tables.
func (j *Job) newRehasher(st *stage.Stage) withdrawal.Rehasher {
	type input struct {
		part ledger.PartID
		file int
	}
	var mu sync.Mutex
	known := map[input]map[int][]uint64{}
	repairer := j.newRepairer()
	repairer.Stage = st
	return func(ctx context.Context, sum *stage.Summary, c stage.TableChunk, file int) (hashes []uint64, err error) {
		mu.Lock()
		defer mu.Unlock()
		byShard, isKnown := known[input{c.PartID, file}]
		if !isKnown {
			if byShard, err = repairer.HashValuesAgain(ctx, sum, c.Manifest, file); err != nil {
				return nil, err
			}
			known[input{c.PartID, file}] = byShard
		}
		return byShard[c.Shard], nil
	}
}
