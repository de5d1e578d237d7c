package catalog

import (
	"context"
	"database/sql"
	"slices"
	"strings"

	"stageload/loadinfile/conn"
	"stageload/shards"
)

// Defaults are what a server goes by where a LOAD DATA statement is silent.
type Defaults struct {
	// Charset and Collation are the database's, or the server's if that is yet to be made.
	Charset, Collation string
	// Collations has the default collation of each character set.
	Collations []Collation
	Columns    []ColumnDefault
}

// Collation is a character set with its default collation.
type Collation struct{ Charset, Name string }

// ColumnDefault is what a column gets if a statement leaves it out.
type ColumnDefault struct {
	Name    string
	Charset string // "" unless it holds text
	// Value is as information_schema has it. That is SQL if IsSQL, and otherwise the text itself.
	Value sql.NullString
	IsSQL bool
	// Varies says that another shard has another default.
	Varies bool
}

func (d Defaults) indexOf(column string) int {
	return slices.IndexFunc(d.Columns, func(c ColumnDefault) bool { return strings.EqualFold(c.Name, column) })
}

// Column returns the default of a column, which is zero if there is no such column.
func (d Defaults) Column(name string) ColumnDefault {
	if at := d.indexOf(name); at >= 0 {
		return d.Columns[at]
	}
	return ColumnDefault{}
}

// CollationOf returns the default collation of a character set, or "".
func (d Defaults) CollationOf(charset string) string {
	if at := slices.IndexFunc(d.Collations, func(c Collation) bool { return c.Charset == charset }); at >= 0 {
		return d.Collations[at].Name
	}
	return ""
}

// ReadDefaults reads those of a layout's tables, which need not exist. The character sets are the first database's.
func ReadDefaults(ctx context.Context, databases []*conn.Database, layout shards.Layout) (d Defaults, err error) {
	for i, db := range databases {
		var tables []string
		for shard := range max(layout.Routing.Shards, 1) {
			if layout.Database(shard, len(databases)) == i {
				tables = append(tables, layout.TableName(shard))
			}
		}
		if err := d.read(ctx, db, tables); err != nil {
			return d, err
		}
	}
	return d, nil
}

func (d *Defaults) read(ctx context.Context, db *conn.Database, tables []string) error {
	s, err := db.Connect(ctx)
	if err != nil {
		return db.ExplainConnect(err)
	}
	defer s.Close()
	if d.Charset == "" {
		err = d.readCharsets(ctx, s)
	}
	if err == nil && tables != nil {
		err = d.readColumns(ctx, s, tables)
	}
	return db.Locate(err)
}

func (d *Defaults) readCharsets(ctx context.Context, s *conn.Session) error {
	if _, err := s.Row(ctx, "SELECT @@character_set_database, @@collation_database", nil, &d.Charset, &d.Collation); err != nil {
		return err
	}
	return s.Rows(ctx, "SELECT CHARACTER_SET_NAME, DEFAULT_COLLATE_NAME FROM information_schema.CHARACTER_SETS", nil, func(rows *sql.Rows) error {
		var c Collation
		err := rows.Scan(&c.Charset, &c.Name)
		d.Collations = append(d.Collations, c)
		return err
	})
}

func (d *Defaults) readColumns(ctx context.Context, s *conn.Session, tables []string) error {
	r := newReader(s, tables)
	return SchemaRows(ctx, s, "SELECT COLUMN_NAME, COALESCE(CHARACTER_SET_NAME, ''), COLUMN_DEFAULT, EXTRA LIKE '%DEFAULT_GENERATED%' OR DATA_TYPE = 'bit'"+
		" FROM information_schema.COLUMNS"+r.where, r.args, func(rows *sql.Rows) error {
		var c ColumnDefault
		err := rows.Scan(&c.Name, &c.Charset, &c.Value, &c.IsSQL)
		c.IsSQL = c.IsSQL || s.MariaDB
		if at := d.indexOf(c.Name); at < 0 {
			d.Columns = append(d.Columns, c)
		} else if d.Columns[at].Value != c.Value {
			d.Columns[at].Varies = true
		}
		return err
	})
}
