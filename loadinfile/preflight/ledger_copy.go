package preflight

import (
	"context"
	"errors"
	"slices"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/markers"
	"stageload/loadinfile/recovery"
	"stageload/loadinfile/target"
)

// LedgerCopy is what the checks have found of the ledger's copy in one database.
type LedgerCopy struct {
	// Recorder is nil if this user may not keep the copy.
	Recorder *recovery.Recorder
	// IsBehind says that it lacks documents of the stage.
	IsBehind bool
	// IsForeign says that it is of the other copy of the stage, whose rows a reset gives up.
	IsForeign bool
}

// LedgerCopy returns the state of a database's copy, as the last checks saw it.
func (c *Checker) LedgerCopy(db *conn.Database) LedgerCopy { return c.copies[db] }

// checkLedgerCopies refuses a stage that lacks what one of the databases has recorded of it.
func (c *Checker) checkLedgerCopies(ctx context.Context, schemas target.Schemas) error {
	givesUpOther := c.Plan.Reset && slices.ContainsFunc(schemas, func(schema *target.Schema) bool {
		return slices.ContainsFunc(schema.Tables, func(t *target.Table) bool { return t.Diverged })
	})
	before := c.copies
	c.copies = map[*conn.Database]LedgerCopy{}
	for _, schema := range schemas {
		if !schema.MayWrite(markers.LedgerTable) || schema.Spec.ID != c.view.Summary.Spec.ID {
			continue
		}
		found := LedgerCopy{Recorder: before[schema.DB].Recorder, IsBehind: true}
		if !found.Recorder.IsOf(schema.Spec.ID) {
			found.Recorder = recovery.NewRecorder(c.Plan.Stage, schema.Spec.ID)
		}
		var err error
		if schema.Has(markers.LedgerTable.Name) {
			found.IsBehind, err = found.Recorder.Check(ctx, schema.Session, c.view.Summary.Batches)
		}
		if givesUpOther && errors.As(err, new(recovery.StaleError)) {
			found.IsBehind, found.IsForeign = true, true
		} else if err != nil {
			return schema.DB.Locate(err)
		}
		c.copies[schema.DB] = found
	}
	return nil
}
