package loss

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/markers"
	"stageload/loadinfile/target"
	"stageload/shards"
	"stageload/stage"
	"stageload/stage/chunk"
)

// absentPeriods returns those of a chunk's Absent periods in which the table visibly has none of its rows.
func (x *Search) absentPeriods(ctx context.Context, c target.LostChunk) (chunk.Periods, error) {
	absent := maps.Clone(c.Absent)
	if x.filled && (!x.table.IsOrderedByID(x.spec.Layout) || c.Marker.Outcome != (markers.Outcome{})) {
		found, err := x.hasChunk(ctx, c)
		if found {
			clear(absent)
		}
		return absent, err
	}
	for period := range absent {
		found, err := x.hasPeriod(ctx, c.TableChunk, period)
		if err != nil {
			return nil, err
		}
		if found {
			delete(absent, period)
		}
	}
	if len(absent) == 0 || !x.filled {
		return absent, nil
	}
	replaceable, err := x.othersMayReplace(ctx)
	if replaceable {
		clear(absent)
	}
	return absent, err
}

func (x *Search) idCondition(c stage.TableChunk) string {
	return target.IDRange{First: c.FirstID, Last: c.LastID}.Condition(x.spec.Layout)
}

// hasPeriod looks for a chunk's rows of one period, in a table that is empty or IsOrderedByID.
func (x *Search) hasPeriod(ctx context.Context, c stage.TableChunk, period shards.Day) (bool, error) {
	var sides []string
	if side := x.table.Sides[period]; side != "" {
		sides = append(sides, side)
	}
	if !x.table.IsOrderedByID(x.spec.Layout) {
		return len(sides) > 0 && x.table.Info != nil, nil // the side tables of a table that is gone go with it
	}
	condition := x.idCondition(c)
	if len(c.Periods) > 1 {
		unit := x.spec.Layout.PartitionBy
		condition += fmt.Sprintf(" AND %s >= '%s'", shards.Quote(shards.PartitionColumn), period)
		if end := unit.End(period); end <= lastDay {
			condition += fmt.Sprintf(" AND %s < '%s'", shards.Quote(shards.PartitionColumn), end)
		}
	}
	return x.hasRowWhere(ctx, sides, condition)
}

// lastDay is where MySQL's calendar ends.
const lastDay shards.Day = 9999_12_31

// hasChunk looks for a chunk's rows in a table that has some. If the table cannot tell, they count as found.
func (x *Search) hasChunk(ctx context.Context, c target.LostChunk) (found bool, err error) {
	column, serial := x.table.SerialColumn(x.spec.Layout), c.Marker.Notes().Serial
	if column != "" && serial > 0 {
		found, err = x.hasSerials(ctx, c, fmt.Sprintf("%s >= %d", shards.Quote(column), serial))
		if !found || err != nil || !x.table.EnforcesKey(x.spec.Layout) {
			return found, err
		}
	}
	if found, err = x.witnesses.anyIsThere(ctx, c.MarkedChunk); !found && err == nil {
		found, err = x.othersMayReplace(ctx)
	}
	if !found {
		return false, err
	}
	switch {
	case x.table.IsOrderedByID(x.spec.Layout):
		found, err = x.hasRowWhere(ctx, x.table.Sides.Names(), x.idCondition(c.TableChunk))
	case x.table.IsKeyed(x.spec.Layout):
		found, err = x.hasKeys(ctx, c)
	default:
		return x.hasValues(ctx, c)
	}
	if found || err != nil || !x.table.StoresID(x.spec.Layout) {
		return found, err
	}
	return x.othersMayReplace(ctx)
}

// othersMayReplace reports whether another task's rows can have taken the place of ours.
func (x *Search) othersMayReplace(ctx context.Context) (bool, error) {
	if len(x.table.NaturalKeys(x.spec.Layout)) == 0 {
		return false, nil
	}
	return x.session.Row(ctx, "SELECT 1 FROM "+x.session.DB.Qualify(markers.ChunksTable)+" WHERE replaced > 0 AND claim IN (SELECT claim FROM "+
		x.session.DB.Qualify(markers.ClaimsTable)+" WHERE table_name = ? AND task != ?) LIMIT 1", []any{x.table.Claim.Table, x.spec.Task}, new(int))
}

// hasRowWhere looks in the table and in some of its side tables, which may be swapped in meanwhile.
func (x *Search) hasRowWhere(ctx context.Context, sides []string, condition string, args ...any) (bool, error) {
	tables := []string{x.table.Name}
	if len(sides) > 0 {
		tables = slices.Concat(tables, sides, tables)
	}
	for _, name := range tables {
		found, err := x.session.Row(ctx, "SELECT 1 FROM "+x.session.DB.Qualify(name)+" WHERE "+condition+" LIMIT 1", args, new(int))
		if found || err != nil && !conn.IsCode(err, conn.CodeNoSuchTable) {
			return found, err
		}
	}
	return false, nil
}
