package upload

import (
	"cmp"
	"context"
	"io"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/markers"
)

// inSegments sends rows that may be duplicates.
func (u Upload) inSegments(ctx context.Context, rows io.Reader, on markers.OnDuplicate) (total markers.Duplicates, err error) {
	err = u.eachSegment(ctx, rows, on, func(seg segment) error {
		found, err := u.loadSegment(ctx, seg, on)
		total.Add(found)
		return err
	})
	return total, err
}

// loadSegment sends a segment, and returns the duplicates that it met and that may pass.
func (u Upload) loadSegment(ctx context.Context, seg segment, on markers.OnDuplicate) (found markers.Duplicates, err error) {
	if u.Orphans != nil {
		if reason := u.Orphans.Refuse(u.Columns, seg.text); reason != "" {
			return found, refusal{reason: reason, isOrphan: true}
		}
	}
	switch on {
	case markers.ReplaceOnDuplicate:
		found.Replaced, err = u.replacing(ctx, seg)
	case markers.UpdateOnDuplicate:
		found, err = u.updating(ctx, seg)
	default:
		found.Skipped, err = u.adding(ctx, on, seg)
	}
	return found, err
}

// adding sends a segment, and returns how many of its rows were skipped as duplicates.
func (u Upload) adding(ctx context.Context, on markers.OnDuplicate, seg segment) (int64, error) {
	stored, warnings, err := u.sendSegment(ctx, on, seg)
	if err != nil || on == markers.FailOnDuplicate {
		return 0, cmp.Or(err, checkStored(stored, seg.rows, warnings))
	}
	others := warnings.Without(conn.CodeDuplicate)
	skipped := int64(warnings.Count - others.Count)
	return skipped, checkStored(stored, seg.rows-skipped, others)
}

// replacing sends a segment, and returns how many rows it displaced.
//
// REPLACE reports the rows that it stored plus those that it removed. But where a table has one
// unique key, it leaves out each row that gave way to its exact copy. There the duplicates that
// a trial skips are the count.
func (u Upload) replacing(ctx context.Context, seg segment) (int64, error) {
	if err := u.Session.Exec(ctx, "SAVEPOINT trial"); err != nil {
		return 0, err
	}
	duplicates, err := u.adding(ctx, markers.SkipOnDuplicate, seg)
	if err != nil || duplicates == 0 {
		return 0, err
	}
	if err := u.Session.Exec(ctx, "ROLLBACK TO SAVEPOINT trial"); err != nil {
		return 0, err
	}
	affected, warnings, err := u.sendSegment(ctx, markers.ReplaceOnDuplicate, seg)
	if err != nil {
		return 0, err
	}
	if len(u.Table.Info.UniqueKeys) > 1 {
		duplicates = affected - seg.rows
	}
	return duplicates, checkStored(min(affected, seg.rows), seg.rows, warnings)
}
