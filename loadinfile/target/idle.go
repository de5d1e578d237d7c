package target

import (
	"context"

	"stageload/loadinfile/markers"
	"stageload/stage"
)

// LeaveOutIdle moves the tables that have nothing to load from Tables to Idle, as far as mayBeIdle allows.
// Such a table is the stage's, has a marker for each of its chunks and for no other, and awaits no index
// that was dropped. It takes a few statements, however many tables there are. The session must hold the lock
// on the claims.
func (schema *Schema) LeaveOutIdle(ctx context.Context, sum *stage.Summary, mayBeIdle func(*Table) bool) error {
	if err := schema.readClaims(ctx); err != nil {
		return err
	}
	ends, err := markers.ReadEnds(ctx, schema.Session)
	if err != nil {
		return err
	}
	rebuilding, err := markers.TablesWithDroppedIndexes(ctx, schema.Session)
	if err != nil {
		return err
	}
	var withdrawals map[string]markers.Withdrawal
	if len(sum.Removals.Files) > 0 {
		if withdrawals, err = markers.LastWithdrawals(ctx, schema.Session, schema.Spec.ID); err != nil {
			return err
		}
	}
	var rest []*Table
	for _, t := range schema.Tables {
		end := ends[t.Claim.ID]
		awaitsDeletion := end.Chunk > 0 && !withdrawals[t.Claim.Table].Covers(t.Claim, sum.Removals.Files)
		if !schema.Continues(t) || awaitsDeletion || !end.Covers(sum, t.Shard) || rebuilding[t.Claim.Table] || !mayBeIdle(t) {
			rest = append(rest, t)
			continue
		}
		schema.Idle = append(schema.Idle, t)
		schema.hasIdleChunks = schema.hasIdleChunks || end.Chunk > 0
	}
	schema.Tables = rest
	return nil
}
