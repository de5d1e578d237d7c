package monitor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"stageload/cmd/stageload/job"
	"stageload/cmd/stageload/job/status"
	"stageload/loadinfile/target"
	"stageload/stage"
)

// The limits on how old the last success and the backlog may be.
const (
	DefaultMaxAge               = 15 * time.Minute
	NoMaxAge      time.Duration = math.MaxInt64
)

// ErrNeedsPerson says that Check has found a problem which no later run will fix.
var ErrNeedsPerson = errors.New("a person is needed")

// CheckResult is what a check has found.
type CheckResult struct {
	Problems []Problem `json:"problems"`
	// Tables counts those that were looked at, which is none without a database.
	Tables int `json:"tables"`
}

// Problem is one reason why a job is not healthy.
type Problem struct {
	Kind   ProblemKind `json:"kind"`
	Reason string      `json:"reason"`
	// Next is the step to take, unless the reason ends in it.
	Next string `json:"next,omitempty"`
}

// ProblemKind is a problem in one word.
type ProblemKind string

// The first two kinds may go away by themselves.
const (
	ProblemStalled     ProblemKind = "stalled"
	ProblemUnreachable ProblemKind = "no answer"
	ProblemSetAside    ProblemKind = "set aside"
	ProblemFailed      ProblemKind = "failed"
	ProblemLost        ProblemKind = "lost"
	ProblemStage       ProblemKind = "stage"
	ProblemStuck       ProblemKind = "stuck"
	ProblemRefused     ProblemKind = "refused"
)

func (r *CheckResult) add(kind ProblemKind, reason, next string) {
	r.Problems = append(r.Problems, Problem{Kind: kind, Reason: reason, Next: next})
}

// Check fails if a person is needed, or if loading has stalled for longer than maxAge.
func Check(ctx context.Context, j *job.Job, maxAge time.Duration) (*CheckResult, error) {
	r := &CheckResult{Problems: []Problem{}}
	if err := r.find(ctx, j, maxAge); errors.Is(err, job.ErrUsage) || ctx.Err() != nil {
		return nil, errors.Join(err, ctx.Err())
	} else if err != nil {
		r.addError(err)
	}
	needsPerson := func(p Problem) bool { return p.Kind != ProblemStalled && p.Kind != ProblemUnreachable }
	switch {
	case slices.ContainsFunc(r.Problems, needsPerson):
		return r, fmt.Errorf("the check has failed: %w", ErrNeedsPerson)
	case len(r.Problems) > 0:
		return r, errors.New("the check has failed: loading has stalled, or cannot be looked at")
	default:
		return r, nil
	}
}

func (r *CheckResult) find(ctx context.Context, j *job.Job, maxAge time.Duration) error {
	var st *stage.Stage
	watched := new(*j)
	watched.OnOpen = func(opened *stage.Stage) { st = opened }
	result, statusErr := job.Status(ctx, watched)
	if st == nil || errors.Is(statusErr, job.ErrUsage) {
		return statusErr
	}
	sum, err := st.Read(ctx) // with all that the status counts
	if err != nil || sum.Batches == 0 {
		return cmp.Or(statusErr, err)
	}
	for _, o := range sum.SetAside() {
		r.add(ProblemSetAside, o.URL+": "+o.Note, "fix it and run again, or give it up with stageload withdraw")
	}
	found := cmp.Or(result.Status, new(status.Result))
	if statusErr != nil {
		r.addError(statusErr) // The stage can still tell whether runs have stopped.
	}
	r.addTables(found)
	if r.Tables > 0 && found.Count(status.Diverged) == 0 {
		if err := r.addCopies(ctx, st, sum.Spec, j.Load.Databases); err != nil {
			r.addError(err)
		}
	}
	if maxAge == NoMaxAge {
		return nil
	}
	return stallCheck{stage: st, summary: sum, status: found, maxAge: maxAge, now: st.Ledger.Now(), result: r}.run(ctx)
}

// addError adds a failure to read the stage or a database.
func (r *CheckResult) addError(err error) {
	switch {
	case errors.Is(err, stage.ErrDamaged):
		r.add(ProblemStage, err.Error(), "")
	case errors.Is(err, stage.ErrRefused):
		r.add(ProblemRefused, strings.TrimPrefix(err.Error(), stage.ErrRefused.Error()+": "), "")
	default:
		r.add(ProblemUnreachable, err.Error(), "check again once it answers")
	}
}

// tableProblems are the states that need a person.
var tableProblems = []struct {
	states []status.State
	kind   ProblemKind
}{
	{[]status.State{status.Taken}, ProblemStage},
	{[]status.State{status.Diverged}, ProblemStage},
	{[]status.State{status.Emptied, status.Short}, ProblemLost},
	{[]status.State{status.Failed}, ProblemFailed},
}

// addTables adds one problem for all the tables of a state, with the error of the first.
func (r *CheckResult) addTables(found *status.Result) {
	r.Tables = len(tablesWhere(found, func(status.Table) bool { return true }).Tables)
	for _, p := range tableProblems {
		some := tablesWhere(found, func(t status.Table) bool { return slices.Contains(p.states, t.State) })
		if len(some.Tables) > 0 {
			next := some.NextSteps()[0]
			r.add(p.kind, tableNames(some)+": "+some.Tables[0].Error, next.Command+"  # "+next.Why)
		}
	}
	if restored := tablesWhere(found, func(t status.Table) bool { return t.State == status.Waiting && t.Cleaned }); len(restored.Tables) > 0 {
		r.add(ProblemStalled, tableNames(restored)+": rows that were loaded are gone with their markers, as after a restore", "stageload run  # loads them again")
	}
}

// tablesWhere returns the status of only some tables, among those whose database has answered.
func tablesWhere(r *status.Result, wanted func(status.Table) bool) *status.Result {
	return &status.Result{Tables: slices.DeleteFunc(slices.Clone(r.Tables), func(t status.Table) bool { return t.Server == nil || !wanted(t) })}
}

func tableNames(r *status.Result) string {
	tables := make([]string, len(r.Tables))
	for i, t := range r.Tables {
		tables[i] = t.Table
	}
	return target.ListSome(tables)
}
