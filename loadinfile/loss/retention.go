package loss

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"stageload/loadinfile/catalog"
	"stageload/loadinfile/target"
	"stageload/shards"
	"stageload/stage"
	"stageload/stage/chunk"
	"stageload/stage/upkeep"
)

// endsInRetention reports whether an empty table's newest chunk shows that no older one need be looked at.
func (x *Search) endsInRetention(ctx context.Context, c target.LostChunk, found bool) (bool, error) {
	switch {
	case x.filled || x.table.Info == nil || x.expected.keepsPeriods():
		return false, nil
	case len(c.Absent) == 0:
		return !found && !x.thorough && !x.partitioning.HasPeriods(), nil
	case x.Strict:
		return false, nil
	}
	if cleaned, err := upkeep.IsCleanedThrough(ctx, x.view.Stage, x.view.Summary, c.TableChunk); !cleaned {
		return false, err
	}
	return x.siblingsHaveExpired(ctx, c.TableChunk)
}

// forgetDropped deletes the periods whose partitions have been dropped. If they are of the table's last
// chunks, it may instead be a backup from before it had those partitions.
func (x *Search) forgetDropped(ctx context.Context, periods chunk.Periods, isLast bool) error {
	unit := x.spec.Layout.PartitionBy
	if unit == "" || x.table.Info == nil || len(periods) == 0 || x.expected.keepsPeriods() {
		return nil
	}
	if x.partitioning == nil {
		p, err := catalog.ReadPartitioning(ctx, x.session, x.table.Name)
		if err != nil {
			return err
		}
		x.partitioning = &p
	}
	for period := range periods {
		if x.table.Sides[period] != "" || !x.partitioning.WasDropped(unit, period) {
			continue
		}
		if isLast && x.filled && x.partitioning.IsBeforeAllPeriods(period) {
			continue
		}
		if x.partitioning.IsUnsplit() { // as it is when it has just been made
			dropped, err := x.siblingsHaveDropped(ctx, period)
			if err != nil {
				return err
			}
			if !dropped {
				continue
			}
		}
		// A partition that was too large to split covers many periods too, but has rows as old.
		holder := x.partitioning.Partitions[x.partitioning.IndexOf(period)]
		shared, err := x.session.HasMoreThan(ctx, fmt.Sprintf("%s PARTITION (%s) WHERE %s < '%s'",
			x.session.DB.Qualify(x.table.Name), shards.Quote(holder.Name), shards.Quote(shards.PartitionColumn), unit.End(period)), 0)
		if err != nil {
			return err
		}
		if !shared {
			delete(periods, period)
		}
	}
	return nil
}

// withoutAged leaves out the rows that are older than all that the table has: a job that deletes by
// age takes those first, though they were not loaded first.
func (x *Search) withoutAged(ctx context.Context, lost []target.LostChunk) ([]target.LostChunk, error) {
	column := timeColumn(x.spec.Layout)
	if len(lost) == 0 || !x.filled || x.expected.keepsPeriods() || column < 0 || x.table.Info.Column(x.spec.Layout.Columns[column].Name) == nil {
		return lost, nil
	}
	var oldest []byte
	if _, err := x.session.Row(ctx, "SELECT MIN("+shards.Quote(x.spec.Layout.Columns[column].Name)+") FROM "+x.table.OwnRows(x.session.DB, x.spec), nil, &oldest); err != nil {
		return nil, err
	}
	for _, c := range lost {
		if err := x.forgetOlder(ctx, c, column, oldest); err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(lost, func(c target.LostChunk) bool { return len(c.Absent) == 0 }), nil
}

// forgetOlder deletes the absent periods in which all of a chunk's rows are from before the table's oldest.
func (x *Search) forgetOlder(ctx context.Context, c target.LostChunk, column int, oldest []byte) error {
	if oldest == nil {
		return nil
	}
	unit, dater := x.spec.Layout.PartitionBy, chunk.NewPeriodCounter(x.spec.Layout)
	recent := map[shards.Day]bool{}
	err := x.view.EachKeptRow(ctx, c.TableChunk, func(_ int64, row []byte) (bool, error) {
		period := dater.Period(row)
		// The table's column may be wider, and MySQL prints times so that they compare as text.
		value := chunk.ParseRow(row)[column]
		if c.Absent[period] > 0 && value != nil && bytes.Compare(value, oldest[:min(len(oldest), len(value))]) >= 0 {
			recent[period] = true
		}
		return len(recent) < len(c.Absent), nil
	})
	isGone := errors.Is(err, stage.ErrDamaged)
	if err != nil && !isGone {
		return err
	}
	for period := range c.Absent {
		if isGone && unit != "" && period < unit.Period(shards.DayOf(oldest)) || !isGone && !recent[period] {
			delete(c.Absent, period)
		}
	}
	return nil
}

// timeColumn returns the position of the column that a retention job would go by, or -1.
func timeColumn(layout shards.Layout) int {
	isTime := func(c shards.Column) bool {
		return c.Type.Kind == shards.Date || c.Type.Kind == shards.DateTime || c.Type.Kind == shards.Timestamp
	}
	if at := layout.ColumnIndex(shards.PartitionColumn); at >= 0 && isTime(layout.Columns[at]) {
		return at
	}
	return slices.IndexFunc(layout.Columns, isTime)
}
