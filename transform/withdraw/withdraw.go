// Package withdraw records in the ledger that some inputs are not to be in the tables. It finds the logs that
// the user's names mean, gives up the lines that are not staged, and marks the staged ones for a load to delete.
package withdraw

import (
	"context"
	"maps"
	"slices"

	"stageload/stage"
	"stageload/stage/ledger"
	"stageload/stage/specs"
	"stageload/stage/store"
	"stageload/transform/attempt"
	"stageload/transform/encode"
	"stageload/transform/logformat/registry"
	"stageload/transform/plan"
	"stageload/transform/source"
	"stageload/transform/source/find"
)

// Job says where a withdrawal is recorded, and where its inputs are.
type Job struct {
	Stage *stage.Stage
	Store store.Store
	// Progress, if set, is told of the bytes that are read.
	Progress func(int64)
	// Check, if set, is asked before staged files are withdrawn. It returns stage.ErrRefused if their rows could not be taken back.
	Check func(ctx context.Context, files []int) error
}

// draft is a withdrawal that is being worked out against a stage's history.
type draft struct {
	job     Job
	history *plan.History
	samples *plan.Samples
}

// Request says which of a stage's inputs to give up or take back.
type Request struct {
	// Names are paths, URLs or globs. The files need not exist any more.
	Names []string
	// Files are file numbers, each of which stands for its whole log.
	Files []int
	// Lost adds all the unsettled inputs that are gone.
	Lost bool
	// OpenRefresh gives up the refresh that is not complete.
	OpenRefresh bool
	DryRun      bool
}

// Result is what a withdrawal has recorded.
type Result struct {
	// GivenUp are the inputs with lines that are not staged and never will be. Their extents say which lines.
	GivenUp []ledger.Outcome
	// TakenBack are the staged logs whose rows the tables must not hold.
	TakenBack []StagedLog
	// Kept are the staged logs that a name fits, and that stay because it also fits one of GivenUp.
	Kept []StagedLog
	// Again are the file numbers of those logs that were withdrawn before.
	Again []int
	// Refresh has the files of the open refresh, if that is given up.
	Refresh []string
	// HasPlanned says that a planned input is among GivenUp, which another run may have staged and loaded meanwhile.
	HasPlanned bool
}

// StagedLog is the lines that one file has given, under all its names.
type StagedLog struct {
	Input string `json:"input"`
	// File is the number under which it was first staged.
	File      int   `json:"file"`
	FirstLine int64 `json:"first_line,omitempty"`
	LastLine  int64 `json:"last_line,omitempty"`
	Rows      int64 `json:"rows"`
	Rejects   int64 `json:"rejects"`
	// Before says that an earlier withdrawal has taken back all of it.
	Before bool `json:"withdrawn_before,omitempty"`
}

// Run records that some inputs are not to be in the tables. A withdrawn file is recognized like a
// staged one, and lines that are added to it later are new.
func (j Job) Run(ctx context.Context, w Request) (Result, error) {
	j.Store = find.Query{}.WithStdin(j.Store, nil) // which knows that an earlier run's is gone
	if j.Progress == nil {
		j.Progress = func(int64) {}
	}
	d := &draft{job: j}
	for {
		sum, err := d.job.Stage.Read(ctx)
		if err != nil {
			return Result{}, err
		}
		batch, done, err := d.batchOf(ctx, sum, w)
		if err != nil || w.DryRun || len(batch.Passed)+len(batch.Removes.Files) == 0 && batch.Refresh.IsZero() {
			return done, err
		}
		if won, err := d.job.Stage.Ledger.Append(ctx, batch); won || err != nil {
			return done, err
		}
	}
}

// batchOf returns the batch that records a withdrawal, once the job has agreed that it can be carried out.
func (d *draft) batchOf(ctx context.Context, sum *stage.Summary, w Request) (_ *ledger.Batch, done Result, err error) {
	if sum.Refreshes.Since > 0 || w.OpenRefresh {
		return d.batchGivingUpRefresh(ctx, sum, w)
	}
	d.history = plan.NewHistory(sum, registry.ReadsDataFiles(sum.Spec.InputFormat), sum.Spec.InputFormat.Path)
	d.samples = plan.NewSamples(d.history)
	chosen, err := d.choose(ctx, sum, w)
	if err != nil {
		return nil, done, err
	}
	origins := slices.Sorted(maps.Keys(chosen.origins))
	logs, err := d.job.Stage.InputsOf(ctx, sum, origins)
	if err != nil {
		return nil, done, err
	}
	var inputs []ledger.Outcome
	for _, origin := range origins {
		done.Again = append(done.Again, slices.DeleteFunc(ledger.FileNumbers(logs[origin]), func(file int) bool { return !sum.Removals.HasFile(file) })...)
		fresh := slices.DeleteFunc(logs[origin], func(o ledger.Outcome) bool { return sum.Removals.HasFile(o.File) })
		inputs = append(inputs, fresh...)
		if log := d.describeLog(origin, fresh); log.Input != "" {
			done.TakenBack = append(done.TakenBack, log)
		}
	}
	for _, origin := range slices.Sorted(maps.Keys(chosen.kept)) {
		log := d.history.Log(origin)
		done.Kept = append(done.Kept, StagedLog{Input: log.At.URL, File: origin, Rows: log.To.Rows, Rejects: log.To.Rejects})
	}
	unstaged, err := d.unstagedOf(ctx, chosen, inputs, w.Lost)
	if err != nil {
		return nil, done, err
	}
	batch, err := d.batchGivingUp(ctx, sum, unstaged)
	if err != nil {
		return nil, done, err
	}
	done.GivenUp, batch.Removes.Files = batch.Passed, slices.Sorted(slices.Values(ledger.FileNumbers(inputs)))
	done.HasPlanned = slices.ContainsFunc(inputs, func(o ledger.Outcome) bool { return !o.Taken() })
	if d.job.Check != nil && slices.ContainsFunc(inputs, ledger.Outcome.Taken) {
		err = d.job.Check(ctx, batch.Removes.Files)
	}
	return batch, done, err
}

