package job

import (
	"context"

	"stageload/loadinfile/recovery"
	"stageload/stage"
)

// copyWithdrawal adds a withdrawal to the ledger copies, for recover. The stage has it already, so a failure is only a warning.
func (j *Job) copyWithdrawal(ctx context.Context, st *stage.Stage) {
	if err := recovery.UpdateCopies(ctx, st, j.Load.Databases); err != nil && j.Load.Log != nil {
		j.Load.Log.Warn("recover would not know of this withdrawal until the next load has copied it", "error", err)
	}
}
