package withdrawal

import (
	"context"
	"fmt"

	"stageload/loadinfile/catalog"
	"stageload/loadinfile/conn"
	"stageload/loadinfile/markers"
	"stageload/loadinfile/target"
	"stageload/shards"
)

// CheckDatabase refuses a database in which no input's rows could be deleted, whichever they are. The schema must have its
// catalog and CheckOptional's answer. The tables that stageload makes have all that it takes, unless they have been altered.
func CheckDatabase(ctx context.Context, schema *target.Schema) error {
	if err := CheckMarkerTables(schema); err != nil {
		return err
	}
	for _, t := range schema.Tables {
		if err := checkPrivilege(ctx, schema, schema.Session, t.Name); err != nil {
			return err
		}
		if t.Info == nil || t.Info.IsOurs() {
			continue
		}
		if err := checkIdentifiable(schema, t); err != nil {
			return err
		}
		if _, err := checkEffects(ctx, schema.Session, t); err != nil {
			return err
		}
	}
	return nil
}

// CheckMarkerTables refuses a user who may not record a withdrawal.
func CheckMarkerTables(schema *target.Schema) error {
	for _, table := range []markers.OptionalTable{markers.WithdrawalsTable, markers.RemovedTable} {
		if err := schema.RequireOptional(table, "withdrawing a staged input"); err != nil {
			return err
		}
	}
	return nil
}

func refuse(db *conn.Database, t *target.Table, format string, args ...any) error {
	return db.Refuse("cannot take rows back from " + t.Label + ": " + fmt.Sprintf(format, args...))
}

func checkPrivilege(ctx context.Context, schema *target.Schema, s *conn.Session, tables ...string) error {
	asked := *schema
	asked.Session = s
	denied, err := asked.IsDenied(ctx, catalog.DeleteProbe, tables...)
	if denied {
		return s.DB.Refuse("cannot delete withdrawn rows: " + s.LacksInDatabase("DELETE").Error())
	}
	return err
}

// checkIdentifiable refuses a table in which an input's rows cannot be told from others, or found without reading it all again and again.
func checkIdentifiable(schema *target.Schema, t *target.Table) error {
	layout := schema.Spec.Layout
	switch {
	case hasIndexedID(t, layout, false) || locatingKey(t, layout) != nil:
		return nil
	case t.StoresID(layout):
		return refuse(schema.DB, t, "it has no key to find them by; add an index on %s, and run this again", shards.Quote(layout.Columns[0].Name))
	default:
		return refuse(schema.DB, t, "it has neither the line id nor a unique key of loaded columns, so its rows cannot be told apart; "+
			"add such a key and run this again, or empty the table and load the right inputs with a new --stage")
	}
}

// checkEffects refuses a table in which a DELETE changes more than its rows. It returns the foreign keys that only forbid one.
func checkEffects(ctx context.Context, s *conn.Session, t *target.Table) ([]catalog.Reference, error) {
	references, err := catalog.ReadReferences(ctx, s, t.Name)
	if err != nil {
		return nil, err
	}
	for _, r := range references {
		if r.Cascades {
			return nil, refuse(s.DB, t, "the foreign key %s would change rows of %s too; drop it, and run this again", shards.Quote(r.Name), r.Table)
		}
	}
	hasTrigger, err := catalog.HasDeleteTrigger(ctx, s, t.Name)
	if err == nil && !hasTrigger && len(references) == 0 { // MySQL 9.6 opens the tables of foreign keys too
		hasTrigger, err = catalog.DeleteOpensMore(ctx, s, t.Name)
	}
	if hasTrigger {
		return nil, refuse(s.DB, t, "a DELETE runs a trigger, or uses a table that %s may not see; drop the trigger or foreign key, and run this again", s.User)
	}
	return references, err
}

// checkDeletable refuses if the rows that were found could not all be deleted, or not alone.
func (f *Finder) checkDeletable(ctx context.Context, s *conn.Session, found findings) error {
	if err := checkPrivilege(ctx, f.Schema, s, f.tableNames()...); err != nil {
		return err
	}
	references, err := checkEffects(ctx, s, f.Table)
	if err != nil {
		return err
	}
	return f.inUTC(ctx, s, func() error {
		for _, r := range references {
			for _, some := range found.selections {
				isReferred, err := s.HasMoreThan(ctx, s.DB.Qualify(some.table)+" WHERE "+some.condition+" AND "+r.Condition(), 0)
				if isReferred {
					return f.refuse("rows of %s refer to them through the foreign key %s; delete those first, and run this again", r.Table, shards.Quote(r.Name))
				} else if err != nil {
					return err
				}
			}
		}
		return nil
	})
}
