package loss

import (
	"context"
	"errors"
	"slices"
	"strings"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/markers"
	"stageload/loadinfile/target"
	"stageload/shards"
	"stageload/stage"
)

// A table from a backup has the keys of a chunk that replaced or updated rows, with their old values. So that
// chunk's marker names a few witnesses: rows that the table had after the load, and not before.

const (
	mostWitnesses = 8
	// comparedBytes is about how much of a chunk one statement compares. A longer row is no witness.
	comparedBytes = 32 << 10
)

// Witnesses chooses and looks for those of one table.
type Witnesses struct {
	Session *conn.Session
	View    *View
	Table   *target.Table
	Layout  shards.Layout
}

// NumberedRow is a row of a chunk, and its number there, from 1.
type NumberedRow struct {
	number int64
	text   []byte
}

// areNeeded reports whether nothing but its values tells a row from the one that it has replaced.
func (w Witnesses) areNeeded(rule markers.OnDuplicate) bool {
	layout := w.Layout
	return rule.KeepsLast() && w.Table.Info != nil && !w.Table.StoresID(layout) && w.Table.EnforcesKey(layout) &&
		len(w.Table.KeyColumns(w.Layout)) == len(layout.PrimaryKey) && w.Table.IsKeyed(w.Layout)
}

// areLacking reports whether a marker's chunk may have left the table as it was.
func (w Witnesses) areLacking(m markers.Marker) bool {
	return w.areNeeded(m.Rule) && len(m.Notes().Witnesses) == 0
}

// FindChanges returns some rows of a sample of a chunk that the table does not have yet.
func (w Witnesses) FindChanges(ctx context.Context, c stage.TableChunk, rule markers.OnDuplicate) (changes []NumberedRow, err error) {
	if !w.areNeeded(rule) || w.View.Stage.Remnant(c) != nil { // A remnant's rows have other numbers than the chunk's.
		return nil, nil
	}
	var sample []NumberedRow
	var read int64
	var size int
	stride := strideFor(target.RowsIn(c.Breakdown(w.View.Removals()).KeptPeriods()), sampledKeys)
	compare := func() error {
		_, absent, err := w.compareRows(ctx, c, sample)
		changes, sample, size = append(changes, absent...), nil, 0
		return err
	}
	err = w.View.EachKeptRow(ctx, c, func(number int64, row []byte) (bool, error) {
		read++
		if read%stride != 0 || len(row) > comparedBytes {
			return true, nil
		}
		sample, size = append(sample, NumberedRow{number, slices.Clone(row)}), size+len(row)
		if len(sample) < keysAtOnce && size < comparedBytes {
			return true, nil
		}
		err := compare()
		return len(changes) < mostWitnesses, err
	})
	if err == nil {
		err = compare()
	}
	if conn.IsCode(err, conn.CodeMixedCollations) { // a value does not fit its column's character set, which the load reports
		return nil, nil
	}
	return changes[:min(len(changes), mostWitnesses)], err
}

// Among returns the numbers of those changes that the table has now.
func (w Witnesses) Among(ctx context.Context, c stage.TableChunk, changes []NumberedRow) (witnesses []int64, err error) {
	present, _, err := w.compareRows(ctx, c, changes)
	for _, row := range present {
		witnesses = append(witnesses, row.number)
	}
	return witnesses, err
}

// anyIsThere reports whether the table has any of a chunk's witnesses, or cannot tell.
func (w Witnesses) anyIsThere(ctx context.Context, c target.MarkedChunk) (bool, error) {
	numbers := c.Marker.Notes().Witnesses
	if len(numbers) == 0 {
		return true, nil
	}
	var witnesses []NumberedRow
	err := w.View.EachKeptRow(ctx, c.TableChunk, func(number int64, row []byte) (bool, error) {
		if slices.Contains(numbers, number) {
			witnesses = append(witnesses, NumberedRow{number, slices.Clone(row)})
		}
		return len(witnesses) < len(numbers), nil
	})
	if errors.Is(err, stage.ErrDamaged) || err == nil && len(witnesses) == 0 {
		return true, nil
	} else if err != nil {
		return false, err
	}
	present, _, err := w.compareRows(ctx, c.TableChunk, witnesses)
	return len(present) > 0, err
}

// compareRows looks rows up by their keys and values.
func (w Witnesses) compareRows(ctx context.Context, c stage.TableChunk, rows []NumberedRow) (present, absent []NumberedRow, err error) {
	if len(rows) == 0 {
		return nil, nil, nil
	}
	var tests []string
	var values []any
	for _, row := range rows {
		same, more := valueTests(w.Table, c, row.text)
		tests, values = append(tests, "EXISTS (SELECT 1 FROM "+w.Session.DB.Qualify(w.Table.Name)+" WHERE "+allOf(same)+")"), append(values, more...)
	}
	var answers string // a digit for each row
	if _, err := w.Session.Row(ctx, "SELECT CONCAT("+strings.Join(tests, ", ")+")", values, &answers); err != nil {
		return nil, nil, err
	}
	for i, row := range rows {
		if answers[i] == '1' {
			present = append(present, row)
		} else {
			absent = append(absent, row)
		}
	}
	return present, absent, nil
}
