package target

import (
	"context"
	"crypto/rand"
	"fmt"

	"stageload/loadinfile/conn"
)

// Each probe needs one privilege on a table, and reads and changes nothing.
const (
	CreateProbe = "CREATE TABLE %s (twice INT PRIMARY KEY, twice INT)"
	InsertProbe = "INSERT INTO %s (stageload_probe) VALUES (1, 2)"
	SelectProbe = "SELECT 1 FROM %s LIMIT 0"
	AlterProbe  = "ALTER TABLE %s ADD INDEX (stageload_probe, stageload_probe)"
	// DropProbe needs ALTER too. The server refuses a list that names a partition twice.
	DropProbe = "ALTER TABLE %s DROP PARTITION stageload_probe, stageload_probe"
)

// UnusedName returns a name that no table has. Only a grant on the whole database allows a probe on it.
func UnusedName() string { return "stageload_probe_" + rand.Text() }

// IsDenied reports whether the server denies a probe on any of the tables.
func (schema *Schema) IsDenied(ctx context.Context, statement string, tables ...string) (bool, error) {
	for _, table := range tables {
		switch err := schema.Session.Exec(ctx, fmt.Sprintf(statement, schema.DB.Qualify(table))); {
		case conn.IsCode(err, conn.CodeDatabaseDenied, conn.CodeTableDenied, conn.CodeColumnDenied):
			return true, nil
		case conn.IsCode(err, conn.CodeReadOnly):
			return false, schema.DB.Refuse("the server is read-only; point --dsn at the primary")
		case err != nil && !conn.FromServer(err):
			return false, err
		}
	}
	return false, nil
}
