package transform

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"stageload/stage/ledger"
)

// noted returns the files that have one of some verdicts, by URL.
func (r *run) noted(verdicts ...ledger.Verdict) []ledger.Outcome {
	found := Result{Noted: slices.Collect(maps.Values(r.judged))}.Having(verdicts...)
	slices.SortFunc(found, func(a, b ledger.Outcome) int { return cmp.Compare(a.URL, b.URL) })
	return found
}

// note takes in a file's verdict.
func (r *run) note(o ledger.Outcome) {
	switch {
	case r.job.Inputs.Exclude.Match(o.URL) || o.Verdict == ledger.LeftOut:
	case o.Verdict == ledger.Moved && r.isWorker: // it cannot plan the file anew
		r.judged[o.URL] = o.Judged(ledger.SetAside, o.Note)
	case o.Verdict == ledger.Moved:
		r.moved = true
	case o.Verdict == ledger.Staged || o.Verdict == ledger.Known || o.Verdict == "":
		delete(r.judged, o.URL)
	default:
		r.judged[o.URL] = o
	}
}

// finishWith is note for a verdict that stands for the rest of the run, unless the file changes.
func (r *run) finishWith(o ledger.Outcome) {
	r.note(o)
	if o.Verdict != ledger.Moved && o.Verdict != ledger.LeftOut {
		r.tried[o.FileVersion()] = true
	}
	if o.Verdict == ledger.Known {
		r.result.Known++
	}
}

// noteUnsettled adds the inputs that earlier runs have set aside, and that this one has not tried.
func (r *run) noteUnsettled(ctx context.Context) error {
	sum, err := r.job.Stage.Read(ctx)
	if err != nil {
		return err
	}
	for _, o := range sum.SetAside() {
		if judged := r.judged[o.URL]; !r.job.Inputs.Exclude.Match(o.URL) && (judged.Version != o.Version || judged.Verdict != ledger.SetAside) {
			r.result.Noted = append(r.result.Noted, o)
		}
	}
	return nil
}

// noteNotStaged takes in the files of a batch's draft that give it no lines.
func (r *run) noteNotStaged(todo draft) {
	r.result.Known += todo.known
	for _, o := range todo.Deferred {
		// Two names of one growing log would wait for each other without end.
		if was, before := r.deferred[o.URL]; before && was != o.Version {
			r.finishWith(o)
		} else {
			r.deferred[o.URL], r.again = o.Version, true
		}
	}
	for _, outcome := range todo.NotStaged {
		r.finishWith(outcome)
	}
	for _, o := range todo.ToRecord {
		if o.Lost && o.Verdict == ledger.GivenUp {
			r.result.Add(o.Counts)
			r.result.Noted = append(r.result.Noted, o)
			if r.judged[o.URL].Version == o.Version {
				delete(r.judged, o.URL)
			}
		}
	}
}

// plansRest reports whether the run looks at an input once more: to say why it has stopped before the end, or
// because a format that its batch lacked may read it.
func (r *run) plansRest(o ledger.Outcome, lacksFormats bool) bool {
	hasStopped := o.Cut && o.Piece.Number == 0
	if r.isWorker || !hasStopped && (!lacksFormats || o.Verdict != ledger.SetAside && o.Verdict != ledger.Waiting) {
		return false
	}
	r.note(o)
	r.again = true
	return true
}
