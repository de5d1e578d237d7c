package catalog

import (
	"context"
	"database/sql"

	"stageload/loadinfile/conn"
)

// EstimateRows returns how many rows InnoDB believes a table to have.
func EstimateRows(ctx context.Context, s *conn.Session, table string) (rows int64, err error) {
	// MySQL would otherwise answer from a cache that lasts a day, and fill it.
	if !s.MariaDB {
		if err := s.Exec(ctx, "SET information_schema_stats_expiry = 0"); err != nil {
			return 0, err
		}
	}
	var estimate sql.NullInt64
	_, err = s.Row(ctx, "SELECT TABLE_ROWS FROM information_schema.TABLES WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ?",
		[]any{s.Fold(s.DB.Name), s.Fold(table)}, &estimate)
	return estimate.Int64, err
}
