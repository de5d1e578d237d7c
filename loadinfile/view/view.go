// Package view keeps a view, named like the job's table, over the shards of each database.
package view

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"stageload/loadinfile/catalog"
	"stageload/loadinfile/conn"
	"stageload/loadinfile/target"
)

// Keeper keeps the views for the passes of one load. Its methods need the schemas as the checks
// have returned them, whose lock on the claims keeps other loaders from doing the same meanwhile.
type Keeper struct {
	right []*conn.Database // whose views need no further look
}

// Check refuses a database in which Keep would fail. It changes nothing.
func (k *Keeper) Check(ctx context.Context, schema *target.Schema) error {
	v, isRight, err := k.inspect(ctx, schema)
	if isRight || err != nil {
		return err
	}
	return v.checkPrivileges(ctx)
}

// Keep creates or replaces a database's view, once all its tables exist.
func (k *Keeper) Keep(ctx context.Context, schema *target.Schema) error {
	v, isRight, err := k.inspect(ctx, schema)
	if isRight || err != nil || v.wanted.columns == nil {
		return err
	}
	statement := v.verb() + " SQL SECURITY INVOKER VIEW " + schema.DB.Qualify(v.name) + " AS " + v.wanted.query(schema.DB)
	if err := schema.Session.Exec(ctx, statement); err != nil {
		return fmt.Errorf("create the view %s: %w; to load without it, leave out --view", v.name, err)
	}
	k.right = append(k.right, schema.DB)
	return nil
}

// view is one database's view, as it is and as it should be.
type view struct {
	schema *target.Schema
	name   string
	found  signature // "" if there is no view
	wanted definition
}

func (k *Keeper) inspect(ctx context.Context, schema *target.Schema) (v view, isRight bool, err error) {
	if slices.Contains(k.right, schema.DB) {
		return v, true, nil
	}
	v = view{schema: schema, name: schema.Spec.Layout.Table}
	for _, t := range target.NewSchema(schema.Session, schema.Spec, schema.Position).Tables { // the idle ones too
		v.wanted.tables = append(v.wanted.tables, t.Name)
	}
	if len(v.wanted.tables) == 0 || len(v.wanted.tables) == 1 && schema.Session.Fold(v.wanted.tables[0]) == schema.Session.Fold(v.name) {
		return v, true, nil
	}
	if err := v.readSignature(ctx); err != nil {
		return v, false, err
	}
	if v.wanted.columns, err = v.likelyColumns(ctx); err == nil && v.found != v.wanted.signature() {
		v.wanted.columns, err = sharedColumns(ctx, schema.Session, v.wanted.tables)
	}
	isRight = err == nil && v.found == v.wanted.signature()
	if isRight {
		k.right = append(k.right, schema.DB)
	}
	return v, isRight, err
}

// likelyColumns is sharedColumns by the first table and those that the checks have read. So a view
// that is right costs no look at the idle ones.
func (v *view) likelyColumns(ctx context.Context) ([]string, error) {
	names, err := sharedColumns(ctx, v.schema.Session, v.wanted.tables[:1])
	for _, t := range v.schema.Tables {
		names = slices.DeleteFunc(names, func(name string) bool { return t.Info == nil || t.Info.Column(name) == nil })
	}
	return names, err
}

// sharedColumns returns the columns that all of some tables have, or nil if a table is missing.
func sharedColumns(ctx context.Context, s *conn.Session, tables []string) (names []string, err error) {
	found, err := catalog.ReadTables(ctx, s, tables...)
	if err != nil || len(found) < len(tables) {
		return nil, err
	}
	for _, c := range found[s.Fold(tables[0])].Columns {
		names = append(names, c.Name)
	}
	for _, info := range found {
		names = slices.DeleteFunc(names, func(name string) bool { return info.Column(name) == nil })
	}
	return names, nil
}

// readSignature refuses anything of the view's name that is not our view of these tables.
func (v *view) readSignature(ctx context.Context) error {
	s := v.schema.Session
	const where = " WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ?"
	names := []any{s.Fold(s.DB.Name), s.Fold(v.name)}
	var isView, isHidden bool
	var text string
	err := catalog.SchemaRows(ctx, s, "SELECT VIEW_DEFINITION = '', REGEXP_SUBSTR(VIEW_DEFINITION, ?) FROM information_schema.VIEWS"+where,
		append([]any{signaturePattern}, names...), func(rows *sql.Rows) error {
			var found sql.NullString
			err := rows.Scan(&isHidden, &found)
			isView, text = true, found.String
			return err
		})
	if err != nil {
		return err
	}
	v.found = signature(text)
	switch {
	case !isView:
		isTable, err := s.Row(ctx, "SELECT 1 FROM information_schema.TABLES"+where, names, new(int))
		if isTable {
			return v.refuse("a table has that name; rename it")
		}
		return err
	case isHidden:
		return v.refuseLack("SHOW VIEW")
	case v.found == "":
		return v.refuse("a view that stageload did not make has that name; drop or rename it")
	case !v.found.hasTablesOf(v.wanted):
		return v.refuse("another job keeps it, over other tables; to give it to this one, run DROP VIEW " + s.DB.Qualify(v.name))
	default:
		return nil
	}
}

func (v *view) refuse(why string) error {
	return v.schema.DB.Refuse(fmt.Sprintf("--view cannot keep %s: %s, or leave out --view", v.name, why))
}

func (v *view) refuseLack(privileges string) error {
	return v.refuse(v.schema.Session.LacksInDatabase(privileges).Error())
}

// verb never replaces what was not there a moment ago, since that cannot be ours.
func (v *view) verb() string {
	if v.found == "" {
		return "CREATE"
	}
	return "CREATE OR REPLACE"
}

// checkPrivileges tries statements that cannot succeed, since they name more columns than they select.
func (v *view) checkPrivileges(ctx context.Context) error {
	var missing []string
	if denied, err := v.schema.IsDenied(ctx, "CREATE VIEW %s (one, two) AS SELECT 1", v.name); err != nil {
		return err
	} else if denied {
		missing = append(missing, "CREATE VIEW")
	}
	if v.found != "" {
		if denied, err := v.schema.IsDenied(ctx, "CREATE OR REPLACE VIEW %s (one, two) AS SELECT 1", v.name); err != nil {
			return err
		} else if denied {
			missing = append(missing, "DROP")
		}
	}
	if missing == nil {
		return nil
	}
	return v.refuseLack(strings.Join(missing, ", "))
}
