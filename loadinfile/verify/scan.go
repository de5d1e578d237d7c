package verify

import (
	"context"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/readback"
)

// meterRows is how many rows a scan reports at a time.
const meterRows = 4096

// scan calls use with each row of the kept periods that meets a condition. The row is valid during the call.
func (a *audit) scan(ctx context.Context, s *conn.Session, condition string, use func(*readback.Row) error) error {
	reader := readback.Reader{Table: a.table, Spec: a.spec, Zone: readback.LoadedZone(a.table, a.spec, a.chunks)}
	var rows int64
	defer func() { a.advance(rows % meterRows) }()
	return reader.Scan(ctx, s, a.db.Qualify(a.table.Name)+" WHERE "+a.keptCondition(condition), func(r *readback.Row) error {
		rows++
		if rows%meterRows == 0 {
			a.advance(meterRows)
		}
		return use(r)
	})
}

// advance moves the meter, as far as the table's share of it goes.
func (a *audit) advance(rows int64) {
	a.metering.Lock()
	defer a.metering.Unlock()
	rows = min(rows, a.result.Staged-a.scanned)
	a.scanned += rows
	a.scope.Meter.Advance(rows)
}
