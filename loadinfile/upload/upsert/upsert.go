// Package upsert writes the statements of --on-duplicate update. LOAD DATA cannot update a row, so it fills a
// temporary table, from which INSERT ... ON DUPLICATE KEY UPDATE takes the rows in their order.
package upsert

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/markers"
	"stageload/loadinfile/target"
	"stageload/shards"
	"stageload/stage/ledger"
	"stageload/stage/specs"
)

const (
	// counter counts the rows that meet another. The rows affected cannot tell that, as an unchanged row counts 0,
	// a new one 1 and a changed one 2.
	counter = "@stageload_updated"
	// rekeyCounter counts those that change its Key.
	rekeyCounter = "@stageload_rekeyed"
)

// Upsert updates the rows of a table with those of one chunk.
type Upsert struct {
	Table  *target.Table
	Staged []shards.Column
	// Key is the stage's primary key if a row may be found by other bytes than it has there, and otherwise nil.
	Key       shards.Index
	Referrers Referrers
	// Absent has the staged columns that the rows' inputs lack.
	Absent []AbsentColumn
}

// AbsentColumn is a staged column that some inputs lack.
type AbsentColumn struct {
	Name  string
	Files []int
	// IsNull says that their rows have NULL there, and no default or computed value.
	IsNull bool
}

// FindAbsent returns the columns that the inputs of a part lack.
func FindAbsent(part *ledger.Manifest, sources []specs.Source) (absent []AbsentColumn) {
	for i, c := range part.Columns {
		column := AbsentColumn{Name: c.Name, IsNull: i < len(sources) && sources[i].Default == nil && sources[i].Value == ""}
		for _, input := range part.Assumptions.Absent {
			if slices.Contains(input.Columns, i) {
				column.Files = append(column.Files, input.File)
			}
		}
		if len(column.Files) > 0 {
			absent = append(absent, column)
		}
	}
	return absent
}

// ForFile returns the upsert for the rows of one input.
func (u Upsert) ForFile(file int) *Upsert {
	u.Absent = slices.DeleteFunc(slices.Clone(u.Absent), func(c AbsentColumn) bool { return !slices.Contains(c.Files, file) })
	return &u
}

// FromIncoming returns the statement that takes the rows after an arrival to a table, whose name is quoted.
func (u Upsert) FromIncoming(db *conn.Database, table string, after uint64) string {
	columns := shards.QuoteAll(stored(u.Table.Info, u.Staged))
	return fmt.Sprintf("INSERT INTO %s (%s) SELECT %[2]s FROM %s WHERE %s > %d ORDER BY %[4]s", table, columns, db.Qualify(Incoming), arrival, after) + u.Clause(table)
}

// Clause returns the end of an INSERT into a table, whose name is quoted.
//
// Its first assignment counts the row and tries the guards, while the row still has its old values. SQL has no
// expression that raises an error, but in strict mode a cast of words to a number does, and quotes them.
func (u Upsert) Clause(table string) string {
	row, names := pair{table}, stored(u.Table.Info, u.Staged)
	check := counter + " := " + counter + " + 1"
	if len(u.Key) > 0 {
		check = fmt.Sprintf("(%s) + (%s := %[2]s + (%s))", check, rekeyCounter, row.differ(u.Key...))
	}
	if guards := u.guards(row); len(guards) > 0 {
		var cases strings.Builder
		for i, g := range guards {
			fmt.Fprintf(&cases, " WHEN %s THEN '%s%d'", g.fails, guardLabel, i)
		}
		check = "(" + check + ") + CAST(CASE" + cases.String() + " ELSE '0' END AS SIGNED)"
	}
	assignments := []string{fmt.Sprintf("%s = IF(%s, %s, %[3]s)", row.existing(names[0]), check, row.staged(names[0]))}
	for _, name := range names {
		assignments = append(assignments, row.existing(name)+" = "+row.staged(name))
	}
	return " ON DUPLICATE KEY UPDATE " + strings.Join(assignments, ", ")
}

// Explain returns the guard that a server's message is about, if it is about one.
func (u Upsert) Explain(message string) (Guard, bool) {
	_, label, _ := strings.Cut(message, "'"+guardLabel)
	i, err := strconv.ParseUint(strings.TrimSuffix(label, "'"), 10, 16)
	if guards := u.guards(pair{}); err == nil && int(i) < len(guards) {
		return guards[i], true
	}
	return Guard{}, false
}

// Count returns how many rows have met another in the statements that send runs.
func Count(ctx context.Context, s *conn.Session, send func() error) (found markers.Duplicates, err error) {
	if err := s.Exec(ctx, "SET "+counter+" = 0, "+rekeyCounter+" = 0"); err != nil {
		return found, err
	}
	if err := send(); err != nil {
		return found, err
	}
	_, err = s.Row(ctx, "SELECT "+counter+", "+rekeyCounter, nil, &found.Updated, &found.Rekeyed)
	return found, err
}

// MatchKeys returns the unique keys by which a staged row finds the row to update: those that its values alone decide.
func MatchKeys(t *target.Table, staged []shards.Column) []shards.Index {
	u := Upsert{Table: t, Staged: staged}
	return slices.DeleteFunc(t.NaturalKeys(shards.Layout{Columns: staged}), u.lacksPartOf)
}

// follows reports whether a column's value comes from the staged row. An expression in a key has no name.
func (u Upsert) follows(name string) bool {
	c := u.Table.Info.Column(name)
	isSame := func(other string) bool { return strings.EqualFold(other, name) }
	return c == nil || c.IsGenerated() || slices.ContainsFunc(stored(u.Table.Info, u.Staged), isSame)
}

func (u Upsert) lacksPartOf(key shards.Index) bool {
	return slices.ContainsFunc(key, func(name string) bool { return !u.follows(name) })
}
