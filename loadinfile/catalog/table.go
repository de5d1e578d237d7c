package catalog

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/timezone"
	"stageload/shards"
	"stageload/stage/specs"
)

// Table is what information_schema says of a table.
type Table struct {
	Engine     string // "" for a view
	Comment    string
	Columns    []Column
	PrimaryKey shards.Index
	Indexes    []shards.Index // the primary key too
	IndexNames []string
	UniqueKeys []shards.Index // the primary key too

	Zone timezone.Zone // set by EnterZone
}

// IsOurs reports whether stageload made the table.
func (info *Table) IsOurs() bool { return info.Comment == shards.TableComment }

// Column returns the column of a name, or nil. Like MySQL, it ignores letter case.
func (info *Table) Column(name string) *Column {
	if at := slices.IndexFunc(info.Columns, func(c Column) bool { return strings.EqualFold(c.Name, name) }); at >= 0 {
		return &info.Columns[at]
	}
	return nil
}

// Column is what information_schema says of a column.
type Column struct {
	Name, SQLType, charset, collation, extra    string
	Nullable, HasDefault, hasComment, swapsUUID bool
	// UniquePrefix is the least number of its characters or bytes that a unique key has, or 0 if each has all.
	UniquePrefix int
}

// IsAutoIncrement reports whether the server numbers the rows in the column.
func (c Column) IsAutoIncrement() bool { return strings.Contains(c.extra, "auto_increment") }

// IsGenerated reports whether the server computes the column from others.
func (c Column) IsGenerated() bool { return strings.Contains(c.extra, " generated") }

// IsTimestamp reports whether the column's values depend on the session's time zone.
func (c Column) IsTimestamp() bool { return strings.HasPrefix(c.SQLType, "timestamp") }

func (c Column) fillsItself() bool {
	return c.Nullable || c.HasDefault || c.IsAutoIncrement() || c.IsGenerated()
}

// Tables holds the tables that exist, by their folded names.
type Tables map[string]*Table

// ReadTables describes those of the named tables that exist.
func ReadTables(ctx context.Context, s *conn.Session, tables ...string) (Tables, error) {
	r := newReader(s, tables)
	if err := r.readTables(ctx); err != nil || len(r.found) == 0 {
		return r.found, err
	}
	if err := r.readColumns(ctx); err != nil {
		return nil, err
	}
	return r.found, r.readIndexes(ctx)
}

// ReadOutlines describes all the tables of the session's database, less their columns and primary
// keys. The server's time goes by the rows that it lists.
func ReadOutlines(ctx context.Context, s *conn.Session) (Tables, error) {
	r := newReader(s, nil)
	if err := r.readTables(ctx); err != nil {
		return nil, err
	}
	r.where += " AND INDEX_NAME != 'PRIMARY'"
	return r.found, r.readIndexes(ctx)
}

// addKeyPart takes the parts of each index in turn. The column is "" in an expression, and in an
// index that is no B-tree.
func (info *Table) addKeyPart(index string, unique bool, column string) {
	if !slices.Contains(info.IndexNames, index) {
		info.Indexes, info.IndexNames = append(info.Indexes, nil), append(info.IndexNames, index)
		if unique {
			info.UniqueKeys = append(info.UniqueKeys, nil)
		}
	}
	last := &info.Indexes[len(info.Indexes)-1]
	*last = append(*last, column)
	if index == "PRIMARY" {
		info.PrimaryKey = *last
	}
	if unique {
		info.UniqueKeys[len(info.UniqueKeys)-1] = *last
	}
}

// ReadTable describes one table, or returns nil if it does not exist.
func ReadTable(ctx context.Context, s *conn.Session, table string) (*Table, error) {
	found, err := ReadTables(ctx, s, table)
	return found[s.Fold(table)], err
}

// SchemaRows is Session.Rows for information_schema. MariaDB leaves out a table that an ALTER has
// locked at that moment, with only a warning.
func SchemaRows(ctx context.Context, s *conn.Session, query string, args []any, scan func(*sql.Rows) error) error {
	if err := s.Rows(ctx, query, args, scan); err != nil || !s.MariaDB {
		return err
	}
	warnings, err := s.Warnings(ctx)
	if warnings.Count > 0 {
		return fmt.Errorf("read the tables' definitions: %s", warnings)
	}
	return err
}

// HasDatabase reports whether the session's database exists.
func HasDatabase(ctx context.Context, s *conn.Session) (bool, error) {
	return s.Row(ctx, "SELECT 1 FROM information_schema.SCHEMATA WHERE SCHEMA_NAME = ?", []any{s.Fold(s.DB.Name)}, new(int))
}

// EnterZone finds the zone for a table, notes it in info, and puts the session into it.
func EnterZone(ctx context.Context, s *conn.Session, spec specs.Spec, info *Table) (err error) {
	if info.Zone, err = timezone.Choose(ctx, s, spec.Zones, info.IsOurs()); err != nil {
		return err
	}
	for _, c := range spec.Layout.Columns {
		have := info.Column(c.Name)
		if info.Zone.Rules != nil && c.Type.Kind == shards.Timestamp && have != nil && !have.IsTimestamp() {
			return s.DB.Refuse(fmt.Sprintf("%s is staged as TIMESTAMP and is %s in the table, and the two differ in the hour that clocks repeat; "+
				"give the column the table's type in the job file, and use a new --stage", c.Name, have.SQLType))
		}
	}
	return timezone.Set(ctx, s, info.Zone.Session)
}

// Discards reports whether the table has no place for a staged column.
func (info *Table) Discards(staged shards.Column) bool {
	have := info.Column(staged.Name)
	if !staged.LineID {
		return have == nil
	}
	return !info.IsOurs() && (have == nil || have.IsAutoIncrement() || have.IsGenerated())
}

// MayDiscard is Discards for the columns that the checks allow it for: stageload's id, and one that was dropped.
func (info *Table) MayDiscard(staged shards.Column) bool {
	return (staged.LineID || staged.Dropped) && info.Discards(staged)
}

// KeyStartsWith reports whether the primary key starts with some columns.
func (info *Table) KeyStartsWith(columns ...string) bool {
	return len(info.PrimaryKey) >= len(columns) && info.PrimaryKey[:len(columns)].Equal(columns)
}

// WithOwnTypes gives a layout the table's types, which may be wider and so need a prefix in an index.
func (info *Table) WithOwnTypes(layout shards.Layout) shards.Layout {
	layout.Columns = slices.Clone(layout.Columns)
	for i, staged := range layout.Columns {
		if have := info.Column(staged.Name); have != nil {
			if own, err := shards.ParseType(have.SQLType); err == nil {
				layout.Columns[i].Type = own
			}
		}
	}
	return layout
}
