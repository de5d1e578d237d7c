package loss

import (
	"context"
	"errors"
	"maps"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/markers"
	"stageload/loadinfile/target"
	"stageload/shards"
	"stageload/stage"
	"stageload/stage/chunk"
	"stageload/stage/ledger"
)

// expectation tells one search which of a table's rows must be there, given the stage's removals.
type expectation struct {
	session  *conn.Session
	view     *View
	table    *target.Table
	removals ledger.Removals

	// replaced is how many rows of older chunks may have given way to rows that have been withdrawn since.
	replaced int64
}

// keepsPeriods reports whether the stage has a horizon. No other retention job is then suspected.
func (e *expectation) keepsPeriods() bool { return e.removals.Horizon > 0 }

// periods returns a chunk's kept rows. Where the manifest does not tell its inputs apart, they are too many.
func (e *expectation) periods(c target.MarkedChunk) chunk.Periods {
	left := c.Breakdown(e.removals)
	if left.IsMixed || len(left.Withdrawn) > 0 {
		e.replaced += c.Marker.Overwritten()
	}
	return left.KeptPeriods()
}

// explains reports whether all that some chunks lack may be rows that were refused, or that gave way to
// rows which have been removed since.
func (e *expectation) explains(lost []target.LostChunk) bool {
	var unexplained int64
	for _, c := range lost {
		absent := c.AbsentRows()
		if len(e.removals.Files) > 0 || e.removals.ExpiredRows(c.Chunk) > 0 {
			absent -= c.Marker.Refused + c.Marker.Skipped
		}
		unexplained += max(absent, 0)
	}
	return unexplained <= e.replaced
}

// forgetWithdrawn takes the withdrawn rows that periods could not tell apart out of those that a chunk lacks.
// It comes after the look at the table, since rows are deleted together with their record.
func (e *expectation) forgetWithdrawn(ctx context.Context, c target.LostChunk, layout shards.Layout) error {
	if len(c.Absent) == 0 || !c.Breakdown(e.removals).IsMixed {
		return nil
	}
	kept, periods := chunk.Periods{}, chunk.NewPeriodCounter(layout)
	err := e.view.EachKeptRow(ctx, c.TableChunk, func(_ int64, row []byte) (bool, error) {
		kept[periods.Period(row)]++
		return true, nil
	})
	if errors.Is(err, stage.ErrDamaged) {
		kept, err = e.keptByRecord(ctx, c, layout)
	}
	for period := range c.Absent {
		c.Absent[period] = kept[period]
	}
	maps.DeleteFunc(c.Absent, func(_ shards.Day, rows int64) bool { return rows <= 0 })
	return err
}

// keptByRecord returns the least that the sums of withdrawn rows leave of a chunk.
func (e *expectation) keptByRecord(ctx context.Context, c target.LostChunk, layout shards.Layout) (chunk.Periods, error) {
	recorded, isRecorded, err := ReadRemoved(ctx, e.session, e.table, e.removals, c.Batch)
	if !isRecorded || err != nil {
		return nil, err
	}
	kept := target.PeriodsOf(c.Chunk)
	for of, sums := range recorded {
		if of == markers.ChunkAt(c.Position) || of.PartID == c.PartID && !layout.InInputOrder() {
			for _, rows := range sums.Once() {
				kept[rows.Period] -= rows.Rows
			}
		}
	}
	return kept, nil
}
