package monitor

import (
	"context"
	"fmt"
	"slices"
	"time"

	"stageload/cmd/stageload/job/status"
	"stageload/stage"
	"stageload/stage/activity"
	"stageload/stage/ledger"
)

// stallCheck finds out whether loading has stopped.
type stallCheck struct {
	stage   *stage.Stage
	summary *stage.Summary
	status  *status.Result
	maxAge  time.Duration
	now     time.Time
	result  *CheckResult
}

const runByHand = "see that the scheduler starts it, and run it by hand to see why it fails"

func (c stallCheck) run(ctx context.Context) error {
	if atWork, err := c.isAtWork(ctx); atWork || err != nil {
		return err
	}
	if err := c.checkSuccess(ctx); err != nil {
		return err
	}
	return c.checkBacklog(ctx)
}

// isAtWork reports whether a run is under way, and is not itself stuck.
func (c stallCheck) isAtWork(ctx context.Context) (bool, error) {
	const silence = 4 * reportEvery // after which a run counts as killed
	running, err := activity.Read(ctx, c.stage.Root, activity.Running)
	isRecent := func(t time.Time) bool { return !isAhead(t, c.now) && c.now.Sub(t) <= max(c.maxAge, silence) }
	if c.now.Sub(running.Seen).Abs() <= silence && (c.status.Count(status.Indexing) > 0 || isRecent(running.Advanced)) {
		return true, err
	}
	// A run may have only just begun, or be unable to write the stage. Its lock proves nothing, since a frozen one keeps that.
	return len(tablesWhere(c.status, func(t status.Table) bool { return isRecent(t.LastCommit) }).Tables) > 0, err
}

// checkSuccess looks at each phase, since transform and load may be scheduled apart.
func (c stallCheck) checkSuccess(ctx context.Context) error {
	if c.summary.Spec.InputFormat.IsServed { // Clients keep no schedule that the stage could know.
		return nil
	}
	staged, err := lastSuccess(ctx, c.stage, PhaseTransform)
	if err != nil {
		return err
	}
	loaded, err := lastSuccess(ctx, c.stage, PhaseLoad)
	if err != nil {
		return err
	}
	if staged.IsZero() { // The stage is of an earlier release, or has been recovered, or no run has ever succeeded.
		return c.checkLastBatch(ctx)
	}
	if staged.Equal(loaded) {
		c.checkAge("run", staged)
		return nil
	}
	c.checkAge("run or transform", staged)
	if !loaded.IsZero() { // or else the backlog tells
		c.checkAge("run or load", loaded)
	}
	return nil
}

func (c stallCheck) checkAge(command string, succeeded time.Time) {
	at := succeeded.UTC().Format(time.RFC3339)
	if isAhead(succeeded, c.now) {
		c.result.add(ProblemStalled, fmt.Sprintf("the last successful %s is dated %s, in the future", command, at), "set the clocks right, and run it again")
	} else if age := c.now.Sub(succeeded); age > c.maxAge {
		c.result.add(ProblemStalled, fmt.Sprintf("no %s has succeeded since %s, %s ago", command, at, age.Round(time.Second)), runByHand)
	}
}

func (c stallCheck) checkLastBatch(ctx context.Context) error {
	last, err := c.stage.LastPlanned(ctx, c.summary)
	if err == nil && c.now.Sub(last.Created).Abs() > c.maxAge {
		c.result.add(ProblemStalled, "no successful run is on record, and the last batch is from "+last.Created.Format(time.RFC3339), runByHand)
	}
	return err
}

