package catalog

import (
	"context"
	"database/sql"
	"strings"

	"stageload/loadinfile/conn"
	"stageload/shards"
)

// Reference is a foreign key that refers to a table.
type Reference struct {
	Name  string
	Table string // that has the key; quoted, with its database
	// Cascades says that deleting a row changes the rows that refer to it.
	Cascades bool
	// columns refer to the referred ones. Both are quoted.
	columns, referred []string
}

// Condition selects the rows that are referred to, in SQL.
func (r Reference) Condition() string {
	return "(" + strings.Join(r.referred, ", ") + ") IN (SELECT " + strings.Join(r.columns, ", ") + " FROM " + r.Table + " AS referring)"
}

// ReadReferences returns the foreign keys that refer to a table, as far as the user may see their own tables.
func ReadReferences(ctx context.Context, s *conn.Session, table string) (references []Reference, err error) {
	err = s.Rows(ctx, "SELECT CONSTRAINT_NAME, TABLE_SCHEMA, TABLE_NAME, COLUMN_NAME, REFERENCED_COLUMN_NAME FROM information_schema.KEY_COLUMN_USAGE"+
		" WHERE REFERENCED_TABLE_SCHEMA = ? AND REFERENCED_TABLE_NAME = ? ORDER BY TABLE_SCHEMA, TABLE_NAME, CONSTRAINT_NAME, ORDINAL_POSITION",
		[]any{s.Fold(s.DB.Name), s.Fold(table)}, func(rows *sql.Rows) error {
			var name, database, child, column, referred string
			err := rows.Scan(&name, &database, &child, &column, &referred)
			child = shards.Quote(database) + "." + shards.Quote(child)
			if n := len(references); n == 0 || references[n-1].Name != name || references[n-1].Table != child {
				references = append(references, Reference{Name: name, Table: child, Cascades: true})
			}
			last := &references[len(references)-1]
			last.columns, last.referred = append(last.columns, shards.Quote(column)), append(last.referred, shards.Quote(referred))
			return err
		})
	if err != nil || len(references) == 0 {
		return nil, err
	}
	// A key whose rule the user may not see counts as one that cascades.
	return references, s.Rows(ctx, "SELECT CONSTRAINT_NAME, CONSTRAINT_SCHEMA, TABLE_NAME FROM information_schema.REFERENTIAL_CONSTRAINTS"+
		" WHERE UNIQUE_CONSTRAINT_SCHEMA = ? AND REFERENCED_TABLE_NAME = ? AND DELETE_RULE IN ('RESTRICT', 'NO ACTION')",
		[]any{s.Fold(s.DB.Name), s.Fold(table)}, func(rows *sql.Rows) error {
			var name, database, child string
			err := rows.Scan(&name, &database, &child)
			for i, r := range references {
				if r.Name == name && r.Table == shards.Quote(database)+"."+shards.Quote(child) {
					references[i].Cascades = false
				}
			}
			return err
		})
}
