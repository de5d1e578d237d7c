package job

import (
	"context"
	"fmt"
	"time"

	"stageload/stage"
)

// stallCheck finds out whether loading has stopped.
type stallCheck struct {
	openedStage
	status *StatusResult
	maxAge time.Duration
	now    time.Time
	result *CheckResult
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
	running, err := c.stage.ReadActivity(ctx, stage.Running)
	isRecent := func(t time.Time) bool { return !isAhead(t, c.now) && c.now.Sub(t) <= max(c.maxAge, silence) }
	if c.now.Sub(running.Seen).Abs() <= silence && (c.status.Count(StateIndexing) > 0 || isRecent(running.Advanced)) {
		return true, err
	}
	// A run may have only just begun, or be unable to write the stage. Its lock proves nothing, since a frozen one keeps that.
	return len(c.status.where(func(t TableStatus) bool { return isRecent(t.lastCommit) }).Tables) > 0, err
}

// checkSuccess looks at each phase, since transform and load may be scheduled apart.
func (c stallCheck) checkSuccess(ctx context.Context) error {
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
	last, err := c.stage.Ledger.LastPlanned(ctx, c.summary)
	if err == nil && c.now.Sub(last.Created).Abs() > c.maxAge {
		c.result.add(ProblemStalled, "no successful run is on record, and the last batch is from "+last.Created.Format(time.RFC3339), runByHand)
	}
	return err
}

// checkBacklog reads only the batches within maxAge: a table that lacks more chunks than those have lacks older ones.
func (c stallCheck) checkBacklog(ctx context.Context) error {
	sum, err := c.stage.Read(ctx) // with all that the status counts
	if err != nil {
		return err
	}
	if len(sum.Pending) > 0 && c.now.Sub(sum.Pending[0].Batch.Created) > c.maxAge {
		c.result.add(ProblemStalled, fmt.Sprintf("%s was planned over %s ago, and is not staged yet", sum.Pending[0].Inputs[0].URL, c.maxAge),
			"stageload run, or transform, finishes it")
	}
	waiting := c.status.where(func(t TableStatus) bool {
		return t.State == StateWaiting || t.State == StateLoading || t.State == StateExpiring
	})
	if len(waiting.Tables) == 0 {
		return nil
	}
	first, err := c.stage.Ledger.FirstSince(ctx, sum, c.now.Add(-c.maxAge))
	if err != nil {
		return err
	}
	if err := c.checkRemovals(ctx, sum, waiting, first); err != nil {
		return err
	}
	recent := map[int]int64{} // chunks by shard
	for m, err := range c.stage.Ledger.FinishedManifests(ctx, first, sum) {
		if err != nil {
			return err
		}
		for _, chunk := range m.Chunks {
			recent[chunk.Shard]++
		}
	}
	if behind := waiting.where(func(t TableStatus) bool { return t.unloaded > recent[t.shard] }); len(behind.Tables) > 0 {
		next := behind.nextSteps()[0]
		c.result.add(ProblemStalled, fmt.Sprintf("%s: rows that were staged over %s ago are not loaded", behind.names(), c.maxAge), next.Command+"  # "+next.Why)
	}
	return nil
}

// checkRemovals looks for tables that have yet to remove rows, although no batch from first on asks for that.
func (c stallCheck) checkRemovals(ctx context.Context, sum *stage.Summary, waiting *StatusResult, first int) error {
	isNewWithdrawal, isNewHorizon := false, first <= sum.Batches
	for number := max(first-1, sum.FirstBatch); number <= sum.Batches; number++ {
		batch, err := c.stage.Ledger.Batch(ctx, number)
		if err != nil {
			return err
		}
		if number >= first {
			isNewWithdrawal = isNewWithdrawal || len(batch.Removes.Files) > 0
		} else if batch.Removes.Horizon == sum.Removals.Horizon {
			isNewHorizon = false
		}
	}
	if stuck := waiting.where(func(t TableStatus) bool { return t.AwaitsDeletion && !isNewWithdrawal }); len(stuck.Tables) > 0 {
		c.result.add(ProblemStuck, fmt.Sprintf("%s: rows that were withdrawn over %s ago are not deleted", stuck.names(), c.maxAge),
			"stageload load  # deletes them, or says why it cannot")
	}
	if stuck := waiting.where(func(t TableStatus) bool { return t.State == StateExpiring && !isNewHorizon }); len(stuck.Tables) > 0 {
		c.result.add(ProblemStuck, fmt.Sprintf("%s: partitions that expired over %s ago are not dropped", stuck.names(), c.maxAge),
			"stageload load  # drops them, if its user has DROP")
	}
	return nil
}
