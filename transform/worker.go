package transform

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"stageload/stage"
	"stageload/stage/chunk"
	"stageload/stage/ledger"
	"stageload/transform/filename"
	"stageload/transform/setup"
	"stageload/transform/source/find"
)

// Worker is one of several processes that share numbered work.
type Worker struct{ Index, Count int }

// ParseWorker reads the value of --worker.
func ParseWorker(text string) (Worker, error) {
	i, n, _ := strings.Cut(text, "/")
	index, indexErr := strconv.Atoi(i)
	count, countErr := strconv.Atoi(n)
	if indexErr != nil || countErr != nil || index < 0 || index >= count {
		return Worker{}, fmt.Errorf("%q is not I/N with I below N; four workers are 0/4 to 3/4", text)
	}
	return Worker{Index: index, Count: count}, nil
}

// Has reports whether the work with a number, counted from 0, falls to the worker.
func (w Worker) Has(number int) bool { return number%w.Count == w.Index }

// hasPart counts parts through the whole ledger. A piece needs the one before it, so all of an
// input's pieces go with the first.
func (w Worker) hasPart(part ledger.Part) bool {
	return w.Has(part.Batch.PartsBefore + part.ID.Part - max(part.Inputs[0].Piece.Number, 1))
}

// Register adds what is new in the inputs to the ledger, and leaves it to workers.
func (j *Job) Register(ctx context.Context) (Result, error) {
	if slices.Contains(j.Inputs.Patterns, filename.Stdin) {
		return Result{}, fmt.Errorf("%w: no worker could read this standard input; save it as a file, or pipe it into transform", setup.ErrSettings)
	}
	r := j.newRun()
	r.onlyPlans = true
	return r.conclude(r.rounds(ctx), "the others are planned; settle each as its line says, or give it up with stageload withdraw, and plan again")
}

// leaveToWorkers takes note of the parts that a run has added to a stage, and will not finish.
func (r *run) leaveToWorkers(parts []ledger.Part, before *stage.Summary) {
	r.result.Planned, r.result.Pending = append(r.result.Planned, parts...), len(before.Pending)+len(parts)
	for _, part := range parts {
		for _, in := range part.Inputs {
			r.finishWith(ledger.Outcome{Input: in})
		}
	}
}

// lastBatchFailed reports whether workers would fail for an input of the last batch. They do so
// until another is planned, which may be empty.
func (r *run) lastBatchFailed(ctx context.Context, sum *stage.Summary) (bool, error) {
	parts, err := r.job.Stage.LastParts(ctx, sum)
	if err != nil || len(sum.Pending) > 0 {
		return false, err
	}
	failed := func(o ledger.Outcome) bool { return o.Verdict == ledger.SetAside || o.Verdict == ledger.Moved }
	for _, part := range parts {
		if m, err := r.job.Stage.Ledger.Manifest(ctx, part); m == nil || slices.ContainsFunc(m.Inputs, failed) {
			return m != nil, err
		}
	}
	return false, nil
}

// Work stages a worker's share of the pending parts, under the settings that they were planned with.
// It also answers for its finished parts of the last batch, so that a retry ends as the first try did.
func (j *Job) Work(ctx context.Context, w Worker) (Result, error) {
	sum, err := j.Stage.Read(ctx)
	if err != nil {
		return Result{}, err
	}
	last, err := j.Stage.LastParts(ctx, sum)
	if err != nil {
		return Result{}, err
	}
	earlier := slices.DeleteFunc(slices.Clone(sum.Pending), func(p ledger.Part) bool { return len(last) > 0 && p.ID.Batch == last[0].ID.Batch })
	share := slices.DeleteFunc(append(earlier, last...), func(p ledger.Part) bool { return !w.hasPart(p) })

	chunk.SweepSpools(j.TmpDir)
	r := j.newRun()
	defer r.kept.Close()
	r.isWorker, r.job.Inputs = true, find.Query{}
	if err := r.checkRefresh(sum, sum.Spec); err != nil {
		return Result{}, err
	}
	r.loadHistory(sum, sum.Spec)
	r.result.Where, r.result.Masking = sum.Spec.Where, sum.Spec.Masking
	if asked, err := j.Settings.Agree(j.Stage, sum); asked.Masking.MayHideMore(sum.Spec.Masking) {
		return Result{}, errors.Join(fmt.Errorf("%w: the stage %s: %w; run plan again with this job", stage.ErrRefused, j.Stage.URL, errMasks), err)
	}
	if err := r.finishParts(ctx, share, sum.Spec); err != nil {
		return r.result, err // never ErrSetAside, or a scheduler would not retry the parts that are left
	}
	return r.conclude(r.job.Stage.WriteCheckpoint(ctx, r.job.TmpDir), "settle each as its line says, or give it up with stageload withdraw; then run plan and the workers again")
}
