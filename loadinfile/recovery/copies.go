package recovery

import (
	"context"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/markers"
	"stageload/loadinfile/target"
	"stageload/stage"
	"stageload/stage/specs"
)

// CopyStatus is how far a database's copy of the ledger goes.
type CopyStatus struct {
	Database *conn.Database
	// Copied is the copy's last batch, and Loaded the last that has rows in the database. Either may be 0.
	Copied, Loaded int
}

// CopyStatuses describes the copy in each database that has tables of the stage. It needs only SELECT.
func CopyStatuses(ctx context.Context, spec specs.Spec, databases []*conn.Database) (all []CopyStatus, err error) {
	err = target.EachTable(ctx, spec, databases, func(schema *target.Schema, t *target.Table) (err error) {
		if t.Claim.StageID != spec.ID {
			return nil
		}
		if len(all) == 0 || all[len(all)-1].Database != schema.DB {
			all = append(all, CopyStatus{Database: schema.DB})
			if schema.Has(markers.LedgerTable.Name) { // after the markers, since the copy is written before them
				all[len(all)-1].Copied, err = markers.LedgerCopy{Session: schema.Session, StageID: spec.ID}.LastBatch(ctx)
			}
		}
		status := &all[len(all)-1]
		status.Loaded = max(status.Loaded, t.Progress.Last().Batch)
		return err
	})
	return all, err
}

// CheckAllCurrent is CheckCurrent for each of the databases. It needs only SELECT.
func CheckAllCurrent(ctx context.Context, st *stage.Stage, spec specs.Spec, databases []*conn.Database) error {
	return target.EachTable(ctx, spec, databases, func(schema *target.Schema, t *target.Table) error {
		if t != schema.Tables[0] {
			return nil
		}
		return CheckCurrent(ctx, st, schema)
	})
}

// UpdateCopies brings the copies up to date in the databases that have one which this user may write.
func UpdateCopies(ctx context.Context, st *stage.Stage, databases []*conn.Database) error {
	sum, err := st.Read(ctx)
	if err != nil {
		return err
	}
	return target.EachTable(ctx, sum.Spec, databases, func(schema *target.Schema, t *target.Table) error {
		if t != schema.Tables[0] || len(schema.StageClaims) == 0 || !schema.Has(markers.LedgerTable.Name) {
			return nil
		}
		if err := schema.CheckOptional(ctx); err != nil || !schema.MayWrite(markers.LedgerTable) {
			return err
		}
		return NewRecorder(st, sum.Spec.ID).Record(ctx, schema.Session, sum.Batches)
	})
}
