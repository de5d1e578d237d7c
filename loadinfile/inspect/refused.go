package inspect

import (
	"context"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/markers"
	"stageload/loadinfile/target"
	"stageload/stage/chunk"
	"stageload/stage/ledger"
	"stageload/stage/specs"
)

// Refused calls use with each of a stage's refused rows, table by table, less those that are withdrawn or expired. It needs only SELECT.
func Refused(ctx context.Context, spec specs.Spec, removals ledger.Removals, databases []*conn.Database, use func(markers.RefusedRow) error) error {
	dater := chunk.NewPeriodCounter(spec.Layout)
	return target.EachTable(ctx, spec, databases, func(schema *target.Schema, t *target.Table) error {
		if err := schema.CheckClaimed(); err != nil {
			return err
		}
		if t.Claim.StageID != spec.ID || !schema.Has(markers.RejectsTable) {
			return nil
		}
		return markers.EachRefusedRow(ctx, schema.Session, t.Claim, func(r markers.RefusedRow) error {
			if removals.IsWithdrawn(r.ID) || removals.Horizon > 0 && removals.IsExpired(dater.Period(r.Text)) {
				return nil
			}
			r.Table = t.Label
			return use(r)
		})
	})
}
