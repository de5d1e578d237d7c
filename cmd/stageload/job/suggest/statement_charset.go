package suggest

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"stageload/shards"
	"stageload/transform/statement"
	"stageload/transform/statement/assign"
)

// chooseCharset settles the character set as the server would: the statement's, or else the database's.
func (f *statementFitter) chooseCharset() error {
	defaults, told := f.statement.Defaults, &f.told.Statement
	told.Charset, told.Collation = cmp.Or(defaults.Charset, "utf8mb4"), defaults.Collation
	if named := f.statement.Charset; named != "" {
		if named == "utf8" {
			named = "utf8mb3"
		}
		told.Charset, told.Collation = named, defaults.CollationOf(named)
	}
	if err := f.checkAssignedBytes(); err != nil {
		return err
	}
	switch told.Charset {
	case "binary":
		return f.useColumnsCharset()
	case "gbk":
		return f.decodeWhole()
	}
	return assign.CheckCharset(told.Charset)
}

// checkAssignedBytes refuses bytes for a column in latin1. The server would read them in that, and SET reads them as UTF-8.
func (f *statementFitter) checkAssignedBytes() error {
	for _, a := range f.set {
		if f.statement.Defaults.Column(a.Column).Charset == "latin1" && f.hasBytes(a.Value) {
			return refuse("SET gives bytes to %s, which is in latin1; write that text plainly, in the file or in quotes", a.Column)
		}
	}
	return nil
}

func (f *statementFitter) hasBytes(e statement.Expression) bool {
	switch e.Kind {
	case statement.BytesLiteral:
		return utf8.RuneCountInString(e.Text) < len(e.Text) || !utf8.ValidString(e.Text)
	case statement.Field:
		c := f.own(e.Text)
		return c != nil && c.Type.IsBinary()
	default:
		return e.Kind == statement.Call && e.Text == "UNHEX" || slices.ContainsFunc(e.Args, f.hasBytes)
	}
}

// useColumnsCharset is for the character set binary, under which each column takes the bytes as its own.
func (f *statementFitter) useColumnsCharset() error {
	var latin1, unicode string
	for _, c := range f.statement.Defaults.Columns {
		switch {
		case !f.named[strings.ToLower(c.Name)]:
		case c.Charset == "latin1":
			latin1 = c.Name
		case strings.HasPrefix(c.Charset, "utf8"):
			unicode = c.Name
		}
	}
	if latin1 != "" && unicode != "" {
		return refuse("under the character set binary, %s would be read as latin1 and %s as UTF-8; name the file's own character set", latin1, unicode)
	}
	if latin1 != "" {
		f.told.Statement.Charset = "latin1"
	}
	return nil
}

// decodeWhole is for a set in which a character may end in the byte of a separator or an escape. So the text is
// decoded before it is cut up, and no field's own bytes are left. SET knows that by the collation.
func (f *statementFitter) decodeWhole() error {
	told, d := &f.told.Statement, f.statement.Dialect
	if marks := *d.FieldsTerminatedBy + *d.LinesStartingBy + *d.LinesTerminatedBy; utf8.RuneCountInString(marks) < len(marks) {
		return refuse("with the character set %s, separators must be ASCII; convert the file to utf8mb4", told.Charset)
	}
	for _, c := range f.told.Columns {
		if (c.Type.IsBinary() || c.Type.Kind == shards.Bit) && slices.Contains(f.told.Fields, c.Name) {
			return refuse("with the character set %s, the column %s cannot take a field's own bytes; write them in hexadecimal, for UNHEX", told.Charset, c.Name)
		}
	}
	f.told.Encoding, told.Charset = told.Charset, "utf8mb4"
	return nil
}
