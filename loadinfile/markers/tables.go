package markers

import (
	"context"
	"fmt"

	"stageload/loadinfile/conn"
)

// The marker tables are stageload's own, in the same database as the data. A load need only add
// rows to them, so INSERT is the one privilege to write that it must have.
const (
	ClaimsTable   = "stageload_claims"
	ChunksTable   = "stageload_chunks"
	FailuresTable = "stageload_failures"
	IndexesTable  = "stageload_indexes"
	RejectsTable  = "stageload_rejects"

	// FormatComment holds the marker tables' format version.
	FormatComment = "stageload format 1"
)

var definitions = []struct{ name, columns string }{
	{ClaimsTable, `
		claim BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
		table_name VARCHAR(64) NOT NULL,
		task SMALLINT NOT NULL,
		stage_id VARCHAR(64) NOT NULL,
		stage_url TEXT NOT NULL,
		dsn_position SMALLINT NOT NULL,
		dsn_count SMALLINT NOT NULL,
		claimed_at DATETIME NOT NULL,
		KEY by_task (task)`},
	{ChunksTable, `
		claim BIGINT NOT NULL,
		chunk BIGINT NOT NULL,
		table_name VARCHAR(64) NOT NULL,
		batch INT NOT NULL,
		part INT NOT NULL,
		part_chunk INT NOT NULL,
		hash CHAR(32) NOT NULL,
		row_count BIGINT NOT NULL,
		byte_count BIGINT NOT NULL,
		skipped BIGINT NOT NULL,
		replaced BIGINT NOT NULL,
		refused BIGINT NOT NULL,
		on_duplicate TINYINT NOT NULL,
		turn BIGINT NOT NULL,
		unbroken_chunks BIGINT NOT NULL,
		unbroken_rows BIGINT NOT NULL,
		unbroken_bytes BIGINT NOT NULL,
		loader VARCHAR(320) NOT NULL,
		loaded_at DATETIME NOT NULL,
		PRIMARY KEY (claim, chunk)`},
	{FailuresTable, `
		failure BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
		claim BIGINT NOT NULL,
		chunk BIGINT NOT NULL,
		table_name VARCHAR(64) NOT NULL,
		row_count BIGINT NOT NULL,
		fault VARCHAR(16) NOT NULL,
		error MEDIUMTEXT NOT NULL,
		loader VARCHAR(320) NOT NULL,
		failed_at DATETIME NOT NULL,
		KEY by_chunk (claim, chunk)`},
	{IndexesTable, `
		entry BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
		table_name VARCHAR(64) NOT NULL,
		definitions MEDIUMTEXT NOT NULL,
		loader VARCHAR(320) NOT NULL,
		recorded_at DATETIME NOT NULL,
		KEY by_table (table_name)`},
	{RejectsTable, `
		claim BIGINT NOT NULL,
		chunk BIGINT NOT NULL,
		chunk_row BIGINT NOT NULL,
		table_name VARCHAR(64) NOT NULL,
		line_id BIGINT NOT NULL,
		input TEXT NOT NULL,
		error MEDIUMTEXT NOT NULL,
		row_text LONGTEXT NOT NULL,
		PRIMARY KEY (claim, chunk, chunk_row),
		KEY by_line (line_id)`},
}

// TableNames returns the names of the marker tables that every load needs.
func TableNames() (names []string) {
	for _, d := range definitions {
		names = append(names, d.name)
	}
	return names
}

// AllTableNames returns those, and the names of the optional ones.
func AllTableNames() []string {
	names := TableNames()
	for _, table := range optionalTables {
		names = append(names, table.Name)
	}
	return names
}

// CreateTables makes those of the TableNames that do not exist.
func CreateTables(ctx context.Context, s *conn.Session, exists func(table string) bool) error {
	for _, d := range definitions {
		if exists(d.name) {
			continue
		}
		if err := createTable(ctx, s, d.name, d.columns); err != nil {
			return err
		}
	}
	return nil
}

func createTable(ctx context.Context, s *conn.Session, name, columns string) error {
	err := s.Exec(ctx, "CREATE TABLE "+s.DB.Qualify(name)+" ("+columns+") ENGINE=InnoDB"+
		" CHARACTER SET utf8mb4 COLLATE "+s.Collation()+" COMMENT '"+FormatComment+"'")
	if err != nil {
		return fmt.Errorf("create %s: %w", name, err)
	}
	return nil
}
