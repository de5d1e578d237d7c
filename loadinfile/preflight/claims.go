package preflight

import (
	"context"
	"fmt"
	"slices"

	"stageload/loadinfile/catalog"
	"stageload/loadinfile/markers"
	"stageload/loadinfile/target"
	"stageload/stage"
)

// restoreFirst comes before any advice to empty a table.
const restoreFirst = "run stageload transform --repair --restore-cleaned"

// checkPositions refuses a --dsn list other than the one that the stage was loaded with.
//
// No chunk is loaded before every database has its claims. So if one has markers, another that
// has no claim was not on the list.
func (c *Checker) checkPositions(ctx context.Context, schemas target.Schemas) error {
	var started, stranger *target.Schema
	for _, schema := range schemas {
		switch {
		case schema.ClaimedPosition == markers.DSNPosition{}:
			stranger = schema
		case schema.ClaimedPosition != schema.Position:
			if err := c.checkMoved(ctx, schema); err != nil {
				return schema.DB.Locate(err)
			}
		case schema.IsStarted():
			started = schema
		}
	}
	if started != nil && stranger != nil && !c.Plan.Reset {
		return stranger.DB.Refuse(fmt.Sprintf("it was not on the --dsn list with which this stage was loaded into %s; "+
			"give that list again, or pass --reset if this database replaces one that is lost", started.DB))
	}
	return nil
}

// checkMoved lets a database change its position only with --reset, and only if it is empty.
func (c *Checker) checkMoved(ctx context.Context, schema *target.Schema) error {
	moved := fmt.Errorf("%w, or load everything anew: "+restoreFirst+", drop the tables and pass --reset", schema.RefuseMoved())
	if !c.Plan.Reset {
		return moved
	}
	for _, held := range schema.StageClaims {
		info, err := catalog.ReadTable(ctx, schema.Session, held.Table)
		if err != nil {
			return err
		}
		t := &target.Table{Name: held.Table, Info: info, Claim: held}
		if err := schema.ReadProgress(ctx, t); err != nil {
			return err
		}
		if t.HasRows {
			return moved
		}
	}
	return nil
}

// checkClaims refuses tables into which this stage cannot load each row exactly once.
func (c *Checker) checkClaims(ctx context.Context, schema *target.Schema) error {
	if c.Plan.Reset && c.onlyRefreshes() {
		schema.TakeOver()
	}
	for _, t := range schema.Tables {
		switch state := t.ClaimState(schema.Spec.ID); {
		case state == target.Taken:
			return target.RefuseTaken(schema.DB, t, schema.Spec.Task)
		case state == target.Abandoned && !c.Plan.Reset:
			if err := checkNoWithdrawals(ctx, schema, t); err != nil {
				return err
			}
		case c.Plan.Selected(t) && state == target.Ours && t.HasRows && !schema.Has(markers.ChunksTable):
			return schema.DB.Refuse(fmt.Sprintf("%s holds this stage's rows, and %s is gone; restore it, or load everything anew: "+restoreFirst+", and empty the tables",
				t.Name, markers.ChunksTable))
		}
	}
	if err := c.checkTask(ctx, schema); err != nil {
		return err
	}
	return c.checkWhole(ctx, schema)
}

// checkTask refuses a new stage of the default task where one of another task has been, and has loaded the same tables.
// That may be lost, and then this one would load all of its rows again.
func (c *Checker) checkTask(ctx context.Context, schema *target.Schema) error {
	if schema.Spec.Task != 0 || c.Plan.NamesTask || len(schema.StageClaims) > 0 || !schema.Has(markers.ClaimsTable) {
		return nil
	}
	claims, err := markers.ReadHoldingClaims(ctx, schema.Session)
	for _, held := range claims {
		isLoaded := func(t *target.Table) bool { return t.Info != nil && schema.Session.Fold(t.Name) == held.Table }
		if held.Task != 0 && held.StageURL == c.Plan.Stage.URL && slices.ContainsFunc(schema.Tables, isLoaded) {
			return schema.DB.Refuse(fmt.Sprintf("%s was loaded under --task %d from a stage at %s too. If that stage is lost, run stageload recover --task %[2]d; "+
				"if it is another host's, pass --task 0 this once", held.Table, held.Task, held.StageURL))
		}
	}
	return err
}

// onlyRefreshes reports whether the stage has no rows that a load would append.
func (c *Checker) onlyRefreshes() bool {
	r := c.view.Summary.Refreshes
	hasAppended := slices.ContainsFunc(r.Appended, func(t stage.Totals) bool { return t.Chunks > 0 })
	return c.Plan.StagesRefresh || r.Current != nil || r.Since > 0 && !hasAppended
}

// checkNoWithdrawals refuses a table that another stage may have emptied by withdrawing its inputs, which this one would load again.
func checkNoWithdrawals(ctx context.Context, schema *target.Schema, t *target.Table) error {
	if !schema.Has(markers.WithdrawalsTable.Name) || !schema.MayWrite(markers.WithdrawalsTable) {
		return nil
	}
	last, err := markers.LastWithdrawal(ctx, schema.Session, t.Claim)
	if err != nil || !last.Exists() {
		return err
	}
	return schema.DB.Refuse(fmt.Sprintf("%s was loaded from another stage, which was at %s and has withdrawn inputs that this one would load again; "+
		"use that stage or, if it is lost, %s. To start anew without those withdrawals, pass --reset", t.Name, t.Claim.StageURL, stage.RecoverAdvice))
}
