package target

import (
	"context"
	"fmt"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/markers"
	"stageload/stage/specs"
)

// EachTable reads the databases in turn, without changing them, and calls visit with each table.
func EachTable(ctx context.Context, spec specs.Spec, databases []*conn.Database, visit func(*Schema, *Table) error) error {
	for i, db := range databases {
		schema, err := openSchema(ctx, db, spec, markers.DSNPosition{Number: i + 1, Count: len(databases)})
		if err != nil {
			return err
		}
		for at := 0; at < len(schema.Tables) && err == nil; at++ {
			err = visit(schema, schema.Tables[at])
		}
		schema.Session.Close()
		if err != nil {
			return db.Locate(err)
		}
	}
	return nil
}

// openSchema reads a database's state for a command that needs only SELECT. The caller must close it.
func openSchema(ctx context.Context, db *conn.Database, spec specs.Spec, at markers.DSNPosition) (*Schema, error) {
	s, err := db.Connect(ctx)
	if err != nil {
		return nil, db.ExplainConnect(err)
	}
	schema := NewSchema(s, spec, at)
	if err := schema.read(ctx); err != nil {
		s.Close()
		return nil, db.Locate(err)
	}
	return schema, nil
}

func (schema *Schema) read(ctx context.Context) error {
	if denied, err := schema.IsDenied(ctx, SelectProbe, markers.ClaimsTable, markers.ChunksTable, markers.IndexesTable); denied {
		return schema.DB.Refuse("cannot read the marker tables: " + schema.Session.LacksInDatabase("SELECT").Error())
	} else if err != nil {
		return err
	}
	if err := schema.ReadCatalog(ctx); err != nil {
		return err
	}
	if err := schema.ReadMarkers(ctx); err != nil {
		return err
	}
	if err := schema.ReadHorizons(ctx); err != nil {
		return err
	}
	if schema.ClaimedPosition != (markers.DSNPosition{}) && schema.ClaimedPosition != schema.Position {
		return schema.RefuseMoved()
	}
	return nil
}

// CheckClaimed refuses a database in which the stage has no table, where a command would find
// nothing and so seem to succeed.
func (schema *Schema) CheckClaimed() error {
	if len(schema.StageClaims) > 0 {
		return nil
	}
	return schema.DB.Refuse("this stage has no table there; check --dsn and --stage, or if it is the right database, run stageload load first")
}

// RefuseMoved returns the refusal of a database whose position in the --dsn list has changed.
func (schema *Schema) RefuseMoved() error {
	return schema.DB.Refuse(fmt.Sprintf("it was --dsn %d of %d when this stage was loaded, and is %d of %d now; "+
		"give the same list in the same order",
		schema.ClaimedPosition.Number, schema.ClaimedPosition.Count, schema.Position.Number, schema.Position.Count))
}
