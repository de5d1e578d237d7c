package target

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"stageload/loadinfile/catalog"
	"stageload/loadinfile/conn"
	"stageload/shards"
	"stageload/stage/chunk"
	"stageload/stage/specs"
)

// A side table holds a period's rows until they are swapped into its partition. Its name is all the
// record there is: while it exists, it takes the period's rows, and they count as loaded.

// Sides are the names of a table's side tables, by period.
type Sides map[shards.Day]string

// Names returns them in sorted order.
func (all Sides) Names() []string { return slices.Sorted(maps.Values(all)) }

// IsSide reports whether a name is that of any table's side table.
func IsSide(name string) bool { return strings.HasPrefix(name, commonSidePrefix) }

const commonSidePrefix = "stageload_side_"

// SidePrefix fits any table's name and a task into the 64 characters that a name may have.
func SidePrefix(s *conn.Session, table string, task int) string {
	hasher := chunk.NewHasher()
	hasher.Add(fmt.Append(nil, task, ":", s.Fold(table)))
	return commonSidePrefix + hasher.Sum()[:16] + "_"
}

// mayHaveSides reports whether this stage, or another that holds the table's claim, could have made any.
func (t *Table) mayHaveSides(spec specs.Spec) bool {
	return spec.Layout.PartitionBy != "" || t.Claim.ID != 0 && t.Claim.StageID != spec.ID
}

// ReadSides returns those that a table has for a spec's task.
func ReadSides(ctx context.Context, s *conn.Session, t *Table, spec specs.Spec) (Sides, error) {
	found, prefix := Sides{}, SidePrefix(s, t.Name, spec.Task)
	if !t.mayHaveSides(spec) {
		return found, nil
	}
	return found, catalog.SchemaRows(ctx, s, "SELECT TABLE_NAME FROM information_schema.TABLES WHERE TABLE_SCHEMA = ? AND TABLE_NAME LIKE ?",
		[]any{s.Fold(s.DB.Name), strings.ReplaceAll(prefix, "_", `\_`) + "%"}, func(rows *sql.Rows) error {
			var name string
			err := rows.Scan(&name)
			if period, parseErr := strconv.ParseInt(strings.TrimPrefix(name, prefix), 10, 32); parseErr == nil {
				found[shards.Day(period)] = name
			}
			return err
		})
}

// hasSideRows reports whether any of a table's side tables holds a row.
func hasSideRows(ctx context.Context, s *conn.Session, t *Table, spec specs.Spec) (bool, error) {
	all, err := ReadSides(ctx, s, t, spec)
	for _, side := range all {
		if filled, err := s.HasMoreThan(ctx, s.DB.Qualify(side), 0); filled || err != nil && !conn.IsCode(err, conn.CodeNoSuchTable) {
			return filled, err
		}
	}
	return false, err
}

// DropSides keeps a table that starts anew from inheriting rows that were on their way to it.
func (schema *Schema) DropSides(ctx context.Context, t *Table) error {
	for period, side := range t.Sides {
		if err := schema.Session.Exec(ctx, "DROP TABLE IF EXISTS "+schema.DB.Qualify(side)); err != nil {
			return fmt.Errorf("drop %s, which an earlier load of %s has left: %w", side, t.Name, err)
		}
		delete(t.Sides, period)
	}
	return nil
}
