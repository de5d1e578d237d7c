package suggest

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"stageload/loadinfile/catalog"
	"stageload/shards"
	"stageload/stage/specs"
	"stageload/transform/statement"
)

// Every chunk has all of the stage's columns. So one that a statement leaves out gets its default by SET.

func (f *statementFitter) fillOmitted() error {
	var filled []statement.Assignment
	for _, c := range f.told.Columns {
		if f.named[strings.ToLower(c.Name)] || !takesField(c) {
			continue
		}
		value, err := f.omittedValue(c)
		if err != nil {
			return err
		}
		filled = append(filled, statement.Assignment{Column: c.Name, Text: value})
	}
	f.set = append(filled, f.set...) // so that the statement's own SET may read them
	return nil
}

func (f *statementFitter) omittedValue(c specs.Column) (string, error) {
	have := f.target.Table.Column(c.Name)
	switch {
	case c.Dropped:
		return "NULL", nil
	case f.statement.MustNameAll:
		return "", refuse("it leaves out %s, whose default would overwrite what the table has; name the column, or give serve --overwrite-absent", c.Name)
	case c.Source.Default != nil || have == nil && !c.NotNull:
		return "NULL", nil
	case have == nil || have.Required:
		return "", errNoDefault(c.Name)
	case f.isLeftToServer(*have):
		return "", refuse("it leaves out %s, which the stage loads and only the server can fill; name the column, "+
			"or give serve another --stage and --task for statements without it", c.Name)
	case f.defaultOf(*have) != "NULL" && (c.Source.Value != "" || c.Source.Nulls != nil):
		return "", refuse("it leaves out %s, whose default the job's `value` or `nulls` might change; name the column, or give it a `default` in the job file", c.Name)
	default:
		return f.defaultOf(*have), nil
	}
}

func errNoDefault(column string) error {
	return refuse("it leaves out %s, which is NOT NULL and has no default; name the column, or give it a value with SET", column)
}

// isLeftToServer reports whether only the server could fill a column that a statement leaves out.
func (f *statementFitter) isLeftToServer(c catalog.DescribedColumn) bool {
	return c.AutoIncrement || f.defaultOf(c) == ""
}

var (
	nowSyntax = regexp.MustCompile(`(?i)^(?:current_timestamp|now)(?:\(([0-6]?)\))?$`)
	// zeroDateSyntax matches a date with a part that is zero, which no chunk holds.
	zeroDateSyntax = regexp.MustCompile(`^'?(?:0000|\d{4}-(?:\d\d-)?00)\b`)
)

// defaultOf returns a column's default as SET takes it, or "" if it is not known exactly. In information_schema,
// a character past U+FFFF becomes a question mark, bytes may be cut at a zero, a FLOAT has six digits, and a
// TIMESTAMP is in the zone of the session that made it.
func (f *statementFitter) defaultOf(c catalog.DescribedColumn) string {
	d, kind := f.statement.Defaults.Column(c.Name), c.Type.Kind
	text, now := d.Value.String, nowSyntax.FindStringSubmatch(d.Value.String)
	isDated := kind == shards.Date || kind == shards.DateTime || kind == shards.Year
	if !d.IsSQL {
		text = statement.QuoteString(text)
	}
	switch {
	case d.Varies:
		return ""
	case !d.Value.Valid || text == "NULL":
		return "NULL"
	case d.IsSQL && now != nil && !f.statement.Now.IsZero() && (kind == shards.DateTime || kind == shards.Timestamp):
		digits, _ := strconv.Atoi(cmp.Or(now[1], "0")) // the pattern has checked them
		seconds := fmt.Sprintf("%d.%09d", f.statement.Now.Unix(), f.statement.Now.Nanosecond())
		return "FROM_UNIXTIME(" + strings.TrimSuffix(seconds[:len(seconds)-9+digits], ".") + ")"
	case !isLiteral(text) || strings.Contains(text, "?") || c.Type.IsBinary() && text != "''":
		return ""
	case kind == shards.Timestamp || kind == shards.Float && strings.Trim(text, "'0.") != "" || isDated && zeroDateSyntax.MatchString(text):
		return ""
	default:
		return text
	}
}

func isLiteral(text string) bool {
	r := statement.NewReader(strings.TrimPrefix(text, "-"))
	kind := r.Take().Kind
	return (kind == statement.String || kind == statement.Number || kind == statement.Bytes) && r.Finish() == nil
}
