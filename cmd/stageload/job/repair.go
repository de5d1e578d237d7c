package job

import (
	"context"
	"time"

	"stageload/stage/chunk"
	"stageload/transform/repair"
)

// RepairResult is what a repair found and did.
type RepairResult struct {
	repair.Result
	Failed     []LostFile `json:"failed"`
	Unfinished int        `json:"unfinished_parts"`
	Seconds    float64    `json:"seconds"`
}

// LostFile is a file of the stage that could not be made again.
type LostFile struct {
	File   string `json:"file"`
	Holds  string `json:"holds"`
	Source string `json:"source"`
	Reason string `json:"reason"`
}

// Repair makes damaged and missing chunks again, and if asked also those that Clean has deleted.
func Repair(ctx context.Context, j *Job, restoreCleaned bool) (Result, error) {
	s, err := j.openExisting(ctx)
	r := Result{Misread: s.newlyMisread}
	if err != nil {
		return r, err
	}
	started := time.Now()
	repairs, err := j.Transform.Repair(ctx, s.summary, restoreCleaned)
	failed := make([]LostFile, len(repairs.Failed))
	for i, lost := range repairs.Failed {
		holds := "rejects"
		if lost.Shard != chunk.RejectShard {
			holds = "a chunk of " + s.summary.Spec.Layout.Label(lost.Shard)
		}
		failed[i] = LostFile{File: lost.Path(), Holds: holds, Source: lost.Source(), Reason: lost.Cause.Error()}
	}
	r.Rows, r.Chunks = repairs.Rebuilt.Rows, repairs.Rebuilt.Chunks
	r.Repair = &RepairResult{Result: repairs, Failed: failed, Unfinished: len(s.summary.Pending), Seconds: secondsSince(started)}
	return r, err
}
