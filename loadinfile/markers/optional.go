package markers

import (
	"context"
	"slices"

	"stageload/loadinfile/conn"
)

// OptionalTable is a marker table that a load can do without. A user who was granted the other
// marker tables by name, or who no longer has CREATE, may not be able to make or use it.
type OptionalTable struct {
	Name string
	// Purpose completes "stageload needs it to".
	Purpose string
	columns string
}

var optionalTables = []OptionalTable{
	LedgerTable,
	HorizonsTable,
	RemovedTable,
	WithdrawalsTable,
}

// OptionalTables returns all of them.
func OptionalTables() []OptionalTable { return slices.Clone(optionalTables) }

// Create makes the table.
func (t OptionalTable) Create(ctx context.Context, s *conn.Session) error {
	return createTable(ctx, s, t.Name, t.columns)
}

// IsUnreadable reports whether a query has failed because a marker table is missing, or may not be read.
func IsUnreadable(err error) bool {
	return conn.IsCode(err, conn.CodeUnknownDatabase, conn.CodeNoSuchTable, conn.CodeDatabaseDenied, conn.CodeTableDenied)
}
