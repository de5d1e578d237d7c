package stage

import (
	"fmt"
	"slices"
	"time"

	"stageload/stage/fingerprint"
	"stageload/stage/ledger"
)

// Refresh is a run of batches whose rows are the whole contents of the tables.
type Refresh struct {
	// First is the batch that started it, which is also its number, and Nonce is that batch's.
	First int
	Nonce uint32
	// Last is the batch that completed it, or 0.
	Last int
	// Before counts each shard's chunks of earlier batches, and Tables its own, which follow those.
	Before, Tables []Totals
	// FirstFile and LastFile bound the file numbers of its inputs.
	FirstFile, LastFile int
	// Files are its export, each as it was last seen.
	Files []ledger.FileVersion
	// Inputs are the outcomes of its batches so far. Once it is complete, they have no samples.
	Inputs []ledger.Outcome
}

// IsComplete reports whether the refresh may be swapped in.
func (r *Refresh) IsComplete() bool { return r.Last > 0 }

// Staged returns its totals over all tables.
func (r *Refresh) Staged() Totals { return sumOf(r.Tables) }

// Has reports whether a batch belongs to the refresh, which may be nil.
func (r *Refresh) Has(batch int) bool {
	return r != nil && batch >= r.First && (!r.IsComplete() || batch <= r.Last)
}

// Refreshes is where a stage's refreshes stand. A summary shares them with its clones, so none is changed in place.
type Refreshes struct {
	// Since is the first batch of the first refresh, or 0 if the stage only appends.
	Since int
	// Appended counts each shard's chunks before that batch.
	Appended []Totals
	// Current is the last refresh that is complete, and Open a later one that is not. Either may be nil.
	Current, Open *Refresh
	// GivenUp are the files of the last refresh, if that was given up.
	GivenUp []ledger.FileVersion
	// LastUpload is the latest that any step has.
	LastUpload time.Time
}

// Latest returns the open refresh, or else the current one, or nil.
func (r Refreshes) Latest() *Refresh {
	if r.Open != nil {
		return r.Open
	}
	return r.Current
}

// Supersedes reports whether a batch's rows are never to be loaded again: a later refresh is complete, or its own was given up.
func (r Refreshes) Supersedes(batch int) bool {
	isAppended := r.Since == 0 || r.Current == nil && batch < r.Since
	return !isAppended && !r.Current.Has(batch) && !r.Open.Has(batch)
}

// WhyRefreshIsOpen says what the open refresh lacks, and what to do about that.
func (s *Summary) WhyRefreshIsOpen() string {
	switch setAside := s.SetAside(); {
	case len(setAside) > 0:
		return fmt.Sprintf("%s is set aside; fix it and run again with --replace-table, or give the refresh up with stageload withdraw --open-refresh", setAside[0].URL)
	case len(s.Pending) == 0 && len(s.Unsettled) > 0:
		return fmt.Sprintf("%s is waiting; run again with --replace-table once it is whole", s.Unsettled[0].URL)
	default:
		return "transform has not completed it; run again with --replace-table, which does so or says what is missing"
	}
}

// beginRefreshStep takes in what a batch changes before its own inputs count.
func (s *Summary) beginRefreshStep(batch *ledger.Batch) {
	r, step := &s.Refreshes, batch.Refresh
	if step.LastUpload.After(r.LastUpload) {
		r.LastUpload = step.LastUpload
	}
	if step.GivesUp && r.Open != nil {
		s.dropRejects(func(file int) bool { return file >= r.Open.FirstFile })
		r.GivenUp, r.Open, s.Unsettled = r.Open.Files, nil, nil
	}
	if len(step.Repeats) > 0 && r.Current != nil {
		repeated := *r.Current
		repeated.Files = step.Repeats
		r.Current, r.GivenUp = &repeated, nil
	}
	if len(step.Starts) > 0 {
		r.Open = &Refresh{First: batch.Number, Nonce: batch.Nonce, Before: slices.Clone(s.Tables), FirstFile: s.LastFile + 1, Files: step.Starts}
		r.GivenUp, s.Unsettled = nil, nil
		if r.Since == 0 {
			r.Since, r.Appended = batch.Number, r.Open.Before
		}
	}
}

// endRefreshStep adds a batch, with the outcomes that it has so far, to the open refresh.
func (s *Summary) endRefreshStep(batch *ledger.Batch, outcomes []ledger.Outcome) {
	if s.Refreshes.Open == nil {
		return
	}
	r := *s.Refreshes.Open
	r.LastFile, r.Tables = s.LastFile, make([]Totals, len(s.Tables))
	for shard, all := range s.Tables {
		r.Tables[shard] = all.Minus(r.Before[shard])
	}
	r.addOutcomes(outcomes)
	if !batch.Refresh.Completes {
		s.Refreshes.Open = &r
		return
	}
	for i := range r.Inputs {
		r.Inputs[i].Sample = fingerprint.Sample{}
	}
	r.Last, s.Refreshes.Current, s.Refreshes.Open = batch.Number, &r, nil
	s.dropRejects(func(file int) bool { return file < r.FirstFile })
}

// addOutcomes adds those of its own files, to lists that it then shares with no other refresh.
func (r *Refresh) addOutcomes(outcomes []ledger.Outcome) {
	r.Files, r.Inputs = slices.Clone(r.Files), slices.Clone(r.Inputs)
	positions := make(map[string]int, len(r.Files))
	for i, file := range r.Files {
		positions[file.URL] = i
	}
	for _, o := range outcomes {
		if i, isOwn := positions[o.URL]; isOwn {
			r.Files[i], r.Inputs = o.FileVersion(), append(r.Inputs, o)
		}
	}
}

// dropRejects takes the rejects of some file numbers out of the summary.
func (s *Summary) dropRejects(isDropped func(file int) bool) {
	var kept []FileRejects
	for _, f := range s.RejectsByFile {
		if !isDropped(f.File) {
			kept = append(kept, f)
		} else if !s.Removals.HasFile(f.File) {
			s.Rejects -= f.Rejects
		}
	}
	s.RejectsByFile = kept
}
