package transform

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"stageload/stage"
	"stageload/stage/ledger"
	"stageload/stage/specs"
	"stageload/stage/store"
	"stageload/transform/attempt"
	"stageload/transform/encode"
	"stageload/transform/encode/doubt"
	"stageload/transform/late"
	"stageload/transform/plan"
	"stageload/transform/redact"
	"stageload/transform/setup"
	"stageload/transform/shape/funcs"
	"stageload/transform/source"
)

// maxRounds is how often a run lists its inputs while they keep moving.
const maxRounds = 10

// run is a job under way.
type run struct {
	job       Job // a copy, with its defaults filled in
	result    Result
	judged    map[string]ledger.Outcome   // the verdicts to report, by URL
	tried     map[ledger.FileVersion]bool // the files that this run has finished with
	missing   map[ledger.FileVersion]bool // the unsettled inputs that a round has not found
	replanned map[ledger.FileVersion]bool // the files that staging has found to be changed
	previous  *listing                    // of the last round

	history *plan.History // the staged logs, as of the last plan
	samples *plan.Samples // their samples, with those of the parts staged since

	env *funcs.Env // for the spec that was decided last

	onlyPlans bool // it leaves the parts to workers
	isWorker  bool // it stages them as they were planned

	ownUpload ledger.PartID // the part that the run has planned for its upload

	refreshes         stage.Refreshes // as of the last plan
	hasStartedRefresh bool

	sortSpace encode.SortSpace
	kept      source.KeptInput
	unplanned int64 // bytes of the files that wait for a later batch

	deferred map[string]store.Version // the files that have had to wait for another of the same log
	again    bool                     // one of them is worth another round
	moved    bool                     // an input was not there to be read as planned
}

func (j *Job) newRun() *run {
	return &run{
		job: j.withDefaults(), sortSpace: j.sortSpace(),
		judged: map[string]ledger.Outcome{}, deferred: map[string]store.Version{},
		tried: map[ledger.FileVersion]bool{}, missing: map[ledger.FileVersion]bool{}, replanned: map[ledger.FileVersion]bool{},
	}
}

func (r *run) findInputs(ctx context.Context) ([]store.File, error) {
	if r.job.Settings.IsServed {
		return nil, nil
	}
	files, err := r.job.Inputs.Find(ctx, r.job.Store, r.job.Stage.URL)
	if r.job.DateOrder.Matters {
		files = late.Sort(files)
	}
	return files, err
}

// conclude returns the run's result, and adds an error with a remedy if inputs are set aside.
func (r *run) conclude(err error, remedy string) (Result, error) {
	r.result.Noted = append(r.noted(ledger.Partial, ledger.Copy, ledger.Waiting, ledger.GivenUp, ledger.SetAside), r.result.Noted...)
	if n := len(r.result.Having(ledger.SetAside)); n > 0 {
		err = errors.Join(err, fmt.Errorf("%d of the inputs %w; %s", n, ErrSetAside, remedy))
	}
	return r.result, err
}

// rounds lists and stages the inputs again and again, until none has moved meanwhile
// and none waits for another.
func (r *run) rounds(ctx context.Context) error {
	for moves := 0; moves < maxRounds; {
		files, err := r.findInputs(ctx)
		r.job.Inputs.AllowEmpty = true // a later round may find that all have moved away
		r.again, r.moved, r.result.Known = false, false, 0
		list := newListing(files)
		for planned := false; err == nil && (!planned || len(list.rest) > 0); {
			planned, err = r.step(ctx, list)
		}
		if err != nil {
			return err
		}
		r.previous = list
		if r.moved {
			moves++
		} else if !r.again {
			return cmp.Or(r.noteUnsettled(ctx), r.job.Stage.WriteCheckpoint(ctx, r.job.TmpDir))
		}
	}
	return fmt.Errorf("some inputs moved or changed in each of %d tries to stage them; run it again", maxRounds)
}

