// Package mysqldump reads the .sql file that mysqldump --tab writes beside a table's rows.
package mysqldump

import (
	"bytes"
	"cmp"
	"regexp"
	"strings"

	"stageload/shards"
	"stageload/stage/specs"
)

// MaxSize is how much of a .sql file is read. Only triggers follow the table.
const MaxSize = 4 << 20

// SHOW CREATE TABLE puts each column on a line of its own, and escapes the newlines in texts.
const (
	name    = "`(?:[^`]|``)+`|\"(?:[^\"]|\"\")+\"|[^\\s`\"]+"
	literal = `'(?:[^'\\]|\\.|'')*'`
)

var (
	tableSyntax   = regexp.MustCompile(`(?ms)^CREATE TABLE (?:IF NOT EXISTS )?(` + name + `) \(\r?\n(.*?)^\)([^\n]*)`)
	columnSyntax  = regexp.MustCompile(`(?m)^  (` + name + `) ([a-z][a-z0-9]*(?:\((?:` + literal + `|[^')])*\))?(?: unsigned)?(?: zerofill)?)([^\n]*)`)
	literalSyntax = regexp.MustCompile(literal)
	charsetSyntax = regexp.MustCompile(`(?:CHARACTER SET |CHARSET=)(\w+)`)
	namesSyntax   = regexp.MustCompile(`(?m)^/\*!\d+ SET NAMES (\w+)`)
	// MySQL 9.6 escapes the bytes of a BIT, and these servers do not. Where the version is unknown, reading escapes
	// is the safe guess, since it gives a value of the wrong size if there were none.
	unescapedBits = regexp.MustCompile(`(?m)^-- Server version\s+(?:[5-8]\.|.*MariaDB)`)
	namedServer   = regexp.MustCompile(`(?m)^-- Server version\s`)
	// keywords start the lines that are no columns.
	keywords = regexp.MustCompile(`^(?:PRIMARY|UNIQUE|KEY|FULLTEXT|SPATIAL|VECTOR|CONSTRAINT|PERIOD)$`)
	textType = regexp.MustCompile(`^(?:\w*char|\w*text|enum|set)\b`)
)

// Table is a dumped table.
type Table struct {
	Name string
	specs.Dump
	// HidesZone says that a TIMESTAMP is InUTC only by default, since --compact has left out the settings.
	HidesZone bool
}

// Parse reads a .sql file. It reports false for any other than one of mysqldump --tab that has a table.
func Parse(sql []byte) (Table, bool) {
	found := tableSyntax.FindSubmatchIndex(sql)
	if found == nil {
		return Table{}, false
	}
	top, body, options := sql[:found[0]], sql[found[4]:found[5]], sql[found[6]:found[7]]
	// Only a dump that may have INSERT statements sets this mode.
	if !bytes.Contains(top, []byte("SET @saved_cs_client")) || bytes.Contains(top, []byte("NO_AUTO_VALUE_ON_ZERO")) {
		return Table{}, false
	}
	namesUTC := bytes.Contains(top, []byte("SET TIME_ZONE='+00:00'"))
	isCompact := !namesUTC && !bytes.Contains(top, []byte("@OLD_SQL_MODE"))
	t := Table{Name: unquote(string(sql[found[2]:found[3]]))}
	for _, m := range columnSyntax.FindAllStringSubmatch(string(body), -1) {
		if keywords.MatchString(m[1]) {
			continue
		}
		sqlType, attributes := m[2], literalSyntax.ReplaceAllString(m[3], "")
		c := specs.DumpColumn{
			Column:    shards.Column{Name: unquote(m[1])},
			Generated: strings.Contains(attributes, " GENERATED ALWAYS AS "),
			InUTC:     (namesUTC || isCompact) && strings.HasPrefix(sqlType, "timestamp"),
		}
		c.Type, _ = shards.ParseType(sqlType) // a type that stageload lacks stays zero
		t.HidesZone = t.HidesZone || c.InUTC && isCompact
		if c.Type.Kind == shards.Bit {
			c.NotNull, c.IsUnescaped = strings.Contains(attributes, " NOT NULL"), unescapedBits.Match(top)
			c.IsEscaped = !c.IsUnescaped && namedServer.Match(top)
		}
		if textType.MatchString(sqlType) {
			// Rows are converted only if --default-character-set is given, and otherwise each column has its own.
			c.Charset = unlessUTF8(cmp.Or(unlessUTF8(first(namesSyntax, string(top))), first(charsetSyntax, attributes), first(charsetSyntax, string(options))))
		}
		t.Columns = append(t.Columns, c)
	}
	return t, t.Columns != nil
}

func first(syntax *regexp.Regexp, text string) string {
	if m := syntax.FindStringSubmatch(text); m != nil {
		return m[1]
	}
	return ""
}

func unlessUTF8(charset string) string {
	if strings.HasPrefix(charset, "utf8") || charset == "ascii" || charset == "binary" {
		return ""
	}
	return charset
}

func unquote(name string) string {
	if quote := name[:1]; quote == "`" || quote == `"` {
		return strings.ReplaceAll(name[1:len(name)-1], quote+quote, quote)
	}
	return name
}
