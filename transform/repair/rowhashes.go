package repair

import (
	"bytes"
	"context"
	"errors"

	"stageload/stage"
	"stageload/stage/chunk"
	"stageload/stage/ledger"
	"stageload/stage/specs"
)

// HashValuesAgain reads one input of a finished part again, and returns the hashes of its rows' values by shard.
// Unlike [Job.Rebuild] it does without the part's other inputs. It returns none if the input is lost,
// or the job lacks the key or a database that its rows were made with.
func (j Job) HashValuesAgain(ctx context.Context, sum *stage.Summary, m *ledger.Manifest, file int) (map[int][]uint64, error) {
	part, err := j.Stage.PartOf(ctx, sum, m)
	if err != nil {
		return nil, err
	}
	r := j.newRepairWithRotations()
	defer r.kept.Close()
	p := r.newReplay(part, m)
	p.isWanted = func(o ledger.Outcome) bool { return o.File == file }
	if p.env, err = r.job.EnvOf(part.Batch.Spec); err != nil {
		return nil, nil // The values are as good as lost.
	}
	hashes, hasher := map[int][]uint64{}, specs.NewRowHasher(part.Batch.Spec)
	err = r.encodeAgain(ctx, part, p, func(frame *chunk.Frame) (bool, error) {
		if frame.Shard != chunk.RejectShard {
			for row := range bytes.Lines(frame.Text) {
				hashes[frame.Shard] = append(hashes[frame.Shard], hasher.HashRow(0, row).Row)
			}
		}
		return false, nil
	})
	if err != nil || !errors.Is(p.cause, errOtherRows) {
		return nil, err
	}
	return hashes, nil
}