// checkBacklog reads only the batches within maxAge: a table that lacks more chunks than those have lacks older ones.
func (c stallCheck) checkBacklog(ctx context.Context) error {
	sum := c.summary
	if len(sum.Pending) > 0 && c.now.Sub(sum.Pending[0].Batch.Created) > c.maxAge {
		in, next := sum.Pending[0].Inputs[0], "stageload run, or transform, finishes it"
		if in.IsUpload() {
			next = "start stageload serve again, which leaves it out"
		}
		c.result.add(ProblemStalled, fmt.Sprintf("%s was planned over %s ago, and is not staged yet", in.URL, c.maxAge), next)
	}
	if err := c.checkRefresh(ctx); err != nil {
		return err
	}
	waiting := tablesWhere(c.status, func(t status.Table) bool {
		return t.State == status.Waiting || t.State == status.Loading || t.State == status.Expiring
	})
	if len(waiting.Tables) == 0 {
		return nil
	}
	first, err := c.stage.FirstSince(ctx, sum, c.now.Add(-c.maxAge))
	if err != nil {
		return err
	}
	if err := c.checkDeletions(ctx, waiting, first); err != nil {
		return err
	}
	if err := c.checkExpiry(ctx, waiting, first); err != nil {
		return err
	}
	recent := map[int]int64{} // chunks by shard
	for m, err := range c.stage.FinishedManifests(ctx, first, sum) {
		if err != nil {
			return err
		}
		for _, chunk := range m.Chunks {
			recent[chunk.Shard]++
		}
	}
	if behind := tablesWhere(waiting, func(t status.Table) bool { return t.Unloaded > recent[t.Shard] }); len(behind.Tables) > 0 {
		next := behind.NextSteps()[0]
		c.result.add(ProblemStalled, fmt.Sprintf("%s: rows that were staged over %s ago are not loaded", tableNames(behind), c.maxAge), next.Command+"  # "+next.Why)
	}
	return nil
}

// checkRefresh looks for a refresh that should have been completed, or swapped in, by now.
func (c stallCheck) checkRefresh(ctx context.Context) error {
	refreshes := c.summary.Refreshes
	if refreshes.Latest() == nil {
		return nil
	}
	first, err := c.stage.FirstSince(ctx, c.summary, c.now.Add(-c.maxAge))
	if err != nil {
		return err
	}
	if open := refreshes.Open; open != nil && open.First < first && len(c.summary.Pending)+len(c.summary.SetAside()) == 0 {
		c.result.add(ProblemStalled, fmt.Sprintf("a refresh began over %s ago: %s", c.maxAge, c.summary.WhyRefreshIsOpen()), "")
	}
	late := tablesWhere(c.status, func(t status.Table) bool {
		return t.State == status.Unswapped || t.State == status.Unindexed && t.AwaitsSwap
	})
	if len(late.Tables) > 0 && refreshes.Current != nil && refreshes.Current.Last < first {
		c.result.add(ProblemStalled, fmt.Sprintf("%s: the swap of a refresh that was staged over %s ago is not finished", tableNames(late), c.maxAge),
			"stageload load  # finishes it, or says why it cannot")
	}
	return nil
}

// checkDeletions looks for tables that have yet to delete rows, although no batch from first on asks for that.
func (c stallCheck) checkDeletions(ctx context.Context, waiting *status.Result, first int) error {
	stuck := tablesWhere(waiting, func(t status.Table) bool { return t.AwaitsDeletion })
	if len(stuck.Tables) == 0 {
		return nil
	}
	for number := first; number <= c.summary.Batches; number++ {
		if batch, err := c.stage.Ledger.Batch(ctx, number); err != nil || len(batch.Removes.Files) > 0 || slices.ContainsFunc(batch.Passed, supersedes) {
			return err
		}
	}
	for m, err := range c.stage.FinishedManifests(ctx, first, c.summary) {
		if err != nil || slices.ContainsFunc(m.Inputs, supersedes) {
			return err
		}
	}
	c.result.add(ProblemStuck, fmt.Sprintf("%s: rows that were withdrawn over %s ago are not deleted", tableNames(stuck), c.maxAge),
		"stageload load  # deletes them, or says why it cannot")
	return nil
}

func supersedes(o ledger.Outcome) bool { return len(o.Supersedes) > 0 }

// checkExpiry looks for tables that have yet to drop partitions, although their horizon is not new. The ledger tells
// the age of the stage's own horizon, and a database that of another stage's.
func (c stallCheck) checkExpiry(ctx context.Context, waiting *status.Result, first int) error {
	own := c.summary.Removals.Horizon
	isOwn, isOld := own > 0 && own.String() == c.status.Horizon, false
	if first > c.summary.FirstBatch {
		before, err := c.stage.Ledger.Batch(ctx, first-1)
		if err != nil {
			return err
		}
		isOld = before.Removes.Horizon == own
	}
	stuck := tablesWhere(waiting, func(t status.Table) bool {
		return t.State == status.Expiring && (isOwn && isOld || !isOwn && c.now.Sub(t.Announced) > c.maxAge)
	})
	if len(stuck.Tables) > 0 {
		c.result.add(ProblemStuck, fmt.Sprintf("%s: partitions that expired over %s ago are not dropped", tableNames(stuck), c.maxAge),
			"stageload load  # drops them, if its user has DROP")
	}
	return nil
}
