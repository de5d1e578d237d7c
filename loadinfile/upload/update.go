package upload

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/markers"
	"stageload/loadinfile/upload/upsert"
)

// updating sends a segment, and returns how many of its rows met another.
func (u Upload) updating(ctx context.Context, seg segment) (markers.Duplicates, error) {
	return upsert.Count(ctx, u.Session, func() error {
		_, warnings, err := u.sendSegment(ctx, markers.UpdateOnDuplicate, seg)
		// Without IGNORE, an INSERT stores each row or fails. MySQL deprecates the only syntax that it shares with MariaDB.
		return cmp.Or(err, checkStored(seg.rows, seg.rows, warnings.Without(conn.CodeDeprecated)))
	})
}

// retryForFile tries a refused row again, if the columns that other inputs lack may have been all that was against it.
func (b *bisector) retryForFile(ctx context.Context, row segment, file int, why refusal) error {
	all := b.upload.Upsert
	if all == nil || len(all.ForFile(file).Absent) == len(all.Absent) {
		return why
	}
	b.upload.Upsert = all.ForFile(file)
	defer func() { b.upload.Upsert = all }()
	return b.try(ctx, row)
}

// throughIncoming loads a segment into the temporary table, and updates a table from there.
func (u Upload) throughIncoming(ctx context.Context, table string, seg segment) (sql.Result, error) {
	before, err := upsert.LastArrival(ctx, u.Session)
	if err != nil {
		return nil, err
	}
	result, err := u.loadData(ctx, upsert.Incoming, markers.FailOnDuplicate, bytes.NewReader(seg.text))
	stored, warnings, err := u.answer(ctx, result, err)
	if err := cmp.Or(err, checkStored(stored, seg.rows, warnings)); err != nil {
		return nil, err
	}
	return u.Session.Conn.ExecContext(ctx, u.Upsert.FromIncoming(u.Session.DB, u.Session.DB.Qualify(table), before))
}
