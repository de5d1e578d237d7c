package job

import (
	"context"
	"errors"
	"fmt"

	"stageload/loadinfile"
	"stageload/loadinfile/loss"
	"stageload/loadinfile/recovery"
	"stageload/loadinfile/withdrawal"
	"stageload/stage"
	"stageload/stage/activity"
	"stageload/stage/ledger"
	"stageload/stage/upkeep"
	"stageload/transform/withdraw"
)

// WithdrawResult is what was given up or taken back.
type WithdrawResult struct {
	Inputs []WithdrawnInput `json:"inputs"`
	// TakenBack are the staged inputs, and Tables has their rows. Kept are those that a name fits, and that stay.
	TakenBack []withdraw.StagedLog `json:"taken_back"`
	Tables    []withdrawal.Rows    `json:"tables"`
	Kept      []withdraw.StagedLog `json:"kept"`
	// Refresh has the files of the open refresh, if that was given up.
	Refresh []string `json:"refresh,omitempty"`
	// Deleted counts the rows that this call has deleted.
	Deleted int64       `json:"deleted_rows"`
	Chunks  *LostChunks `json:"chunks,omitempty"`
	DryRun  bool        `json:"dry_run"`
}

// WithdrawnInput has the lines that were given up, if the input could be read.
type WithdrawnInput struct {
	Input     string `json:"input"`
	FirstLine int64  `json:"first_line,omitempty"`
	LastLine  int64  `json:"last_line,omitempty"`
}

// LostChunks are those that the tables lack and that can no longer be loaded.
type LostChunks struct {
	Rows   int64               `json:"rows"`
	Chunks []loss.GivenUpChunk `json:"chunks"`
	// Reloadable counts the chunks that the tables have lost and that are still staged.
	Reloadable int `json:"reloadable_chunks"`
	// Salvageable counts the rows that a run can take from their inputs, with --reset if it NeedsReset.
	Salvageable int64 `json:"salvageable_rows"`
	NeedsReset  bool  `json:"needs_reset"`
	// Inseparable are the intact inputs that have rows among those given up.
	Inseparable []string `json:"inseparable_inputs"`
	DryRun      bool     `json:"dry_run"`
}

// WithdrawOptions say what to withdraw besides the job's inputs.
type WithdrawOptions struct {
	// Files are the numbers of staged inputs.
	Files []int
	// Lost adds the unsettled inputs that are gone and, if the job has a database, the lost chunks.
	Lost bool
	// OpenRefresh gives up the refresh that is not complete.
	OpenRefresh bool
}

// Withdraw gives up the job's inputs that are set aside or waiting, and takes back those that are staged. It
// checks that their rows can be deleted, records the withdrawal in the stage, and then deletes them.
func Withdraw(ctx context.Context, j *Job, options WithdrawOptions) (r Result, err error) {
	request := withdraw.Request{Names: j.Transform.Inputs.Patterns, Files: options.Files, Lost: options.Lost, OpenRefresh: options.OpenRefresh, DryRun: j.DryRun}
	if len(request.Names)+len(request.Files) == 0 && !options.Lost && !options.OpenRefresh {
		return r, Usagef("name the inputs to give up, or pass --lost for all that are gone; stageload status lists them")
	}
	s, err := j.openExisting(ctx)
	if err != nil {
		return r, err
	}
	if err := j.checkTargets(s.spec); err != nil {
		return r, err
	}
	j = new(*j)
	j.Transform.Inputs.AllowEmpty = true // They are where to look for lines, and may be gone.
	result, loader := &WithdrawResult{Tables: []withdrawal.Rows{}, DryRun: j.DryRun}, j.newLoader(s.stage)
	withdrawer := withdraw.Job{Stage: s.stage, Store: j.Transform.Store}
	if meter := j.Transform.Meter; meter != nil {
		withdrawer.Progress = meter.Advance
	}
	withdrawer.Check = func(ctx context.Context, files []int) error {
		tables, err := j.checkWithdrawal(ctx, s.stage, loader, files)
		result.Tables = append([]withdrawal.Rows{}, tables...)
		return err
	}
	done, err := withdrawer.Run(ctx, request)
	if err != nil {
		return r, err
	}
	result.Inputs, result.Refresh = describeWithdrawn(done.GivenUp), done.Refresh
	result.TakenBack, result.Kept = append([]withdraw.StagedLog{}, done.TakenBack...), append([]withdraw.StagedLog{}, done.Kept...)
	r.Withdraw = result
	hasDatabase := len(j.Load.Databases) > 0 && !s.spec.IsUndecided()
	switch {
	case j.DryRun || len(done.TakenBack) == 0 && (!done.HasPlanned || !hasDatabase):
	case !hasDatabase:
		return r, errWithdrawNeedsDatabase
	default:
		err = loader.DeleteWithdrawn(ctx, done.Again...)
		result.Deleted = loader.Result().WithdrawnDeleted
	}
	if options.Lost && hasDatabase && err == nil {
		result.Chunks, err = j.withdrawLostChunks(ctx, s)
	}
	if hasDatabase && !j.DryRun && err == nil {
		j.copyWithdrawal(ctx, s.stage)
	}
	return r, err
}

