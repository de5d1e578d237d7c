package job

import (
	"context"
	"errors"
	"fmt"

	"github.com/dustin/go-humanize/english"

	"stageload/loadinfile"
	"stageload/stage"
	"stageload/stage/upkeep"
)

// CleanResult is what was deleted from the stage.
type CleanResult struct {
	Bytes         int64                    `json:"bytes"`
	Chunks        upkeep.Files             `json:"chunks"`
	Leftovers     upkeep.Files             `json:"leftovers"`
	Folded        upkeep.Folded            `json:"folded"`
	Spared        []loadinfile.SparedTable `json:"spared_tables,omitempty"`
	OnlyLeftovers bool                     `json:"only_leftovers"`
	DryRun        bool                     `json:"dry_run"`
}

// Clean deletes the chunks that are loaded, and what killed runs have left, and folds the stage's history.
func Clean(ctx context.Context, j *Job) (r Result, err error) {
	s, err := j.openExisting(ctx, (*stage.Stage).SkipInputs)
	if err == nil && !s.spec.IsUndecided() {
		err = j.checkTargets(s.spec)
	}
	if err != nil {
		return r, err
	}
	r.Clean, err = j.clean(ctx, s.stage, s.summary, nil, loadinfile.AllTables)
	if r.Clean != nil {
		r.Chunks = r.Clean.Chunks.Count
	}
	return r, err
}

// clean cleans the stage once, and returns r with that added. r is nil before the first clean.
func (j *Job) clean(ctx context.Context, st *stage.Stage, sum *stage.Summary, r *CleanResult, scope loadinfile.CleanScope) (*CleanResult, error) {
	cleaning, err := upkeep.NewCleaning(ctx, st, sum, j.DryRun)
	if err != nil {
		return r, err
	}
	var spared []loadinfile.SparedTable
	if !sum.Spec.IsUndecided() {
		spared, err = loadinfile.Clean(ctx, cleaning, sum.Spec, j.Load.Databases, j.Load.Only, scope)
	}
	if err != nil && cleaning.Chunks.Count == 0 {
		return r, err
	}
	err = errors.Join(err, cleaning.DeleteLeftovers(ctx))
	err = errors.Join(err, cleaning.Fold(ctx, j.Transform.TmpDir))
	if r == nil {
		r = &CleanResult{DryRun: j.DryRun, OnlyLeftovers: len(j.Load.Databases) == 0}
	}
	r.Chunks.Add(cleaning.Chunks)
	r.Leftovers.Add(cleaning.Leftovers)
	r.Folded.Add(cleaning.Folded)
	r.Bytes, r.Spared = r.Chunks.Bytes+r.Leftovers.Bytes, spared
	if len(spared) > 0 {
		err = errors.Join(err, fmt.Errorf("%w of %s, first %s; settle each as the summary says, and run clean again",
			loadinfile.ErrSpared, english.Plural(len(spared), "table", ""), spared[0].Table))
	}
	return r, err
}
