package recovery

import (
	"context"

	"stageload/loadinfile/markers"
	"stageload/loadinfile/target"
	"stageload/stage"
)

// CheckCurrent returns a StaleError if a stage lacks what a database has recorded of it. That comes before any
// other reading of rows that are absent, since the stage may lack their withdrawal.
func CheckCurrent(ctx context.Context, st *stage.Stage, schema *target.Schema) error {
	if !schema.Has(markers.LedgerTable.Name) {
		return nil
	}
	_, err := NewRecorder(st, schema.Spec.ID).Check(ctx, schema.Session, 0)
	if markers.IsUnreadable(err) {
		return nil
	}
	return err
}
