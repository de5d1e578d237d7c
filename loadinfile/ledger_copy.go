package loadinfile

import (
	"context"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/target"
	"stageload/stage/ledgercopy"
)

// forgetForeignLedger deletes the copy of a ledger whose rows a reset gives up.
func (p preparer) forgetForeignLedger(ctx context.Context, schema *target.Schema) error {
	if found := p.checker.LedgerCopy(schema.DB); found.IsForeign {
		return found.Recorder.Forget(ctx, schema.Session)
	}
	return nil
}

// recordLedger brings the ledger's copy up to date in a database that is prepared.
func (p preparer) recordLedger(ctx context.Context, schema *target.Schema) error {
	found := p.checker.LedgerCopy(schema.DB)
	if found.Recorder == nil || !found.IsBehind && !p.options.AcceptDeleted {
		return nil
	}
	return found.Recorder.Record(ctx, schema.Session, p.checker.View().Summary.Batches)
}

// ensureRecorded comes before any change that depends on a document. The stage may have grown since
// the checks, and the session may lead to a server that never got what was recorded then.
func (t *tableLoad) ensureRecorded(ctx context.Context, s *conn.Session, key ledgercopy.Key) error {
	if t.recorder == nil {
		return nil
	}
	return changedIfMissing(t.recorder.Ensure(ctx, s, key))
}

// ensureLostRecorded is ensureRecorded for the records of lost chunks.
func (t *tableLoad) ensureLostRecorded(ctx context.Context, s *conn.Session) error {
	if t.recorder == nil || len(t.view.GivenUp[t.table.Shard]) == 0 {
		return nil
	}
	return changedIfMissing(t.recorder.Record(ctx, s, t.view.Summary.Batches))
}

// changedIfMissing has the checks run again if a failover has lost a marker table.
func changedIfMissing(err error) error {
	if conn.IsCode(err, conn.CodeNoSuchTable) {
		return target.ErrChanged
	}
	return err
}
