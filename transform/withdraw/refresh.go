package withdraw

import (
	"context"
	"fmt"
	"slices"

	"stageload/stage"
	"stageload/stage/ledger"
	"stageload/transform/refresh"
	"stageload/transform/source"
	"stageload/transform/source/find"
)

// batchGivingUpRefresh is batchOf for a stage that refreshes. An export counts only as a whole, so
// to withdraw one input of the open refresh is to give up all of it.
func (d *draft) batchGivingUpRefresh(ctx context.Context, sum *stage.Summary, w Request) (_ *ledger.Batch, done Result, err error) {
	open := sum.Refreshes.Open
	isMeant, err := d.meansOpenRefresh(ctx, sum, w)
	switch {
	case err != nil:
		return nil, done, err
	case !isMeant && len(w.Names)+len(w.Files) > 0:
		return nil, done, fmt.Errorf("%w: the tables hold the last whole export, and none of those before it, so no single input can be taken back. "+
			"Fix or remove the file, and run again with --replace-table --contents all, or latest if older exports are among the inputs", stage.ErrRefused)
	case !isMeant && w.OpenRefresh:
		return nil, done, fmt.Errorf("%w: no refresh is open, so there is nothing to give up", stage.ErrRefused)
	case !isMeant:
		return new(ledger.Batch), done, nil
	}
	done.Refresh = refresh.Export(open.Files).URLs()
	return &ledger.Batch{
		Number: sum.Batches + 1, Spec: sum.Spec, PartsBefore: sum.Parts,
		Passed: refresh.Unstaged(open).Judged(ledger.GivenUp), Refresh: ledger.RefreshStep{GivesUp: true},
	}, done, nil
}

// meansOpenRefresh reports whether a refresh is open, and all that a withdrawal names is of that.
func (d *draft) meansOpenRefresh(ctx context.Context, sum *stage.Summary, w Request) (bool, error) {
	open := sum.Refreshes.Open
	if open == nil || slices.ContainsFunc(w.Files, func(file int) bool { return file < open.FirstFile || file > open.LastFile }) {
		return false, nil
	}
	for _, name := range w.Names {
		glob, err := find.RealPattern(ctx, d.job.Store, name)
		if err != nil || !slices.ContainsFunc(refresh.Export(open.Files).URLs(), find.Exclusions{glob}.Match) {
			return false, err
		}
	}
	if w.OpenRefresh || len(w.Names)+len(w.Files) > 0 {
		return true, nil
	}
	for _, o := range sum.Unsettled {
		if gone, err := source.IsGone(ctx, d.job.Store, o.URL); gone || o.Lost || err != nil {
			return err == nil, err
		}
	}
	return false, nil
}
