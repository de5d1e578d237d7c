package recovery

import (
	"context"
	"errors"
	"fmt"

	"stageload/loadinfile/conn"
	"stageload/stage"
	"stageload/stage/ledgercopy"
	"stageload/stage/specs"
)

// Request says which stage to recover, from where, and into which folder.
type Request struct {
	Stage     *stage.Stage
	Databases []*conn.Database
	// Task and Table, where they are set, tell the stage from others in the databases.
	Task  *int
	Table string
	// DefaultTable is that of a job which names none.
	DefaultTable string
	// Reset says that a database in which the stage has no table replaces one that is lost.
	Reset  bool
	DryRun bool
	TmpDir string
}

// Recover makes a stage have all that the databases have recorded of it. It needs only SELECT, and
// changes nothing if it refuses. It returns what it has done, or in a dry run would have.
func Recover(ctx context.Context, r Request) (*ledgercopy.Plan, error) {
	var sessions []*conn.Session
	for _, db := range r.Databases {
		s, err := db.Connect(ctx)
		if err != nil {
			return nil, db.ExplainConnect(err)
		}
		defer s.Close()
		sessions = append(sessions, s)
	}
	spec, err := r.findSpec(ctx, sessions)
	if err != nil {
		return nil, err
	}
	// The markers are read first, so that the copy has all that they depend on.
	tables, err := readLoaded(ctx, spec, r.Databases)
	if err != nil {
		return nil, err
	}
	documents := union(ctx, sessions, spec.ID)
	plan, err := ledgercopy.Compare(ctx, r.Stage, documents, tables.meet)
	if err != nil {
		return nil, err
	}
	if t := tables.unmatched(); t != nil {
		return nil, r.refuseUnmatched(t, plan)
	}
	if r.DryRun {
		return plan, nil
	}
	if err := plan.Apply(ctx, documents, tables.through(), r.TmpDir); err != nil {
		return plan, err
	}
	return plan, tables.restoreRules(ctx, r.Stage, spec.ID)
}

// findSpec returns the spec of the stage that the request means.
func (r Request) findSpec(ctx context.Context, sessions []*conn.Session) (specs.Spec, error) {
	var local specs.Spec
	if sum, err := r.Stage.Read(ctx); err == nil {
		local = sum.Spec
	} else if !errors.Is(err, stage.ErrDamaged) {
		return local, err
	}
	all, err := findClaimants(ctx, sessions)
	if err != nil {
		return local, err
	}
	c, err := r.choose(all, local.ID)
	if err != nil {
		return local, err
	}
	switch err := r.checkPositions(c); {
	case err != nil || c.spec.ID != "":
		return c.spec, err
	case local.ID == c.id:
		return local, nil
	default:
		return local, fmt.Errorf("%w: the databases have markers of the stage %s, and no copy of its ledger. %s", stage.ErrRefused, c, withoutCopy)
	}
}

// withoutCopy is the advice for rows that were loaded with no record of their batches.
const withoutCopy = "An earlier release loaded them, or a user who may not write stageload_ledger. If that stage or a current backup of it " +
	"still exists, run stageload load with it once, which records the copy. Otherwise empty the tables, and load the inputs again with a new --stage"

func (r Request) refuseUnmatched(t *loadedTable, plan *ledgercopy.Plan) error {
	chunk := t.progress.Last().Number
	if len(plan.Replaced.Inputs) > 0 {
		return t.db.Refuse(fmt.Sprintf("the stage %s has gone another way than the one that the databases have recorded, and %s has chunks, "+
			"up to number %d, that are not in that record, so both were loaded. To keep this stage, empty the tables that stageload status "+
			"calls diverged, and run load --reset", r.Stage.URL, t.name, chunk))
	}
	return t.db.Refuse(fmt.Sprintf("%s has chunks, up to number %d, that are neither in the stage nor in the copy of its ledger. %s", t.name, chunk, withoutCopy))
}
