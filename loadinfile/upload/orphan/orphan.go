// Package orphan does the work of foreign_key_checks for rows that were sent without it. An orphan is a row whose
// foreign key refers to no row.
package orphan

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"stageload/loadinfile/catalog"
	"stageload/loadinfile/conn"
	"stageload/loadinfile/target"
	"stageload/shards"
	"stageload/stage/chunk"
)

// mostFound is how many orphans of a key one search takes in, beyond those that were there before.
const mostFound = 100_000

// Finder finds the orphans that a transaction makes. Those that the tables had before are not its concern.
type Finder struct {
	session *conn.Session
	table   string // quoted
	keys    []*foreignKey
}

// foreignKey holds values as join writes them.
type foreignKey struct {
	catalog.Reference
	isBinary []bool           // by column; such values are in hex, as they are staged
	isPadded []bool           // by column; a BIT or ZEROFILL is staged as a plain number
	before   map[string]int64 // counts the orphans that were there
	missing  map[string]bool  // the values that new orphans have had
}

// NewFinder comes before a table is changed. If its rows may be overwritten, it also watches the rows that refer to them.
func NewFinder(ctx context.Context, s *conn.Session, t *target.Table, layout shards.Layout, overwrites bool) (*Finder, error) {
	references, err := catalog.ReadForeignKeys(ctx, s, t.Name)
	if err != nil || len(references) == 0 {
		return &Finder{session: s}, err
	}
	f := &Finder{session: s, table: references[0].Table}
	if overwrites {
		referring, err := catalog.ReadReferences(ctx, s, t.Name)
		if err != nil {
			return nil, err
		}
		references = append(references, slices.DeleteFunc(referring, func(r catalog.Reference) bool { return r.Table == f.table })...)
	}
	for _, r := range references {
		key := &foreignKey{Reference: r, before: map[string]int64{}, missing: map[string]bool{}}
		for _, name := range r.Columns {
			at := layout.ColumnIndex(name)
			key.isBinary = append(key.isBinary, r.Table == f.table && at >= 0 && layout.Columns[at].Type.IsBinary())
			key.isPadded = append(key.isPadded, r.Table == f.table && at >= 0 &&
				(layout.Columns[at].Type.Kind == shards.Bit || strings.HasSuffix(t.Info.Column(name).SQLType, " zerofill")))
		}
		if err := f.eachOrphan(ctx, key, "", func(value string) { key.before[value]++ }); err != nil {
			return nil, err
		}
		f.keys = append(f.keys, key)
	}
	return f, nil
}

// Finding is what a search has found.
type Finding struct {
	// Example describes a new orphan. It is "" if there is none.
	Example string
	// IsFurther says that Refuse now knows of more missing rows than before.
	IsFurther bool
}

// Search looks for new orphans. Its locks keep other sessions from making any until the transaction ends.
func (f *Finder) Search(ctx context.Context) (found Finding, err error) {
	for _, key := range f.keys {
		limit, now := int64(mostFound), map[string]int64{}
		for _, rows := range key.before {
			limit += rows
		}
		err := f.eachOrphan(ctx, key, fmt.Sprintf(" LIMIT %d LOCK IN SHARE MODE", limit), func(value string) {
			now[value]++
			if now[value] <= key.before[value] {
				return
			}
			found.Example = cmp.Or(found.Example, "a row of "+key.Table+" would be left in which "+key.describe(value))
			if key.Table == f.table && !key.missing[value] {
				key.missing[value], found.IsFurther = true, true
			}
		})
		if err != nil {
			return found, err
		}
	}
	return found, nil
}

func (f *Finder) eachOrphan(ctx context.Context, key *foreignKey, ending string, use func(value string)) error {
	var values, joins, tests []string
	for i, name := range key.Columns {
		child, parent := "child."+shards.Quote(name), "parent."+shards.Quote(key.Referred[i])
		joins, tests = append(joins, parent+" = "+child), append(tests, child+" IS NOT NULL", parent+" IS NULL")
		if key.isBinary[i] {
			child = "HEX(" + child + ")"
		} else if key.isPadded[i] {
			child += " + 0"
		}
		values = append(values, child)
	}
	fields, into := make([][]byte, len(values)), make([]any, len(values))
	for i := range fields {
		into[i] = &fields[i]
	}
	err := f.session.Rows(ctx, "SELECT "+strings.Join(values, ", ")+" FROM "+key.Table+" AS child LEFT JOIN "+key.Parent+" AS parent ON "+
		strings.Join(joins, " AND ")+" WHERE "+strings.Join(tests, " AND ")+ending, nil, func(rows *sql.Rows) error {
		err := rows.Scan(into...)
		use(key.join(fields))
		return err
	})
	if conn.IsCode(err, conn.CodeTableDenied, conn.CodeColumnDenied) {
		other := key.Table
		if other == f.table {
			other = key.Parent
		}
		return f.session.DB.Refuse(fmt.Sprintf("%s refers to itself, so stageload must check the foreign key %s; run GRANT SELECT ON %s TO %s",
			f.table, shards.Quote(key.Name), other, conn.QuoteUser(f.session.User)))
	}
	return err
}

// Refuse says why one of some staged rows would be an orphan, by what the searches so far have found, or returns "".
func (f *Finder) Refuse(columns []shards.Column, rows []byte) string {
	for _, key := range f.keys {
		var positions []int
		for _, name := range key.Columns {
			positions = append(positions, shards.Layout{Columns: columns}.ColumnIndex(name))
		}
		if len(key.missing) == 0 || slices.Contains(positions, -1) {
			continue
		}
		values := make([][]byte, len(positions))
		for row := range bytes.Lines(rows) {
			fields := chunk.ParseRow(row)
			for i, at := range positions {
				values[i] = fields[at]
			}
			isNull := func(value []byte) bool { return value == nil }
			if value := key.join(values); key.missing[value] && !slices.ContainsFunc(values, isNull) {
				return key.describe(value)
			}
		}
	}
	return ""
}

// join writes a key's values as a message may show them.
func (key *foreignKey) join(values [][]byte) string {
	quoted := make([]string, len(values))
	for i, value := range values {
		if key.isBinary[i] {
			value = bytes.ToLower(value)
		}
		quoted[i] = strconv.Quote(string(value))
	}
	return strings.Join(quoted, ", ")
}

func (key *foreignKey) describe(value string) string {
	return fmt.Sprintf("%s is %s, for which the foreign key %s finds no row in %s", strings.Join(key.Columns, ", "), value, shards.Quote(key.Name), key.Parent)
}
