package job

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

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

// The first two kinds may pass by themselves.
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
func Check(ctx context.Context, j *Job, maxAge time.Duration) (Result, error) {
	r := &CheckResult{Problems: []Problem{}}
	if err := r.find(ctx, j, maxAge); errors.Is(err, ErrUsage) || ctx.Err() != nil {
		return Result{}, errors.Join(err, ctx.Err())
	} else if err != nil {
		r.addError(err)
	}
	needsPerson := func(p Problem) bool { return p.Kind != ProblemStalled && p.Kind != ProblemUnreachable }
	switch {
	case slices.ContainsFunc(r.Problems, needsPerson):
		return Result{Check: r}, fmt.Errorf("the check has failed: %w", ErrNeedsPerson)
	case len(r.Problems) > 0:
		return Result{Check: r}, errors.New("the check has failed: loading has stalled, or cannot be looked at")
	default:
		return Result{Check: r}, nil
	}
}

func (r *CheckResult) find(ctx context.Context, j *Job, maxAge time.Duration) error {
	s, err := j.openExisting(ctx, (*stage.Stage).SkipInputs)
	if err != nil {
		return err
	}
	for _, o := range s.summary.SetAside() {
		r.add(ProblemSetAside, o.URL+": "+o.Note, "fix it and run again, or give it up with stageload withdraw")
	}
	status, err := j.status(ctx, s)
	switch {
	case errors.Is(err, ErrUsage):
		return err
	case err != nil:
		r.addError(err) // The stage can still tell whether runs have stopped.
		status = new(StatusResult)
	}
	r.addTables(status)
	if r.Tables > 0 && status.Count(StateDiverged) == 0 {
		if err := r.addCopies(ctx, j, s); err != nil {
			r.addError(err)
		}
	}
	if maxAge == NoMaxAge {
		return nil
	}
	return stallCheck{openedStage: s, status: status, maxAge: maxAge, now: s.stage.Ledger.Now(), result: r}.run(ctx)
}

// addError adds a failure to read the stage or a database.
func (r *CheckResult) addError(err error) {
	switch {
	case errors.Is(err, stage.ErrDamaged):
		r.add(ProblemStage, err.Error(), "")
	case errors.Is(err, stage.ErrRefused):
		r.add(ProblemRefused, err.Error(), "")
	default:
		r.add(ProblemUnreachable, err.Error(), "check again once it answers")
	}
}

// tableProblems are the states that need a person.
var tableProblems = []struct {
	states []TableState
	kind   ProblemKind
}{
	{[]TableState{StateTaken}, ProblemStage},
	{[]TableState{StateDiverged}, ProblemStage},
	{[]TableState{StateEmptied, StateShort}, ProblemLost},
	{[]TableState{StateFailed}, ProblemFailed},
}

// addTables adds one problem for all the tables of a state, with the error of the first.
func (r *CheckResult) addTables(status *StatusResult) {
	r.Tables = len(status.where(func(TableStatus) bool { return true }).Tables)
	for _, p := range tableProblems {
		some := status.where(func(t TableStatus) bool { return slices.Contains(p.states, t.State) })
		if len(some.Tables) > 0 {
			next := some.nextSteps()[0]
			r.add(p.kind, some.names()+": "+some.Tables[0].Error, next.Command+"  # "+next.Why)
		}
	}
}

// where returns the status of only some tables, among those whose database has answered.
func (r *StatusResult) where(wanted func(TableStatus) bool) *StatusResult {
	return &StatusResult{Tables: slices.DeleteFunc(slices.Clone(r.Tables), func(t TableStatus) bool { return t.ServerStatus == nil || !wanted(t) })}
}

func (r *StatusResult) names() string {
	names := make([]string, len(r.Tables))
	for i, t := range r.Tables {
		names[i] = t.Table
	}
	return target.ListSome(names)
}
