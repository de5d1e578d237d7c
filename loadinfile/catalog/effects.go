package catalog

import (
	"context"
	"database/sql"

	"stageload/loadinfile/conn"
)

// HasInsertTrigger reports whether a table has one that the user may see. MySQL shows none to a user
// without the TRIGGER privilege.
func HasInsertTrigger(ctx context.Context, s *conn.Session, table string) (bool, error) {
	return s.Row(ctx, "SELECT 1 FROM information_schema.TRIGGERS WHERE EVENT_OBJECT_SCHEMA = ? AND EVENT_OBJECT_TABLE = ?"+
		" AND EVENT_MANIPULATION = 'INSERT' LIMIT 1", []any{s.Fold(s.DB.Name), s.Fold(table)}, new(int))
}

// RefersToItself reports whether a table has a foreign key to its own rows.
func RefersToItself(ctx context.Context, s *conn.Session, table string) (bool, error) {
	return s.Row(ctx, "SELECT 1 FROM information_schema.KEY_COLUMN_USAGE WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ?"+
		" AND REFERENCED_TABLE_SCHEMA = TABLE_SCHEMA AND REFERENCED_TABLE_NAME = TABLE_NAME LIMIT 1",
		[]any{s.Fold(s.DB.Name), s.Fold(table)}, new(int))
}

// InsertOpensMore reports whether an INSERT opens more than the table itself, as it does for a trigger
// that reads or writes any table. This needs no privilege beyond INSERT, and so finds hidden triggers.
// MySQL 9.6 also opens the tables that foreign keys refer to.
func InsertOpensMore(ctx context.Context, s *conn.Session, table string) (bool, error) {
	// The first statement may open the server's own tables too, to read the definition.
	var opened [2]int64
	for i := range opened {
		if err := s.Exec(ctx, "EXPLAIN INSERT INTO "+s.DB.Qualify(table)+" () VALUES ()"); err != nil {
			return false, err
		}
		err := s.Rows(ctx, "SHOW SESSION STATUS WHERE Variable_name IN ('Table_open_cache_hits', 'Table_open_cache_misses')", nil,
			func(rows *sql.Rows) error {
				var count int64
				err := rows.Scan(new(string), &count)
				opened[i] += count
				return err
			})
		if err != nil {
			return false, err
		}
	}
	return opened[1]-opened[0] != 1, nil
}
