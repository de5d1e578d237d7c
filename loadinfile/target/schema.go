package target

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"stageload/loadinfile/catalog"
	"stageload/loadinfile/conn"
	"stageload/loadinfile/markers"
	"stageload/shards"
	"stageload/stage/specs"
)

// Schema is the state of one database, as far as a stage is concerned.
type Schema struct {
	Session  *conn.Session
	DB       *conn.Database
	Spec     specs.Spec
	Position markers.DSNPosition // in the list that this command was given

	Exists  bool
	Catalog catalog.Tables
	Tables  []*Table
	// Idle are the tables that LeaveOutIdle has taken from Tables. Only their names and claims are known.
	Idle []*Table
	// hasIdleChunks says that some of those have markers.
	hasIdleChunks bool
	// takesOver is set by TakeOver.
	takesOver bool
	// denied are the optional marker tables that CheckOptional has found this user may not write.
	denied []markers.OptionalTable

	// ClaimedPosition is the position at which the stage last claimed tables here; zero if it never has.
	ClaimedPosition markers.DSNPosition
	// StageClaims are the stage's claims that hold, also on tables that this list puts elsewhere.
	StageClaims []markers.Claim
	// Horizon is the latest that ReadHorizons has found for any of the tables.
	Horizon shards.Day
}

// NewSchema lists the tables that belong in the database at a position.
func NewSchema(s *conn.Session, spec specs.Spec, at markers.DSNPosition) *Schema {
	schema := &Schema{Session: s, DB: s.DB, Spec: spec, Position: at}
	for shard := range spec.Layout.Routing.Shards {
		if spec.Layout.Database(shard, at.Count)+1 == at.Number {
			schema.Tables = append(schema.Tables, &Table{Shard: shard, Name: spec.Layout.TableName(shard), Label: spec.Layout.Label(shard)})
		}
	}
	return schema
}

// TableNames returns the names of the marker tables that every load needs, and then the stage's tables'.
func (schema *Schema) TableNames() []string { return schema.withTables(markers.TableNames()) }

// AllTableNames returns those, with the optional marker tables and that of refreshes.
func (schema *Schema) AllTableNames() []string {
	return schema.withTables(append(markers.AllTableNames(), markers.RefreshesTable.Name))
}

func (schema *Schema) withTables(names []string) []string {
	for _, t := range schema.Tables {
		names = append(names, t.Name)
	}
	return names
}

// Has reports whether one of AllTableNames exists, as far as this user can see.
func (schema *Schema) Has(name string) bool { return schema.Catalog[schema.Session.Fold(name)] != nil }

// ReadCatalog finds out what exists.
func (schema *Schema) ReadCatalog(ctx context.Context) (err error) {
	if schema.Exists, err = catalog.HasDatabase(ctx, schema.Session); err != nil {
		return err
	}
	if schema.Catalog, err = catalog.ReadTables(ctx, schema.Session, schema.AllTableNames()...); err != nil {
		return err
	}
	for _, t := range schema.Tables {
		t.Info = schema.Catalog[schema.Session.Fold(t.Name)]
	}
	return nil
}

// readClaims finds out whose each table is.
func (schema *Schema) readClaims(ctx context.Context) error {
	claims, err := markers.ReadClaims(ctx, schema.Session, schema.Spec.Task)
	if err != nil {
		return err
	}
	holding, previous := make(map[string]markers.Claim, len(claims)), map[string]markers.Claim{}
	for _, c := range claims {
		if before, ok := holding[c.Table]; ok {
			previous[c.Table] = before
		}
		holding[c.Table] = c
		if c.StageID == schema.Spec.ID {
			schema.ClaimedPosition = c.Position
		}
	}
	schema.StageClaims = slices.DeleteFunc(claims, func(c markers.Claim) bool { return c.StageID != schema.Spec.ID || holding[c.Table].ID != c.ID })
	for _, t := range schema.Tables {
		t.Claim = holding[schema.Session.Fold(t.Name)]
		if before := previous[schema.Session.Fold(t.Name)]; before.StageID == t.Claim.StageID {
			t.Previous = before
		}
	}
	return nil
}

// ReadMarkers finds out whose each table is, and how far it is loaded.
func (schema *Schema) ReadMarkers(ctx context.Context) (err error) {
	if schema.Has(markers.ClaimsTable) && len(schema.Idle) == 0 { // or else LeaveOutIdle has read them
		if err := schema.readClaims(ctx); err != nil {
			return err
		}
	}
	if err := schema.readRefreshes(ctx); err != nil {
		return err
	}
	var withdrawals map[string]markers.Withdrawal
	if schema.Has(markers.WithdrawalsTable.Name) && schema.MayWrite(markers.WithdrawalsTable) {
		if withdrawals, err = markers.LastWithdrawals(ctx, schema.Session, schema.Spec.ID); err != nil {
			return err
		}
	}
	for _, t := range schema.Tables {
		t.Withdrawal = withdrawals[t.Claim.Table]
		if err := schema.ReadProgress(ctx, t); err != nil {
			return err
		}
		if t.Sides, err = ReadSides(ctx, schema.Session, t, schema.Spec); err != nil {
			return err
		}
		if t.Info != nil && schema.Has(markers.IndexesTable) {
			if t.DroppedIndexes, err = markers.ReadDroppedIndexes(ctx, schema.Session, t.Name); err != nil {
				return err
			}
		}
	}
	return nil
}

// ReadProgress finds out which of a table's chunks are loaded, and whether their rows are there.
func (schema *Schema) ReadProgress(ctx context.Context, t *Table) (err error) {
	if t.Claim.ID != 0 && schema.Has(markers.ChunksTable) {
		if t.Progress, err = markers.ReadProgress(ctx, schema.Session, t.Claim); err != nil {
			return err
		}
	}
	// With no ids to go by, rows are the user's own unless a marker says, or may have said, otherwise.
	marked := t.Progress.IsStarted() || t.Claim.ID != 0 && !schema.Has(markers.ChunksTable)
	t.HasRows = false
	if schema.takesOver && t.Claim.StageID != schema.Spec.ID {
		return nil
	}
	if t.IsShadow() {
		t.HasRows, err = schema.Session.HasMoreThan(ctx, schema.DB.Qualify(t.LiveName()), 0)
	} else if t.Info != nil && (marked || t.idColumn(schema.Spec.Layout) != "") {
		t.HasRows, err = hasAnyRows(ctx, schema.Session, t, schema.Spec)
	}
	return err
}

// IsStarted reports whether any table has a chunk of the stage.
func (schema *Schema) IsStarted() bool {
	return schema.hasIdleChunks ||
		slices.ContainsFunc(schema.Tables, func(t *Table) bool { return t.Claim.StageID == schema.Spec.ID && t.Progress.IsStarted() })
}

// Schemas has a Schema for each database, in the order of the --dsn list.
type Schemas []*Schema

// Close ends their sessions.
func (schemas Schemas) Close() {
	for _, schema := range schemas {
		schema.Session.Close()
	}
}

// ListSome joins the first few names.
func ListSome(names []string) string {
	const most = 3
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
