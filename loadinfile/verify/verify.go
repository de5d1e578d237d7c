package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/loss"
	"stageload/loadinfile/markers"
	"stageload/loadinfile/schedule"
	"stageload/loadinfile/target"
	"stageload/stage"
)

// ErrMismatch marks tables that are not as the stage says.
var ErrMismatch = errors.New("verify failed")

// Scope says what a Verifier is to prove.
type Scope struct {
	// FirstBatch is the first whose rows are checked. Partial says that it leaves out earlier ones.
	FirstBatch int
	Partial    bool
	// Shared says that others write to the tables, though stageload made them.
	Shared bool
	// MaySum has a table judged by its total if the stage lacks row hashes that it needs.
	MaySum bool
	TmpDir string
	Meter  Meter
}

// Meter follows the rows that are checked.
type Meter interface {
	// Remaining says how many are left.
	Remaining(n int64)
	// Advance counts rows as done, or undone if n is negative.
	Advance(n int64)
}

// Verifier checks the tables of one stage. All its fields must be set.
type Verifier struct {
	Stage     *stage.Stage
	Databases []*conn.Database
	// Selected reports whether a table is to be checked.
	Selected func(*target.Table) bool
	// Connections is the most that read on one server. Tables share out those that they leave spare.
	Connections int
	// NewRetrier returns the retrier for one step.
	NewRetrier func() *conn.Retrier
}

// Run holds the contents of each table against the stage, and returns a result for each that
// it could read. It takes no locks, and needs only SELECT. What it finds wrong is no error.
func (r Verifier) Run(ctx context.Context, sum *stage.Summary, spec stage.Spec, scope Scope) ([]TableResult, error) {
	var checks []*audit
	var rows int64
	view, err := loss.NewView(ctx, r.Stage, r.Databases)
	if err != nil {
		return nil, err
	}
	err = r.NewRetrier().Do(ctx, func() error {
		checks, rows = nil, 0
		return target.EachTable(ctx, spec, r.Databases, func(schema *target.Schema, t *target.Table) error {
			if !r.Selected(t) {
				return nil
			}
			checks = append(checks, &audit{scope: scope, table: t, view: view, spec: spec, db: schema.DB, existing: schema.Catalog})
			rows += max(sum.Contents(t.Shard).Rows-sum.ExpiredRows(t.Shard), 0)
			if err := schema.CheckSeesRefreshes(ctx, sum, t); err != nil {
				return err
			}
			return checkReadable(ctx, schema, t)
		})
	})
	if err != nil {
		return nil, err
	}
	scope.Meter.Remaining(rows)
	failures := r.runChecks(ctx, checks)
	var results []TableResult
	for i, c := range checks {
		if failures[i] == nil {
			results = append(results, c.result)
		} else {
			failures[i] = fmt.Errorf("%s could not be checked: %w", c.table.Label, failures[i])
		}
	}
	return results, cmp.Or(context.Cause(ctx), errors.Join(failures...))
}

// checkReadable keeps a table that the user may not see from passing for one that is missing.
func checkReadable(ctx context.Context, schema *target.Schema, t *target.Table) error {
	denied, err := schema.IsDenied(ctx, target.SelectProbe, t.LiveName(), markers.RejectsTable)
	if denied {
		return schema.DB.Refuse(fmt.Sprintf("cannot read %s or %s: %v", t.LiveName(), markers.RejectsTable, schema.Session.LacksInDatabase("SELECT")))
	}
	return err
}

// runChecks returns the error of each audit. Databases on one server share its connections.
func (r Verifier) runChecks(ctx context.Context, checks []*audit) []error {
	failures, byServer := make([]error, len(checks)), map[string][]int{}
	for i, c := range checks {
		failures[i] = errNotStarted
		byServer[c.db.Server()] = append(byServer[c.db.Server()], i)
	}
	for _, c := range checks {
		c.connections = max(r.Connections/len(byServer[c.db.Server()]), 1)
	}
	schedule.Scheduler[int]{
		Limit: func() int { return r.Connections },
		Work: func(ctx context.Context, i int) error {
			return r.NewRetrier().Do(ctx, func() error { return checks[i].db.Locate(checks[i].attempt(ctx)) })
		},
		Done: func(i int, err error) { failures[i] = err },
	}.Run(ctx, slices.Collect(maps.Values(byServer)))
	return failures
}

var errNotStarted = errors.New("its check was not started")
