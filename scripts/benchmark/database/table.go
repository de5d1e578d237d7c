package database

import (
	"context"
	"errors"
	"regexp"
	"strings"
)

// A Table is what a run left behind. Two that are equal have the same definition, indexes and rows.
type Table struct {
	Name     string
	DDL      string
	Rows     int
	Checksum uint64
}

// Tables reads the tables of the logs, in the order of their shards.
func (d *DB) Tables(ctx context.Context) ([]Table, error) {
	names, err := d.tableNames(ctx)
	if err != nil {
		return nil, err
	}
	conn, err := d.Conn(ctx)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	tables := make([]Table, len(names))
	for i, name := range names {
		t := &tables[i]
		t.Name = name
		var echo string
		err := errors.Join(
			conn.QueryRowContext(ctx, "SHOW CREATE TABLE "+t.Qualified()).Scan(&echo, &t.DDL),
			conn.QueryRowContext(ctx, "SELECT COUNT(*) FROM "+t.Qualified()).Scan(&t.Rows),
			conn.QueryRowContext(ctx, "CHECKSUM TABLE "+t.Qualified()).Scan(&echo, &t.Checksum),
		)
		if err != nil {
			return nil, err
		}
		// SHOW CREATE TABLE repeats the table's collation on each column, and would not print that back the same.
		t.DDL = columnCharset.Replace(t.DDL)
	}
	return tables, nil
}

var columnCharset = strings.NewReplacer(" CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_bin", "", " COLLATE utf8mb4_0900_bin", "")

func (d *DB) tableNames(ctx context.Context) (names []string, err error) {
	rows, err := d.QueryContext(ctx, "SELECT TABLE_NAME FROM information_schema.TABLES WHERE TABLE_SCHEMA = ? AND TABLE_NAME LIKE 'access_log%'"+
		" ORDER BY LENGTH(TABLE_NAME), TABLE_NAME", Name)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var name string
		if err := rows.Scan(&name); err != nil {
			return nil, err
		}
		names = append(names, name)
	}
	return names, rows.Err()
}

// Size returns the bytes that InnoDB has allocated for the rows and indexes of some tables.
func (d *DB) Size(ctx context.Context, tables ...Table) (total int64, err error) {
	for _, t := range tables {
		if err := d.Run(ctx, "ANALYZE TABLE "+t.Qualified()); err != nil {
			return 0, err
		}
		var size int64
		err := d.QueryRowContext(ctx, "SELECT DATA_LENGTH + INDEX_LENGTH FROM information_schema.TABLES WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ?",
			Name, t.Name).Scan(&size)
		if err != nil {
			return 0, err
		}
		total += size
	}
	return total, nil
}

// Qualified returns the table's name with its database.
func (t Table) Qualified() string { return Name + "." + t.Name }

// Create returns the statement that makes the table with its indexes.
func (t Table) Create() string { return strings.Replace(t.DDL, "`"+t.Name+"`", t.Qualified(), 1) }

// secondaryKey relies on SHOW CREATE TABLE putting each index on a line of its own.
var secondaryKey = regexp.MustCompile(`,\n +(KEY .*\))`)

// CreateBare returns the statement that makes the table without its secondary indexes.
func (t Table) CreateBare() string { return secondaryKey.ReplaceAllString(t.Create(), "") }

// Keys returns the definitions of the secondary indexes.
func (t Table) Keys() (keys []string) {
	for _, match := range secondaryKey.FindAllStringSubmatch(t.DDL, -1) {
		keys = append(keys, match[1])
	}
	return keys
}
