package catalog

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"stageload/loadinfile/conn"
	"stageload/shards"
)

// Index is a plain or SPATIAL index, as SHOW CREATE TABLE writes it. The server lists
// those in the order of their creation, after the unique ones and before the FULLTEXT ones.
type Index struct {
	Name string
	Text string // such as KEY `name` (`a`(10),`b` DESC) COMMENT 'why'
}

const quotedName = "`((?:[^`]|``)+)`"

var (
	// Line breaks in comments and strings are escaped, so only a name could hold one.
	indexLine  = regexp.MustCompile(`^ *((?:SPATIAL )?KEY ` + quotedName + ` \(.*[^,]),?$`)
	identifier = regexp.MustCompile(quotedName)
)

// ParseIndexes picks the definitions out of the lines of a CREATE TABLE.
func ParseIndexes(lines string) (indexes []Index) {
	for line := range strings.SplitSeq(lines, "\n") {
		if m := indexLine.FindStringSubmatch(line); m != nil {
			indexes = append(indexes, Index{Name: unquote(m[2]), Text: m[1]})
		}
	}
	return indexes
}

func unquote(name string) string { return strings.ReplaceAll(name, "``", "`") }

// ReadIndexes returns a table's plain and SPATIAL indexes, in the order of their creation.
func ReadIndexes(ctx context.Context, s *conn.Session, table string) ([]Index, error) {
	var create string
	_, err := s.Row(ctx, "SHOW CREATE TABLE "+s.DB.Qualify(table), nil, new(string), &create)
	return ParseIndexes(create), err
}

// HasLineBreaks reports whether a name would keep the table's definition from being read by line.
func (info *Table) HasLineBreaks() bool {
	breaks := func(name string) bool { return strings.Contains(name, "\n") }
	return slices.ContainsFunc(info.IndexNames, breaks) ||
		slices.ContainsFunc(info.Columns, func(c Column) bool { return breaks(c.Name) })
}

// garbledString finds a string in an expression that SHOW CREATE TABLE may not have written
// truly: it turns each byte that it cannot show into a question mark.
var garbledString = regexp.MustCompile(`'.*(\?|[^[:ascii:]])`)

// Rebuildable returns the indexes that can be made again from their definitions, in their order.
// That rules out a garbled one, and all before it.
func Rebuildable(indexes []Index) []Index {
	for i, index := range slices.Backward(indexes) {
		if garbledString.MatchString(identifier.ReplaceAllString(index.withoutComment(), "")) {
			return indexes[i+1:]
		}
	}
	return indexes
}

func (index Index) withoutComment() string {
	head, _, _ := strings.Cut(index.Text, " COMMENT '")
	return head
}

// IsPlain reports whether the index is not SPATIAL.
func (index Index) IsPlain() bool { return strings.HasPrefix(index.Text, "KEY") }

// HasSameName ignores letter case, like MySQL.
func (index Index) HasSameName(other Index) bool {
	return strings.EqualFold(index.Name, other.Name)
}

// Columns returns the columns that the index names, also within expressions.
func (index Index) Columns() (columns shards.Index) {
	for i, m := range identifier.FindAllStringSubmatch(index.withoutComment(), -1) {
		if i > 0 { // the first is the index's own name
			columns = append(columns, unquote(m[1]))
		}
	}
	return columns
}