var errWithdrawNeedsDatabase = fmt.Errorf("%w: an input that is staged may have rows in the tables; pass --dsn to take them back", stage.ErrRefused)

// checkWithdrawal counts the rows that each table would lose with some files, or refuses.
func (j *Job) checkWithdrawal(ctx context.Context, st *stage.Stage, loader *loadinfile.Loader, files []int) ([]withdrawal.Rows, error) {
	if len(j.Load.Databases) == 0 {
		return nil, errWithdrawNeedsDatabase
	}
	sum, err := st.Read(ctx)
	if err != nil {
		return nil, err
	}
	// A stage that has been loaded has tables somewhere, so a database without any is the wrong one.
	wasLoaded, err := hasBeenLoaded(ctx, st)
	if err != nil {
		return nil, err
	}
	return j.checkDeletable(ctx, loader, sum, files, wasLoaded)
}

// hasBeenLoaded reports whether a stage has any trace of a database.
func hasBeenLoaded(ctx context.Context, st *stage.Stage) (bool, error) {
	for _, file := range []activity.File{activity.LastRun, activity.LastLoad} {
		if last, err := activity.Read(ctx, st.Root, file); err != nil || !last.Seen.IsZero() {
			return err == nil, err
		}
	}
	if isRecovered, err := st.WasRecovered(ctx); isRecovered || err != nil {
		return isRecovered, err
	}
	return upkeep.HasRecords(ctx, st)
}

// checkDeletable is the loader's CheckWithdrawal. It makes the row hashes again that this needs and a recovered stage lacks.
func (j *Job) checkDeletable(ctx context.Context, loader *loadinfile.Loader, sum *stage.Summary, files []int, wasLoaded bool) ([]withdrawal.Rows, error) {
	tables, err := loader.CheckWithdrawal(ctx, sum, files, wasLoaded)
	if !errors.Is(err, stage.ErrDamaged) || j.DryRun {
		return tables, err
	}
	first, err := j.Transform.Stage.BatchOfFile(ctx, sum, files[0])
	if err != nil {
		return nil, err
	}
	if err := j.newRebuilder().rebuildRowHashes(ctx, sum, first); err != nil {
		return nil, err
	}
	return loader.CheckWithdrawal(ctx, sum, files, wasLoaded)
}

func describeWithdrawn(outcomes []ledger.Outcome) []WithdrawnInput {
	inputs := make([]WithdrawnInput, len(outcomes))
	for i, o := range outcomes {
		inputs[i].Input = o.URL
		if last := o.To.Lines + min(o.To.Last.Bytes, 1); last > o.From.Lines {
			inputs[i].FirstLine, inputs[i].LastLine = o.From.Lines+1, last
		}
	}
	return inputs
}

func (j *Job) withdrawLostChunks(ctx context.Context, s openedStage) (*LostChunks, error) {
	lost := &LostChunks{Chunks: []loss.GivenUpChunk{}, Inseparable: []string{}, DryRun: j.DryRun}
	if s.summary.Staged().Chunks == 0 {
		return lost, nil
	}
	done, err := loadinfile.WithdrawLost(ctx, s.stage, s.spec, j.Load.Databases, j.newRepairer().NewSalvage(), j.DryRun)
	if err != nil {
		return nil, err
	}
	lost.Chunks, lost.Reloadable = append(lost.Chunks, done.Chunks...), done.Reloadable
	lost.Salvageable, lost.NeedsReset, lost.Inseparable = done.Salvageable, done.NeedsReset, append(lost.Inseparable, done.Inseparable...)
	for _, c := range done.Chunks {
		lost.Rows += c.Rows
	}
	return lost, nil
}

// copyWithdrawal adds a withdrawal to the ledger copies, for recover. The stage has it already, so a failure is only a warning.
func (j *Job) copyWithdrawal(ctx context.Context, st *stage.Stage) {
	if err := recovery.UpdateCopies(ctx, st, j.Load.Databases); err != nil && j.Load.Log != nil {
		j.Load.Log.Warn("recover would not know of this withdrawal until the next load has copied it", "error", err)
	}
}
