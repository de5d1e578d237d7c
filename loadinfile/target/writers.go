package target

import (
	"context"
	"slices"

	"stageload/loadinfile/catalog"
	"stageload/loadinfile/conn"
	"stageload/loadinfile/markers"
	"stageload/shards"
)

// WhyOneWriter says why the table's chunks must load one after another, or returns "" if loading them
// at once and committing them in order gives the same table.
//
// A natural or UNIQUE key is no reason. The server makes a row wait for an uncommitted one of the same
// key, so a later chunk learns of a duplicate only once the earlier one has committed. An earlier chunk
// that waits for a later one times out, and both are rolled back.
func (t *Table) WhyOneWriter(ctx context.Context, s *conn.Session, layout shards.Layout, rule markers.OnDuplicate) (string, error) {
	switch {
	case rule == markers.ReplaceOnDuplicate:
		return "--on-duplicate replace changes the rows of earlier chunks", nil
	case t.Info.PrimaryKey == nil:
		return "it has no primary key, so its rows lie in the order of their arrival", nil
	case t.SerialColumn(layout) != "":
		return "the server numbers its rows", nil
	}
	computesDefault := func(ctx context.Context, s *conn.Session, table string) (bool, error) {
		columns, err := catalog.ComputedDefaults(ctx, s, table)
		return slices.ContainsFunc(columns, func(column string) bool { return layout.ColumnIndex(column) < 0 }), err
	}
	hasUpdateTrigger := func(ctx context.Context, s *conn.Session, table string) (bool, error) {
		if rule != markers.UpdateOnDuplicate {
			return false, nil
		}
		return catalog.HasUpdateTrigger(ctx, s, table)
	}
	grant := s.LacksInDatabase("TRIGGER")
	for _, obstacle := range []struct {
		isThere func(context.Context, *conn.Session, string) (bool, error)
		reason  string
	}{
		{t.locksForAutoIncrement, "it has an AUTO_INCREMENT column, and innodb_autoinc_lock_mode is not 2"},
		{computesDefault, "a column that is not loaded has a default such as CURRENT_TIMESTAMP"},
		{catalog.HasInsertTrigger, "it has a trigger"},
		{hasUpdateTrigger, "it has a trigger"},
		{catalog.RefersToItself, "it has a foreign key to itself"},
		{catalog.InsertOpensMore, "an insert uses other tables, as for a trigger"},
		{t.mayHideTriggers, "it may have a trigger that is hidden, since " + grant.Error()},
	} {
		found, err := obstacle.isThere(ctx, s, t.Name)
		if conn.FromServer(err) {
			return "the server does not say what an insert does: " + err.Error(), nil
		}
		if found || err != nil {
			return obstacle.reason, err
		}
	}
	return "", nil
}

// mayHideTriggers reports whether the table is the user's own, on a server that does not show its triggers.
// MariaDB shows them to whoever may insert.
func (t *Table) mayHideTriggers(ctx context.Context, s *conn.Session, table string) (bool, error) {
	if t.Info.IsOurs() || s.MariaDB {
		return false, nil
	}
	sees, err := catalog.SeesTriggers(ctx, s, table)
	return !sees, err
}

// locksForAutoIncrement reports whether each LOAD DATA would have the table to itself anyway.
func (t *Table) locksForAutoIncrement(ctx context.Context, s *conn.Session, _ string) (locks bool, err error) {
	if slices.ContainsFunc(t.Info.Columns, catalog.Column.IsAutoIncrement) {
		_, err = s.Row(ctx, "SELECT @@innodb_autoinc_lock_mode != 2", nil, &locks)
	}
	return locks, err
}
