package job

import (
	"context"
	"sync"

	"stageload/loadinfile/withdrawal"
	"stageload/stage"
	"stageload/stage/ledger"
)

// newRehasher returns what reads an input again for a withdrawal, once for all tables.
func (j *Job) newRehasher(st *stage.Stage) withdrawal.Rehasher {
	type input struct {
		part ledger.PartID
		file int
	}
	var mu sync.Mutex
	known := map[input]map[int][]uint64{}
	repairer := j.newRebuilder().repairer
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
