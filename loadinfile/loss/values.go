package loss

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/markers"
	"stageload/loadinfile/target"
	"stageload/shards"
	"stageload/stage"
	"stageload/stage/chunk"
)

// A table with no key to go by has to be scanned. So its rows are counted first, and a chunk is
// looked for only if they are too few.

const (
	// quickCount is the most rows that a load counts.
	quickCount = 1_000_000
	// sampledRows is about how many of a chunk's rows are looked for by their values.
	sampledRows = 16
	// anyRow is the condition that every row meets.
	anyRow = "TRUE"
)

// hasValues reports whether the table has any of a sample of a chunk's rows, or cannot tell.
func (x *Search) hasValues(ctx context.Context, c target.LostChunk) (bool, error) {
	if c.Marker.Outcome != (markers.Outcome{}) {
		return true, nil
	}
	short, err := x.shortfall(ctx)
	short -= x.explained
	if short <= 0 || err != nil {
		return true, err
	}
	found, err := x.hasSample(ctx, c, anyRow, short)
	if !found && !slices.Contains(x.doubtful, c.Marker.Number) {
		x.explained += c.AbsentRows()
	}
	return found, err
}

// hasSerials looks for a chunk among the rows that the server has numbered since. Others may have inserted those.
func (x *Search) hasSerials(ctx context.Context, c target.LostChunk, since string) (bool, error) {
	rows, err := countUpTo(ctx, x.session, x.session.DB.Qualify(x.table.Name)+" WHERE "+since, c.AbsentRows())
	if m := c.Marker; rows == 0 && err == nil && m.Updated > 0 && m.Updated+m.Refused >= c.AbsentRows() {
		return x.hasSample(ctx, c, anyRow, 0) // an updated row keeps its number
	}
	if rows == 0 || err != nil || c.Marker.Outcome != (markers.Outcome{}) {
		return rows > 0, err
	}
	// The first row mostly settles it, without reading the rest.
	found := false
	err = x.view.eachLoadedRow(ctx, c.MarkedChunk, func(_ int64, row []byte) (_ bool, err error) {
		tests, values := valueTests(x.table, c.TableChunk, row)
		found, err = x.hasRowWhere(ctx, nil, since+" AND "+allOf(tests), values...)
		return false, err
	})
	if found || err != nil && !errors.Is(err, stage.ErrDamaged) {
		return found, err
	}
	return x.hasSample(ctx, c, since, c.AbsentRows()-rows)
}

// hasSample reports whether any of a sample of a chunk's rows is among those that meet a condition, or cannot tell.
// Unless those are short of most of the chunk, its rows may just have been updated, so half of a row's values will do.
func (x *Search) hasSample(ctx context.Context, c target.LostChunk, among string, short int64) (bool, error) {
	var conditions []string
	var values []any
	var read int64
	err := x.view.eachLoadedRow(ctx, c.MarkedChunk, func(_ int64, row []byte) (bool, error) {
		read++
		if (read-1)%strideFor(c.AbsentRows(), sampledRows) != 0 {
			return true, nil
		}
		tests, more := valueTests(x.table, c.TableChunk, row)
		condition := allOf(tests)
		if 2*short <= c.AbsentRows() && len(tests) > 0 {
			condition = fmt.Sprintf("2 * ((%s)) >= %d", strings.Join(tests, ") + ("), len(tests))
		}
		conditions, values = append(conditions, condition), append(values, more...)
		return true, nil
	})
	isGone := errors.Is(err, stage.ErrDamaged)
	switch {
	case isGone && short > 0 && isRemnant(c.MarkedChunk):
		return x.hasRemnant(ctx, c.MarkedChunk, among != anyRow)
	case isGone || err == nil && len(conditions) == 0:
		return true, nil
	case err != nil:
		return false, err
	}
	return x.hasRowWhere(ctx, x.table.Sides.Names(), among+" AND ("+strings.Join(conditions, " OR ")+")", values...)
}

// valueTests compares each of a staged row's values that the table stores exactly.
func valueTests(t *target.Table, c stage.TableChunk, row []byte) (tests []string, values []any) {
	for i, field := range chunk.ParseRow(row) {
		if column := c.Manifest.Columns[i]; t.StoresExactly(column) {
			tests = append(tests, shards.Quote(column.Name)+" <=> "+target.Placeholder(column))
			values = append(values, sql.NullString{String: string(field), Valid: field != nil})
		}
	}
	return tests, values
}

func allOf(tests []string) string { return cmp.Or(strings.Join(tests, " AND "), anyRow) }

// CountOthers returns how many rows a table that will have to be counted holds before its first chunk, or 0.
func CountOthers(ctx context.Context, s *conn.Session, t *target.Table, layout shards.Layout, c stage.TableChunk) (rows int64, err error) {
	if c.Number == 1 && !t.IsOrderedByID(layout) && !t.IsKeyed(layout) && t.SerialColumn(layout) == "" {
		_, err = s.Row(ctx, "SELECT COUNT(*) FROM "+s.DB.Qualify(t.Name), nil, &rows)
	}
	return rows, err
}

// shortfall returns how many rows the table lacks, of those that its markers account for.
func (x *Search) shortfall(ctx context.Context) (int64, error) {
	if x.short != nil {
		return *x.short, nil
	}
	want, err := x.view.CountMarked(ctx, x.session, x.table)
	if err != nil {
		return 0, err
	}
	limit := want
	if !x.thorough {
		limit = min(want, quickCount)
	}
	rows, err := countUpTo(ctx, x.session, x.session.DB.Qualify(x.table.Name), limit)
	x.short = new(int64)
	if rows < limit {
		*x.short = want - rows
	}
	return *x.short, err
}

func countUpTo(ctx context.Context, s *conn.Session, from string, most int64) (rows int64, err error) {
	_, err = s.Row(ctx, fmt.Sprintf("SELECT COUNT(*) FROM (SELECT 1 FROM %s LIMIT %d) AS first_rows", from, most), nil, &rows)
	return rows, err
}