// describeLog adds up those inputs of a log that are to be withdrawn. It has no name if none of the log is staged.
func (d *draft) describeLog(origin int, inputs []ledger.Outcome) StagedLog {
	described := StagedLog{File: origin, Before: len(inputs) == 0}
	if log := d.history.Log(origin); log != nil {
		described.Input = log.At.URL
	}
	for _, o := range inputs {
		if !o.Taken() {
			continue
		}
		if described.FirstLine == 0 {
			described.FirstLine = o.From.Lines + 1
		}
		described.LastLine = o.To.Lines + min(o.To.Last.Bytes, 1)
		described.Rows, described.Rejects = described.Rows+o.Rows, described.Rejects+o.Rejects
	}
	return described
}

// unstagedOf returns the inputs to give up: the chosen ones that are unsettled, and whatever is planned or
// left over of the logs that are taken back.
func (d *draft) unstagedOf(ctx context.Context, chosen *choice, takenBack []ledger.Outcome, allLost bool) (unstaged []ledger.Outcome, err error) {
	planned := slices.DeleteFunc(slices.Clone(takenBack), ledger.Outcome.Taken)
	seen := map[ledger.FileVersion]bool{}
	for i, o := range slices.Concat(planned, chosen.sum.Unsettled) {
		gone, err := source.IsGone(ctx, d.job.Store, o.URL)
		if err != nil {
			return nil, err
		}
		o.Lost = o.Lost || gone
		isLeftOver := !o.Repeats && chosen.origins[max(o.From.Origin, o.To.Origin)]
		if !seen[o.FileVersion()] && (i < len(planned) || isLeftOver || chosen.unsettled[o.FileVersion()] || allLost && o.Lost) {
			seen[o.FileVersion()], unstaged = true, append(unstaged, o)
		}
	}
	return unstaged, nil
}

// batchGivingUp returns a batch that records some unstaged inputs as given up.
func (d *draft) batchGivingUp(ctx context.Context, sum *stage.Summary, chosen []ledger.Outcome) (*ledger.Batch, error) {
	batch := &ledger.Batch{Number: sum.Batches + 1, Spec: sum.Spec, PartsBefore: sum.Parts}
	lastFile := sum.LastFile
	for _, o := range chosen {
		in := o.Input
		in.File, in.Piece, in.From, in.OnChange = 0, ledger.Piece{}, d.stagedOf(o), ledger.FailOnChange
		withdrawn := in.Judged(ledger.GivenUp, "")
		withdrawn.Lost = o.Lost
		if !o.Lost && !sum.Spec.IsUndecided() {
			var err error
			if withdrawn, err = d.readToWithdraw(ctx, sum.Spec, in, lastFile+1); err != nil {
				return nil, err
			}
			lastFile = max(lastFile, withdrawn.To.Origin)
		}
		withdrawn.Note = o.Note
		if !withdrawn.Advances() {
			withdrawn.From = ledger.Extent{}
		}
		batch.Passed = append(batch.Passed, withdrawn)
	}
	return batch, nil
}

// stagedOf returns how much of an unsettled input's log is staged, if it continues one.
func (d *draft) stagedOf(o ledger.Outcome) ledger.Extent {
	if log := d.history.Log(max(o.From.Origin, o.To.Origin)); log != nil && !o.Repeats {
		return log.To
	}
	return ledger.Extent{}
}

// readToWithdraw reads an input as if to stage it, so that the stage knows it under any name. One
// that cannot be read is known by its size and time.
func (d *draft) readToWithdraw(ctx context.Context, spec specs.Spec, in ledger.Input, file int) (ledger.Outcome, error) {
	in.File = file
	reader := attempt.Job{Store: d.job.Store, Progress: d.job.Progress, History: d.history, Samples: d.samples, Threads: encode.DefaultThreads()}
	read, err := reader.Read(ctx, spec, in)
	if err != nil {
		return ledger.Outcome{}, err
	}
	withdrawn := in.Judged(ledger.GivenUp, "")
	withdrawn.Lost = read.Verdict == ledger.Moved
	if read.Taken() {
		// Its lines stay out of the sample, so that the new ones can come in another file.
		withdrawn.To, withdrawn.Sample = read.To, d.samples.Before(in)
		withdrawn.Sample.Head, withdrawn.Sample.Shifted = read.Sample.Head, true
		withdrawn.To.Rows, withdrawn.To.Rejects, withdrawn.To.Stderr = in.From.Rows, in.From.Rejects, in.From.Stderr
	}
	if withdrawn.To.Origin != file {
		withdrawn.File = 0
	}
	return withdrawn, nil
}
