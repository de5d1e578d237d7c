// Package shards describes the target of a load: columns and their types, keys, indexes,
// routing, table names and DDL. It does no I/O.
package shards

import (
	"fmt"
	"slices"
	"strings"
)

// MaxShards is the most tables that one layout may have.
const MaxShards = 4096

// Layout is a set of like tables and the rule that spreads rows over them.
type Layout struct {
	Table      string   `json:"table"`
	Columns    []Column `json:"columns"`
	PrimaryKey []string `json:"primary_key"`
	Indexes    []Index  `json:"indexes"`
	// IndexesAsked says that the user named the indexes, and that they are not just the default.
	IndexesAsked bool          `json:"indexes_asked,omitempty"`
	Routing      Routing       `json:"routing"`
	PartitionBy  PartitionUnit `json:"partition_by,omitempty"`
}

// Column is one column of every table.
type Column struct {
	Name    string `json:"name"`
	Type    Type   `json:"type,omitzero"`
	NotNull bool   `json:"not_null,omitempty"`
	// LineID marks stageload's own id, which numbers the input's lines.
	LineID bool `json:"line_id,omitempty"`
	// Dropped marks a column that the table has lost. It keeps its position in the rows, so that those staged earlier still fit.
	Dropped bool `json:"dropped,omitempty"`
	// GainedDigits is how many digits after the point its type has gained since it was first staged.
	GainedDigits int `json:"gained_digits,omitempty"`
}

// ColumnNames returns the columns' names in order.
func (l Layout) ColumnNames() []string {
	names := make([]string, len(l.Columns))
	for i, c := range l.Columns {
		names[i] = c.Name
	}
	return names
}

// ColumnIndex returns the position of a column, or -1. Like MySQL, it ignores letter case.
func (l Layout) ColumnIndex(name string) int {
	return slices.IndexFunc(l.Columns, func(c Column) bool { return strings.EqualFold(c.Name, name) })
}

// IsInKey reports whether a column is part of the primary key.
func (l Layout) IsInKey(name string) bool { return containsFold(l.PrimaryKey, name) }

// HasID reports whether the rows have stageload's id, which is then their first column.
func (l Layout) HasID() bool { return len(l.Columns) > 0 && l.Columns[0].LineID }

// KeyHasID reports whether stageload's id is part of the primary key, so that no two rows share one.
func (l Layout) KeyHasID() bool { return l.HasID() && l.IsInKey(l.Columns[0].Name) }

// InInputOrder reports whether the primary key starts with stageload's id, so that rows need no
// sorting.
func (l Layout) InInputOrder() bool {
	return l.HasID() && strings.EqualFold(l.Columns[0].Name, l.PrimaryKey[0])
}

// Statements returns the DDL of the first table, as MySQL gets it.
func (l Layout) Statements() []string {
	table := Quote(l.TableName(0))
	statements := []string{l.CreateTable(table, "utf8mb4_0900_bin")}
	if len(l.Indexes) > 0 {
		statements = append(statements, l.AddIndexes(table, l.MissingIndexes(nil), nil))
	}
	return statements
}

// Validate reports the first reason why the layout's tables could not be made or filled.
func (l Layout) Validate() error {
	if l.Routing.Shards < 1 || l.Routing.Shards > MaxShards {
		return fmt.Errorf("--shards is %d; it must be from 1 to %d", l.Routing.Shards, MaxShards)
	}
	for i, c := range l.Columns {
		if err := CheckName(c.Name); err != nil {
			return fmt.Errorf("columns: %w", err)
		}
		if l.ColumnIndex(c.Name) != i {
			return fmt.Errorf("columns: two are named %q", c.Name)
		}
	}
	if err := l.checkPartitionColumn(); err != nil {
		return err
	}
	if err := l.CheckPrimaryKey(); err != nil {
		return fmt.Errorf("--primary-key: %w", err)
	}
	if _, err := l.Router(); err != nil {
		return err
	}
	if err := l.checkNames(); err != nil {
		return err
	}
	for _, index := range l.Indexes {
		if err := l.checkIndex(index); err != nil {
			return fmt.Errorf("--index %s: %w", index, err)
		}
	}
	return nil
}

func (l Layout) noSuchColumn(name string) error {
	return fmt.Errorf("there is no column %q; choose from %s", name, strings.Join(l.ColumnNames(), ", "))
}
