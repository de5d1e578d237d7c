package withdrawal

import (
	"database/sql/driver"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"stageload/loadinfile/target"
	"stageload/shards"
)

// locatingKey returns the unique key by which rows are deleted, or nil. In a table without ids it must be
// made of staged columns, so that no two rows have the same staged values.
func locatingKey(t *target.Table, layout shards.Layout) (best shards.Index) {
	isUnfit := func(name string) bool {
		c, at := t.Info.Column(name), layout.ColumnIndex(name)
		return c == nil || !t.StoresID(layout) && !c.IsGenerated() && (at < 0 || t.Info.Discards(layout.Columns[at]))
	}
	isNullable := func(name string) bool { return t.Info.Column(name).Nullable }
	for _, key := range append([]shards.Index{t.Info.PrimaryKey}, t.Info.UniqueKeys...) {
		switch {
		case len(key) == 0 || slices.ContainsFunc(key, isUnfit):
		case !slices.ContainsFunc(key, isNullable):
			return key
		case best == nil:
			best = key
		}
	}
	return best
}

// keyList gathers the keys of rows into a condition.
type keyList struct {
	columns  []string // quoted
	sqlTypes []string
	terms    []string
	rows     int64
}

func newKeyList(t *target.Table, key shards.Index) *keyList {
	list := new(keyList)
	for _, name := range key {
		list.columns, list.sqlTypes = append(list.columns, shards.Quote(name)), append(list.sqlTypes, t.Info.Column(name).SQLType)
	}
	return list
}

// selected returns what to select for each column. A FLOAT and a DOUBLE(m,d) print rounded, and then equal
// nothing, unless they are made a plain DOUBLE first.
func (l *keyList) selected() []string {
	list := slices.Clone(l.columns)
	for i, sqlType := range l.sqlTypes {
		if strings.HasPrefix(sqlType, "float") || strings.HasPrefix(sqlType, "double") {
			list[i] += " + 0e0"
		}
	}
	return list
}

// add adds a row's key, and reports whether equality can find it.
func (l *keyList) add(values []driver.Value) bool {
	parts := make([]string, len(values))
	for i, value := range values {
		parts[i] = literal(value, l.sqlTypes[i])
		if parts[i] == "" {
			return false
		}
		if len(values) > 1 {
			parts[i] = l.columns[i] + " = " + parts[i]
		}
	}
	l.terms, l.rows = append(l.terms, strings.Join(parts, " AND ")), l.rows+1
	return true
}

// drain returns the selection of the keys so far, and starts anew. Not every server uses an index for a list of tuples.
func (l *keyList) drain(table string) selection {
	one := selection{table: table, condition: "(" + strings.Join(l.terms, " OR ") + ")", rows: l.rows}
	if len(l.columns) == 1 {
		one.condition = l.columns[0] + " IN (" + strings.Join(l.terms, ", ") + ")"
	}
	l.terms, l.rows = l.terms[:0], 0
	return one
}

// literal writes a value that the server has given, or returns "" for NULL.
func literal(value driver.Value, sqlType string) string {
	switch value := value.(type) {
	case int64, uint64:
		return fmt.Sprint(value)
	case float64:
		return strconv.FormatFloat(value, 'e', -1, 64)
	case []byte:
		kind, _, _ := strings.Cut(sqlType, "(")
		switch {
		case kind == "decimal" || strings.HasPrefix(kind, "bigint"): // The driver leaves those beyond an int64 as text.
			return string(value)
		case strings.HasSuffix(kind, "binary") || strings.HasSuffix(kind, "blob"):
			return fmt.Sprintf("x'%x'", value)
		case kind == "bit":
			return fmt.Sprintf("0x%x + 0", value)
		default:
			return fmt.Sprintf("_utf8mb4 x'%x'", value)
		}
	default:
		return ""
	}
}
