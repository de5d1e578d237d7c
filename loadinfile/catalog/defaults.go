package catalog

import (
	"context"
	"database/sql"
	"slices"
	"strings"

	"stageload/loadinfile/conn"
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
}

// Column returns the default of a column, which is zero if there is no such column.
func (d Defaults) Column(name string) ColumnDefault {
	if at := slices.IndexFunc(d.Columns, func(c ColumnDefault) bool { return strings.EqualFold(c.Name, name) }); at >= 0 {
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

// ReadDefaults reads those of a table, which need not exist. A TIMESTAMP's is in UTC.
func ReadDefaults(ctx context.Context, db *conn.Database, table string) (d Defaults, err error) {
	s, err := db.Connect(ctx)
	if err != nil {
		return d, db.ExplainConnect(err)
	}
	defer s.Close()
	if _, err := s.Row(ctx, "SELECT @@character_set_database, @@collation_database", nil, &d.Charset, &d.Collation); err != nil {
		return d, db.Locate(err)
	}
	err = s.Rows(ctx, "SELECT CHARACTER_SET_NAME, DEFAULT_COLLATE_NAME FROM information_schema.CHARACTER_SETS", nil, func(rows *sql.Rows) error {
		var c Collation
		err := rows.Scan(&c.Charset, &c.Name)
		d.Collations = append(d.Collations, c)
		return err
	})
	if err != nil {
		return d, db.Locate(err)
	}
	r := newReader(s, []string{table})
	err = SchemaRows(ctx, s, "SELECT COLUMN_NAME, COALESCE(CHARACTER_SET_NAME, ''), COLUMN_DEFAULT, EXTRA LIKE '%DEFAULT_GENERATED%' OR DATA_TYPE = 'bit'"+
		" FROM information_schema.COLUMNS"+r.where, r.args, func(rows *sql.Rows) error {
		var c ColumnDefault
		err := rows.Scan(&c.Name, &c.Charset, &c.Value, &c.IsSQL)
		c.IsSQL = c.IsSQL || s.MariaDB
		d.Columns = append(d.Columns, c)
		return err
	})
	return d, db.Locate(err)
}
