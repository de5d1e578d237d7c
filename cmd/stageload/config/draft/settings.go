package draft

import (
	"fmt"
	"slices"
	"strings"

	"stageload/cmd/stageload/job/suggest"
	"stageload/loadinfile/conn"
	"stageload/loadinfile/markers"
	"stageload/stage/specs"
	"stageload/transform/setup"
)

// Set gives a setting its values, unless there are none.
func (d *Draft) Set(setting Entry) {
	if len(setting.Texts) > 0 {
		d.settings[setting.Name] = setting
	}
}

// SetText gives a setting its one value, unless that is empty.
func (d *Draft) SetText(name, text string) {
	if text != "" {
		d.Set(Entry{Name: name, Texts: []string{text}})
	}
}

// Take writes down suggested columns, and the settings that go with them.
func (d *Draft) Take(suggested *suggest.Result) {
	d.columns, d.remarks = suggested.Columns, suggested.Remarks
	if suggested.Sample != nil {
		d.setReading(suggested.Sample.Spec.InputFormat)
	}
	if suggested.Reading != nil {
		d.setStatement(*suggested.Reading, suggested.OnDuplicate)
	}
	if suggested.SkipsBadRows {
		d.SetText("skip-bad-rows", "true")
	}
	d.SetText("fields", strings.Join(suggested.Fields, ","))
	d.SetText("primary-key", strings.Join(suggested.PrimaryKey, ","))
	d.SetText("table-timezone", suggested.TableZone)
	d.Set(Entry{Name: "ignore-fields", Texts: suggested.Ignored, Many: true})
	if _, isSet := d.settings["no-create"]; suggested.HasTable && !isSet {
		d.SetText("no-create", "true")
	}
}

// setReading writes down what a sample has shown.
func (d *Draft) setReading(r specs.InputFormat) {
	switch r.Format {
	case specs.FormatTemplate:
		delete(d.settings, "format")
		d.Set(Entry{Name: "log-format", Texts: append([]string{r.LogFormat}, r.FurtherLogFormats...), Many: len(r.FurtherLogFormats) > 0})
	case specs.FormatPattern:
	default:
		d.SetText("format", r.Format)
	}
	d.SetDialect(r.Dialect)
}

// setStatement writes down what a LOAD DATA statement says, in place of any other way to read the inputs.
func (d *Draft) setStatement(s setup.Settings, rule markers.OnDuplicate) {
	for _, name := range d.outline.Reading {
		if !slices.Contains([]string{"where", "timezone", "ignore-fields"}, name) {
			delete(d.settings, name)
		}
	}
	d.SetText("table", s.Table)
	d.SetText("format", s.Format)
	d.SetText("encoding", s.Encoding)
	d.SetDialect(s.Dialect)
	d.SetText("set", s.Statement.Set)
	d.SetText("character-set", s.Statement.Charset)
	if s.Statement.Set != "" {
		d.SetText("collation", s.Statement.Collation)
	}
	if rule != markers.FailOnDuplicate {
		d.SetText("on-duplicate", rule.String())
	}
}

// SetDialect writes down the parts of a dialect that are set.
func (d *Draft) SetDialect(dialect specs.Dialect) {
	for name, text := range map[string]*string{
		"fields-terminated-by": dialect.FieldsTerminatedBy, "fields-enclosed-by": dialect.FieldsEnclosedBy, "fields-escaped-by": dialect.FieldsEscapedBy,
		"lines-starting-by": dialect.LinesStartingBy, "lines-terminated-by": dialect.LinesTerminatedBy,
	} {
		if text != nil {
			d.Set(Entry{Name: name, Texts: []string{escapeSeparator(*text)}})
		}
	}
	if dialect.IgnoreLines != nil {
		d.SetText("ignore-lines", fmt.Sprint(*dialect.IgnoreLines))
	}
}

var separatorEscapes = map[byte]string{'\\': `\\`, '\t': `\t`, '\n': `\n`, '\r': `\r`}

// escapeSeparator spells a separator in ASCII, as its flag takes it. YAML cannot hold every byte.
func escapeSeparator(text string) string {
	var b strings.Builder
	for _, c := range []byte(text) {
		switch {
		case separatorEscapes[c] != "":
			b.WriteString(separatorEscapes[c])
		case c < ' ' || c > '~':
			fmt.Fprintf(&b, `\x%02x`, c)
		default:
			b.WriteByte(c)
		}
	}
	return b.String()
}

// DropPasswords takes the passwords out of a setting's DSNs, and leaves out a setting in which
// it cannot tell them from the rest. It returns a warning if it did either.
func (d *Draft) DropPasswords(name string) (warning string) {
	given := d.settings[name]
	dsns := slices.Clone(given.Texts)
	for i, dsn := range dsns {
		dsns[i] = withoutPassword(dsn)
		if db, err := conn.ParseServerDSN(dsns[i]); err != nil || db.Login.Password.Secret != "" {
			delete(d.settings, name)
			return name + " is left out, as it may hold a password; copy it into the new job file"
		}
	}
	if slices.Equal(dsns, given.Texts) {
		return ""
	}
	d.Set(Entry{Name: name, Texts: dsns, Many: given.Many})
	return name + " is written without its password; give that with password-file, or in ~/.my.cnf"
}

// withoutPassword drops all between the colon after a DSN's user and its last @.
func withoutPassword(dsn string) string {
	end := strings.LastIndexByte(dsn, '@')
	start := 0
	if scheme, _, found := strings.Cut(dsn, "://"); found && !strings.ContainsAny(scheme, ":@") {
		start = len(scheme) + len("://")
	}
	if end < start {
		return dsn
	}
	user, _, _ := strings.Cut(dsn[start:end], ":")
	return dsn[:start] + user + dsn[end:]
}