// step finishes the parts that are pending, or else plans the next files and stages them.
// It reports false if the stage must be read again first. A run that only plans leaves all parts
// pending, except those that were planned under a spec, a key or a database that it replaces.
func (r *run) step(ctx context.Context, list *listing) (planned bool, err error) {
	sum, err := r.job.Stage.Read(ctx)
	if err != nil {
		return false, err
	}
	spec, err := r.decide(ctx, sum, list.all)
	if err != nil {
		return false, err
	}
	if err := r.checkRefresh(sum, spec); err != nil {
		return false, err
	}
	r.loadHistory(sum, spec)
	r.result.Where, r.result.Masking = spec.Where, spec.Masking
	if len(sum.Pending) > 0 && (!r.onlyPlans || spec.ID != sum.Spec.ID) {
		if r.job.Refresh.IsWanted { // Only a new listing shows whether the export is whole.
			list.rest, r.again = nil, true
		}
		return r.job.Refresh.IsWanted, r.finishParts(ctx, sum.Pending, spec)
	}
	if outdated := slices.DeleteFunc(slices.Clone(sum.Pending), r.isAsPlanned); len(outdated) > 0 {
		return false, r.finishParts(ctx, outdated, spec)
	}
	if goesOn, err := r.steerRefresh(ctx, sum, spec, list); !goesOn || err != nil {
		return false, err
	}
	spec, todo, err := r.planAmended(ctx, sum, spec, list)
	if err != nil {
		return false, err
	}
	redact.Notes(&spec, todo.ToRecord)
	redact.Notes(&spec, todo.NotStaged)
	batch := r.newBatch(sum, spec, todo.Plan)
	isNeeded := len(batch.Parts)+len(batch.Passed)+len(batch.Succeeded) > 0 || !spec.Equal(sum.Spec)
	if !isNeeded && r.onlyPlans {
		if isNeeded, err = r.lastBatchFailed(ctx, sum); err != nil {
			return false, err
		}
	}
	if isNeeded {
		if won, err := r.job.Stage.Ledger.Append(ctx, batch); !won {
			return false, err
		}
	}
	list.rest = todo.rest
	r.again = r.again || isNeeded && sum.Refreshes.Open != nil // to complete it
	r.noteSpec(sum.Spec, spec)
	r.noteNotStaged(todo)
	if r.onlyPlans {
		r.leaveToWorkers(batch.AllParts(), sum)
		return true, nil
	}
	return true, r.finishParts(ctx, batch.AllParts(), spec)
}

// noteSpec adds to the result what is new in a spec that has been recorded.
func (r *run) noteSpec(was, spec specs.Spec) {
	r.noteAmendments(was, spec)
	if spec.ID != was.ID {
		r.result.Header, r.result.Guesses = setup.HeaderColumns(spec), doubt.Guesses(spec)
		if wrapping := spec.InputFormat.Wrapping; !wrapping.IsGiven {
			r.result.Wrapper = wrapping.Wrapper
		}
		if spec.Detected && !spec.IsUndecided() {
			r.result.Detected = spec.InputFormat.Format
		}
	}
}

func (r *run) newBatch(sum *stage.Summary, spec specs.Spec, todo plan.Plan) *ledger.Batch {
	return &ledger.Batch{
		Number:      sum.Batches + 1,
		Spec:        spec,
		ChunkSize:   r.job.chunkSize(spec.Layout, todo.Parts),
		Compression: r.job.Compression,
		Unsorted:    r.job.RowOrder == ledger.InputOrder,
		MaxRejects:  r.job.MaxRejects,
		PartsBefore: sum.Parts,
		Parts:       todo.Parts,
		Passed:      todo.ToRecord,
		Succeeded:   todo.Succeeded,
		Removes:     ledger.Removals{Horizon: sum.NextHorizon(spec, r.job.Horizon)},
	}
}

// attempts returns what a pass over some inputs needs of the run, with all of its threads.
func (r *run) attempts() attempt.Job {
	return attempt.Job{
		Store: r.job.Store, Progress: r.job.Meter.Advance, Kept: &r.kept, History: r.history, Samples: r.samples, Env: r.env,
		MaxRejects: r.job.MaxRejects, MustBeWhole: r.job.Refresh.IsWanted, Threads: r.job.Threads,
	}
}
