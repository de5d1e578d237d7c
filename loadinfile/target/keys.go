package target

import (
	"context"
	"slices"
	"strings"

	"stageload/loadinfile/catalog"
	"stageload/loadinfile/conn"
	"stageload/shards"
)

// StoresID reports whether the table holds the id of each row's line.
func (t *Table) StoresID(layout shards.Layout) bool {
	return layout.HasID() && !t.Info.Discards(layout.Columns[0])
}

// NeedsRowHashes reports whether verify cannot do with the checksums of the table's chunks: either
// nothing tells which chunk a row is from, or some rows may have been duplicates.
func (t *Table) NeedsRowHashes(layout shards.Layout) bool {
	return t.Info == nil || !t.StoresID(layout) || len(t.NaturalKeys(layout)) > 0
}

// NaturalKeys returns the unique keys in which a staged row may meet another: those that have
// neither the line's id nor a number from the server.
func (t *Table) NaturalKeys(layout shards.Layout) (keys []shards.Index) {
	isSerial := func(name string) bool {
		if at := layout.ColumnIndex(name); at >= 0 && !t.Info.Discards(layout.Columns[at]) {
			return layout.Columns[at].LineID
		}
		c := t.Info.Column(name)
		return c != nil && c.IsAutoIncrement()
	}
	for _, index := range t.Info.UniqueKeys {
		if !slices.ContainsFunc(index, isSerial) {
			keys = append(keys, index)
		}
	}
	return keys
}

// HasNaturalKey reports whether the table exists, and has any of the NaturalKeys.
func (t *Table) HasNaturalKey(layout shards.Layout) bool {
	return t.Info != nil && len(t.NaturalKeys(layout)) > 0
}

// EnforcesKey reports whether staged rows may share a primary key, and the table takes only one of them.
func (t *Table) EnforcesKey(layout shards.Layout) bool {
	outside := func(column string) bool { return !layout.IsInKey(column) }
	return !layout.KeyHasID() &&
		slices.ContainsFunc(t.NaturalKeys(layout), func(key shards.Index) bool { return !slices.ContainsFunc(key, outside) })
}

// HasExactKey reports whether two rows are duplicates in the table just if their staged keys are
// the same bytes. A collation or a prefix may make more of them so.
func (t *Table) HasExactKey(layout shards.Layout) bool {
	isInexact := func(column string) bool {
		c := t.Info.Column(column)
		return c == nil || !c.EqualsByBytes()
	}
	keys := t.NaturalKeys(layout)
	return t.EnforcesKey(layout) && len(keys) == 1 && len(keys[0]) == len(layout.PrimaryKey) && !slices.ContainsFunc(layout.PrimaryKey, isInexact)
}

// StopsRepeats reports whether a row that comes again meets itself in a unique key.
func (t *Table) StopsRepeats(layout shards.Layout) bool {
	isNotStaged := func(name string) bool {
		at := layout.ColumnIndex(name)
		if at >= 0 {
			return t.Info.Discards(layout.Columns[at])
		}
		c := t.Info.Column(name) // nil for an expression, which like a generated column follows from the row
		return c != nil && !c.IsGenerated()
	}
	return slices.ContainsFunc(t.Info.UniqueKeys, func(key shards.Index) bool { return !slices.ContainsFunc(key, isNotStaged) })
}

// SerialColumn returns the table's AUTO_INCREMENT column if the server numbers the staged rows in it, or "".
func (t *Table) SerialColumn(layout shards.Layout) string {
	at := slices.IndexFunc(t.Info.Columns, catalog.Column.IsAutoIncrement)
	if at < 0 {
		return ""
	}
	name := t.Info.Columns[at].Name
	if staged := layout.ColumnIndex(name); staged >= 0 && !t.Info.Discards(layout.Columns[staged]) {
		return ""
	}
	return name
}

// NextSerial returns a number above all in the table's SerialColumn, and not above any to come; or 0.
func (t *Table) NextSerial(ctx context.Context, s *conn.Session, layout shards.Layout) (next uint64, err error) {
	if column := t.SerialColumn(layout); column != "" {
		_, err = s.Row(ctx, "SELECT CAST(GREATEST(COALESCE(MAX("+shards.Quote(column)+"), 0), 0) AS UNSIGNED) + 1 FROM "+s.DB.Qualify(t.Name), nil, &next)
	}
	return next, err
}

// KeyColumns returns those at the start of the staged key that a table has as they are staged.
func (t *Table) KeyColumns(layout shards.Layout) (columns []shards.Column) {
	for _, name := range layout.PrimaryKey {
		c := layout.Columns[layout.ColumnIndex(name)]
		if !t.StoresExactly(c) {
			break
		}
		columns = append(columns, c)
	}
	return columns
}

// StoresExactly reports whether a column's staged text equals its value in the table, in any time zone.
func (t *Table) StoresExactly(c shards.Column) bool {
	have := t.Info.Column(c.Name)
	if have == nil || t.Info.Discards(c) || have.IsTimestamp() {
		return false
	}
	return c.Type.ComparesExactly() && c.Type.Kind != shards.Timestamp
}

// IsKeyed reports whether an index finds a row by its staged key.
func (t *Table) IsKeyed(layout shards.Layout) bool {
	key := t.KeyColumns(layout)
	return len(key) > 0 && slices.ContainsFunc(t.Info.Indexes, func(index shards.Index) bool { return strings.EqualFold(index[0], key[0].Name) })
}

// IsOrderedByID reports whether each chunk has a range of the table's primary key to itself.
func (t *Table) IsOrderedByID(layout shards.Layout) bool {
	return t.Info != nil && layout.InInputOrder() && t.StoresID(layout) && t.Info.KeyStartsWith(layout.Columns[0].Name)
}
