package inspect

import (
	"context"
	"slices"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/markers"
	"stageload/loadinfile/target"
	"stageload/shards"
	"stageload/stage/specs"
)

// FoundRow is what the databases know of a line id.
type FoundRow struct {
	Shard    int
	Database *conn.Database // nil if no table has it or has refused it
	// Refusal is the server's error, if the row was left out.
	Refusal string
	// IsMissing says that each table was searched, and none has it.
	IsMissing bool
}

// FindRow looks for a line id in some shards' tables. It needs only SELECT. It reads a table that
// has no index on the id only if mayScan is set.
func FindRow(ctx context.Context, spec specs.Spec, databases []*conn.Database, among []int, id uint64, mayScan bool) (FoundRow, error) {
	found := FoundRow{IsMissing: true}
	err := target.EachTable(ctx, spec, databases, func(schema *target.Schema, t *target.Table) (err error) {
		if found.Database != nil || !slices.Contains(among, t.Shard) || t.Info == nil || t.Claim.StageID != spec.ID {
			return nil
		}
		isThere := false
		if schema.Has(markers.RejectsTable) {
			found.Refusal, err = markers.RefusalOf(ctx, schema.Session, t.Claim, id)
		}
		column := spec.Layout.Columns[0]
		switch {
		case err != nil || found.Refusal != "":
		case spec.Layout.HasID() && !t.Info.Discards(column) && (mayScan || t.Info.KeyStartsWith(column.Name)):
			isThere, err = schema.Session.Row(ctx, "SELECT 1 FROM "+schema.DB.Qualify(t.LiveName())+" WHERE "+shards.Quote(column.Name)+" = ? LIMIT 1", []any{id}, new(int))
		default:
			found.IsMissing = false
		}
		if isThere || found.Refusal != "" {
			found.Shard, found.Database, found.IsMissing = t.Shard, schema.DB, false
		}
		return err
	})
	return found, err
}
