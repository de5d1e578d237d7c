package transform

import (
	"cmp"
	"context"
	"slices"

	"stageload/stage/ledger"
	"stageload/stage/specs"
	"stageload/stage/upkeep"
	"stageload/transform/attempt"
	"stageload/transform/shape/funcs"
)

// partWork sees to it that a part has a manifest, by this run's work or another's. It touches what
// the run knows of its inputs only in the part's turn.
type partWork struct {
	run   *run
	part  ledger.Part
	share share
	env   *funcs.Env
	// isAbandoned says that the part was planned under another spec than the run's.
	isAbandoned bool
	// lacksFormats says that the run has a further format, which came after the part was planned.
	lacksFormats bool
	outcomes     []ledger.Outcome
	manifest     *ledger.Manifest // nil while the part is unfinished
}

func (r *run) newPartWork(part ledger.Part, spec specs.Spec, s share) *partWork {
	w := &partWork{run: r, part: part, share: s, isAbandoned: part.Batch.Spec.ID != spec.ID, outcomes: make([]ledger.Outcome, len(part.Inputs))}
	w.lacksFormats = len(part.Batch.Spec.InputFormat.FurtherLogFormats) < len(spec.InputFormat.FurtherLogFormats)
	for i, input := range part.Inputs {
		w.outcomes[i].Input = input
		switch {
		case input.IsUpload() && part.ID != r.ownUpload:
			w.outcomes[i] = input.Judged(ledger.LeftOut, uploadIsGone)
		case w.isAbandoned:
			w.outcomes[i] = input.Judged(ledger.LeftOut, "a run with other settings left it out")
		case r.refreshes.Supersedes(part.ID.Batch):
			w.outcomes[i] = input.Judged(ledger.LeftOut, "its refresh was given up")
		case r.history.IsWithdrawn(input.File):
			w.outcomes[i] = input.Judged(ledger.LeftOut, "it was withdrawn before it was staged")
		case r.job.Inputs.Exclude.Match(input.URL):
			w.outcomes[i] = r.history.Excluded(input)
		}
	}
	return w
}

// awaitReady returns once the stage has so much space that the part can be staged, or once another run has done that.
func (w *partWork) awaitReady(ctx context.Context, space int64) (err error) {
	job := &w.run.job
	w.manifest, err = job.Stage.Ledger.Manifest(ctx, w.part)
	if w.manifest == nil && err == nil && w.outcomes[0].Piece.Number > 1 && w.outcomes[0].Verdict == "" {
		w.outcomes[0], err = w.run.followPiece(ctx, w.part)
	}
	hasWork := slices.ContainsFunc(w.outcomes, func(o ledger.Outcome) bool { return o.Verdict == "" })
	if w.manifest == nil && err == nil && hasWork {
		err = w.findEnv()
	}
	if w.manifest == nil && err == nil && hasWork && job.WaitForSpace != nil {
		return w.reread(ctx, job.WaitForSpace(ctx, space))
	}
	if err != nil {
		return w.reread(ctx, err)
	}
	return nil
}

// reread looks for another run's manifest, and returns the cause unless there is one. A run that
// finishes a part deletes the files that others are still writing for it, so an error may mean no
// more than a lost race.
func (w *partWork) reread(ctx context.Context, cause error) (err error) {
	w.manifest, err = w.run.job.Stage.Ledger.Manifest(ctx, w.part)
	if w.manifest != nil {
		return nil
	}
	return cmp.Or(cause, err)
}

// finish stages the part unless it has a manifest, and adds that to the run's result.
func (w *partWork) finish(ctx context.Context) (err error) {
	ours := false
	if w.manifest == nil {
		w.manifest, err = w.stage(ctx)
		ours = w.manifest != nil
	}
	if err := w.share.turn.await(ctx); err != nil {
		return err
	}
	if w.manifest == nil {
		// The winner's chunks may be cleaned already, and this run has written them again.
		err = cmp.Or(err, upkeep.ReopenCleaning(ctx, w.run.job.Stage, w.part))
		err = w.reread(ctx, err)
	}
	if w.manifest == nil || w.isAbandoned {
		return err
	}
	w.run.record(w.manifest, ours, w.lacksFormats)
	if ours {
		w.run.result.Spread.add(w.part.Batch.Spec.Layout, w.manifest)
	}
	return nil
}

// stage stages the inputs that have no verdict yet. Chunks mix the rows of a part's inputs,
// so when one fails after giving some, the others are staged again without it. The manifest
// is nil if another run was first.
func (w *partWork) stage(ctx context.Context) (*ledger.Manifest, error) {
	job := w.run.attempts()
	job.Env, job.Threads, job.AheadMemory = w.env, w.share.threads, w.share.aheadMemory
	if w.run.isWorker {
		job.MaxRejects = w.part.Batch.MaxRejects
	}
	for a := job.First(w.part, w.outcomes); ; a = a.Next() {
		if m, spoiled, err := w.write(ctx, a); !spoiled {
			return m, err
		}
	}
}

// write writes the part's chunks, and its manifest unless they are spoiled.
func (w *partWork) write(ctx context.Context, a *attempt.Attempt) (m *ledger.Manifest, spoiled bool, err error) {
	out := w.run.job.Stage.NewPartWriter(ctx, w.part, w.run.job.TmpDir)
	defer out.Close()
	if w.share.turn.hasCome() {
		spoiled, err = a.Write(ctx, w.share.sortSpace, out.Add)
	} else {
		spoiled, err = a.WriteEarly(ctx, w.share.sortSpace, out, w.share.turn.await)
	}
	if err != nil || spoiled {
		return nil, spoiled, err
	}
	if err := w.run.listSuperseded(ctx, a.Outcomes()); err != nil {
		return nil, false, err
	}
	if spoiled, err = w.run.checkReplacements(ctx, a.Outcomes()); err != nil || spoiled {
		return nil, spoiled, err
	}
	m, err = a.Finish(ctx, out)
	return m, false, err
}

// record adds a manifest to the run's result.
func (r *run) record(m *ledger.Manifest, ours, lacksFormats bool) {
	for i, outcome := range m.Inputs {
		if !r.plansAgain(outcome) && !r.plansRest(outcome, lacksFormats) {
			r.finishWith(outcome)
		}
		if outcome.Advances() {
			r.samples.Add(&m.Inputs[i])
		}
		if ours && len(outcome.Supersedes) > 0 {
			r.result.Replaced = append(r.result.Replaced, Replacement{Input: outcome.URL, File: outcome.Replaces})
		}
		if ours && outcome.Taken() {
			r.result.Add(outcome.Counts)
			if outcome.Piece.Number <= 1 || r.result.Inputs == 0 {
				r.result.Inputs++
			}
		}
	}
	if ours {
		r.result.Chunks += int64(len(m.Chunks))
	}
	if r.job.PartDone != nil && len(m.Chunks) > 0 {
		r.job.PartDone()
	}
}
