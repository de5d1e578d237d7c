package config

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"unicode/utf8"

	"stageload/stage/specs"
)

// dialectSettings say how data files are written. The stage records them too.
var dialectSettings = []*setting{
	{name: "dialect", usage: "the `PROGRAM` that wrote the csv or tsv: postgres, postgres-text, spark, hive or excel",
		set: into(func(c *Config) *specs.DialectName { return &c.Job.Transform.Settings.Dialect.Name }, specs.ParseDialectName)},
	{name: "no-header", usage: "read the first line of csv or tsv as a row, and the fields by their order", arity: none,
		set: into(func(c *Config) **bool { return &c.Job.Transform.Settings.Dialect.NoHeader }, pointerTo(parseBool))},
	{name: "null", usage: "the `TEXT` that stands for NULL in every field, like NULL or '\\N'", arity: onlyOne,
		set: func(c *Config, text string) error { c.Job.Transform.Settings.Dialect.Null = &text; return nil }},
	dialectSetting("fields-terminated-by", "the `TEXT` between fields, in csv, tsv and mysql", func(d *specs.Dialect) **string { return &d.FieldsTerminatedBy }),
	dialectSetting("fields-enclosed-by", "the `CHARACTER` that may quote a field", func(d *specs.Dialect) **string { return &d.FieldsEnclosedBy }),
	dialectSetting("fields-escaped-by", "the `CHARACTER` that escapes, in mysql and with a --dialect", func(d *specs.Dialect) **string { return &d.FieldsEscapedBy }),
	dialectSetting("lines-starting-by", "the `TEXT` before each row, in mysql", func(d *specs.Dialect) **string { return &d.LinesStartingBy }),
	dialectSetting("lines-terminated-by", "the `TEXT` after each row, in mysql", func(d *specs.Dialect) **string { return &d.LinesTerminatedBy }),
	{name: "ignore-lines", usage: "skip the first `N` lines of each input",
		set: into(func(c *Config) **int { return &c.Job.Transform.Settings.Dialect.IgnoreLines }, pointerTo(between(0, 1<<30)))},
	{name: "tz-utc", usage: "take the TIMESTAMP values of mysqldump --compact as UTC; false if it had --skip-tz-utc", arity: none,
		set: into(func(c *Config) **bool { return &c.Job.Transform.Settings.DumpInUTC }, pointerTo(parseBool))},
	{name: "total-rows", usage: "the `ACTION` for a row of csv or tsv that looks like a total: keep or skip", fallback: "set its input aside",
		set: into(func(c *Config) *specs.TotalRows { return &c.Job.Transform.Settings.TotalRows }, parseTotalRows)},
}

func dialectSetting(name, usage string, field func(*specs.Dialect) **string) *setting {
	return &setting{name: name, usage: usage,
		set: into(func(c *Config) **string { return field(&c.Job.Transform.Settings.Dialect) }, pointerTo(unescape))}
}

// sqlEscapes are those that such options have in a LOAD DATA statement.
var sqlEscapes = map[string]string{
	`\t`: "\t", `\n`: "\n", `\r`: "\r", `\0`: "\x00", `\b`: "\b", `\Z`: "\x1A", `\\`: `\`, `\'`: `'`, `\"`: `"`,
	`\`: `\`, // at the end of the text
}

var escapeSyntax = regexp.MustCompile(`(?s)\\(?:x[[:xdigit:]]{2}|[0-3][0-7]{2}|\d+|.?)`)

// unescape decodes SQL's escapes, and bytes in hexadecimal or octal as Hive and printf write them.
func unescape(text string) (string, error) {
	var unknown string
	text = escapeSyntax.ReplaceAllStringFunc(text, func(escape string) string {
		if decoded, ok := sqlEscapes[escape]; ok {
			return decoded
		}
		decoded, err := strconv.Unquote(`"` + escape + `"`)
		if err != nil || len(escape) != len(`\x01`) {
			unknown = cmp.Or(unknown, escape)
		}
		return decoded
	})
	switch {
	case unknown != "":
		return "", fmt.Errorf(`%s is no escape; use \t, \n, \r, \0, a byte like \x01 or \001, or \\ for a backslash`, unknown)
	case !utf8.ValidString(text):
		return "", errors.New("it is not UTF-8; give the character itself, and name the file's character set with --encoding")
	default:
		return text, nil
	}
}

func parseTotalRows(text string) (specs.TotalRows, error) {
	if choice := specs.TotalRows(text); choice == specs.KeepTotalRows || choice == specs.SkipTotalRows {
		return choice, nil
	}
	return "", errors.New("give keep or skip")
}
