package monitor

import (
	"context"
	"fmt"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/recovery"
	"stageload/stage"
	"stageload/stage/specs"
)

// addCopies compares the stage with the copies of its ledger, from which it would be recovered.
func (r *CheckResult) addCopies(ctx context.Context, st *stage.Stage, spec specs.Spec, databases []*conn.Database) error {
	copies, err := recovery.CopyStatuses(ctx, spec, databases)
	if err != nil {
		return err
	}
	sum, err := st.Read(ctx) // last, since a run may have added and copied a batch meanwhile
	if err != nil {
		return err
	}
	for _, c := range copies {
		switch {
		case c.Copied > sum.Batches:
			r.add(ProblemStage, fmt.Sprintf("%s knows %d batches of this stage, which has only %d", c.Database, c.Copied, sum.Batches),
				"stageload recover --dsn DSN  # brings the stage up to date")
		case c.Copied < c.Loaded:
			r.add(ProblemStage, fmt.Sprintf("the stage could not be recovered from %s, where this user sees no copy of batch %d", c.Database, c.Loaded),
				"stageload load  # makes the copy, or names the GRANT that it lacks")
		}
	}
	return nil
}
