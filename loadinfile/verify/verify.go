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
	"stageload/stage/specs"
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
func (v Verifier) Run(ctx context.Context, sum *stage.Summary, spec specs.Spec, scope Scope) ([]TableResult, error) {
	var audits []*audit
	var rows int64
	view, err := loss.NewView(ctx, v.Stage, v.Databases)
	if err != nil {
		return nil, err
	}
	err = v.NewRetrier().Do(ctx, func() error {
		audits, rows = nil, 0
		return target.EachTable(ctx, spec, v.Databases, func(schema *target.Schema, t *target.Table) error {
			if !v.Selected(t) {
				return nil
			}
			audits = append(audits, &audit{scope: scope, table: t, view: view, spec: spec, db: schema.DB, existing: schema.Catalog})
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
	failures := v.runAudits(ctx, audits)
	var results []TableResult
	for i, a := range audits {
		if failures[i] == nil {
			results = append(results, a.result)
		} else {
			failures[i] = fmt.Errorf("%s could not be checked: %w", a.table.Label, failures[i])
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

// runAudits returns the error of each audit. Databases on one server share its connections.
func (v Verifier) runAudits(ctx context.Context, audits []*audit) []error {
	failures, byServer := make([]error, len(audits)), map[string][]int{}
	for i, a := range audits {
		failures[i] = errNotStarted
		byServer[a.db.Server()] = append(byServer[a.db.Server()], i)
	}
	for _, a := range audits {
		a.connections = max(v.Connections/len(byServer[a.db.Server()]), 1)
	}
	schedule.Scheduler[int]{
		Limit: func() int { return v.Connections },
		Work: func(ctx context.Context, i int) error {
			return v.NewRetrier().Do(ctx, func() error { return audits[i].db.Locate(audits[i].attempt(ctx)) })
		},
		Done: func(i int, err error) { failures[i] = err },
	}.Run(ctx, slices.Collect(maps.Values(byServer)))
	return failures
}

var errNotStarted = errors.New("its check was not started")
