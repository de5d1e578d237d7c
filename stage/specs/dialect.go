package specs

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// DialectName is the program whose way of writing csv or tsv the inputs have.
type DialectName string

// The values of --dialect. Excel gives the same values as no name does.
const (
	Postgres     DialectName = "postgres"
	PostgresText DialectName = "postgres-text"
	Spark        DialectName = "spark"
	Hive         DialectName = "hive"
	Excel        DialectName = "excel"
)

// ParseDialectName reads the value of --dialect.
func ParseDialectName(text string) (DialectName, error) {
	if name := DialectName(strings.ToLower(text)); slices.Contains([]DialectName{Postgres, PostgresText, Spark, Hive, Excel}, name) {
		return name, nil
	}
	return "", errors.New("give postgres, postgres-text, spark, hive or excel; for MySQL's own files, use --format mysql")
}

// Dialect says how a data file is written. An option that is nil has the default of the named program, or else of the format.
type Dialect struct {
	Name     DialectName `json:"name,omitempty"`
	NoHeader *bool       `json:"no_header,omitempty"`
	// Null is the text that stands for NULL in every field, with its quotes if it has any.
	Null *string `json:"null,omitempty"`

	// These are the options of LOAD DATA.
	FieldsTerminatedBy *string `json:"fields_terminated_by,omitempty"`
	FieldsEnclosedBy   *string `json:"fields_enclosed_by,omitempty"`
	FieldsEscapedBy    *string `json:"fields_escaped_by,omitempty"`
	LinesStartingBy    *string `json:"lines_starting_by,omitempty"`
	LinesTerminatedBy  *string `json:"lines_terminated_by,omitempty"`
	IgnoreLines        *int    `json:"ignore_lines,omitempty"`
}

// Over returns d, with the options that it leaves open taken from base.
func (d Dialect) Over(base Dialect) Dialect {
	return Dialect{
		Name:               cmp.Or(d.Name, base.Name),
		NoHeader:           cmp.Or(d.NoHeader, base.NoHeader),
		Null:               cmp.Or(d.Null, base.Null),
		FieldsTerminatedBy: cmp.Or(d.FieldsTerminatedBy, base.FieldsTerminatedBy),
		FieldsEnclosedBy:   cmp.Or(d.FieldsEnclosedBy, base.FieldsEnclosedBy),
		FieldsEscapedBy:    cmp.Or(d.FieldsEscapedBy, base.FieldsEscapedBy),
		LinesStartingBy:    cmp.Or(d.LinesStartingBy, base.LinesStartingBy),
		LinesTerminatedBy:  cmp.Or(d.LinesTerminatedBy, base.LinesTerminatedBy),
		IgnoreLines:        cmp.Or(d.IgnoreLines, base.IgnoreLines),
	}
}

// LacksHeader reports whether the first line of a csv or tsv file is a row.
func (d Dialect) LacksHeader() bool {
	return *cmp.Or(d.NoHeader, new(d.Name == PostgresText || d.Name == Hive))
}

// withoutDefaults drops the options that only name what a stage does anyway. They settle a doubt, and change no value.
func (d Dialect) withoutDefaults(f InputFormat) Dialect {
	was := f.Dialect
	if d.LacksHeader() == was.LacksHeader() || f.Format == "mysql" {
		d.NoHeader = was.NoHeader
	}
	if was.Name == "" && d.Name == Excel {
		d.Name = ""
	}
	if was.Null == nil && was.Name == Spark && is(d.Null, "") {
		d.Null = nil
	}
	if was.FieldsEnclosedBy == nil && f.Format != "mysql" && is(d.FieldsEnclosedBy, `"`) {
		d.FieldsEnclosedBy = nil
	}
	if f.Format == "mysql" {
		d.Null = unlessDefault(d.Null, was.Null, `\N`)
		d.FieldsEnclosedBy = unlessDefault(d.FieldsEnclosedBy, was.FieldsEnclosedBy, "")
		d.FieldsEscapedBy = unlessDefault(d.FieldsEscapedBy, was.FieldsEscapedBy, `\`)
		d.LinesTerminatedBy = unlessDefault(d.LinesTerminatedBy, was.LinesTerminatedBy, "\n")
	}
	if f.Format == "mysql" || was.LacksHeader() {
		d.IgnoreLines = unlessDefault(d.IgnoreLines, was.IgnoreLines, 0)
	}
	return d
}

// unlessDefault drops an option that has the default, if the stage did not set it.
func unlessDefault[T comparable](option, was *T, fallback T) *T {
	if was == nil && is(option, fallback) {
		return nil
	}
	return option
}

func is[T comparable](option *T, value T) bool { return option != nil && *option == value }

// DialectOption is one of a dialect's options. Its value is quoted, or "" if it is not set.
type DialectOption struct{ Flag, Value string }

// Options lists all the options, always in the same order.
func (d Dialect) Options() []DialectOption {
	return []DialectOption{
		{Flag: "dialect", Value: string(d.Name)},
		option("no-header", d.NoHeader),
		option("null", d.Null),
		option("fields-terminated-by", d.FieldsTerminatedBy),
		option("fields-enclosed-by", d.FieldsEnclosedBy),
		option("fields-escaped-by", d.FieldsEscapedBy),
		option("lines-starting-by", d.LinesStartingBy),
		option("lines-terminated-by", d.LinesTerminatedBy),
		option("ignore-lines", d.IgnoreLines),
	}
}

func option[T string | int | bool](flag string, value *T) DialectOption {
	if value == nil {
		return DialectOption{Flag: flag}
	}
	return DialectOption{Flag: flag, Value: fmt.Sprintf("%#v", *value)}
}
