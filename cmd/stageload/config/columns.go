package config

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml/ast"

	"stageload/shards"
	"stageload/stage/specs"
	"stageload/transform/setup"
)

// columnsKey is a key of a job file that is no flag: a list of names, or of mappings with
// the keys below.
const columnsKey = "columns"

// valueName is the key of a computed column's expression.
const valueName = "value"

// columnKey is a key of a column. Get returns the values that set would take to give a column
// what it has, and none for the default.
type columnKey struct {
	name string
	many bool
	set  func(c *specs.Column, value string) error
	get  func(c *specs.Column) []string
}

var columnKeys = []columnKey{
	{name: "name",
		set: func(c *specs.Column, v string) error { c.Name = v; return shards.CheckName(v) },
		get: func(c *specs.Column) []string { return []string{c.Name} }},
	{name: "type", set: setColumnType, get: getColumnType},
	{name: "source",
		set: func(c *specs.Column, v string) (err error) { c.Source.Field, err = parseText(v); return err },
		get: func(c *specs.Column) []string { return unless(c.Source.Field, "", c.Name) }},
	{name: valueName,
		set: func(c *specs.Column, v string) (err error) { c.Source.Value, err = parseText(v); return err },
		get: func(c *specs.Column) []string { return unless(c.Source.Value, "") }},
	{name: "layout",
		set: func(c *specs.Column, v string) error { c.Source.Layout = v; return nil },
		get: func(c *specs.Column) []string { return unless(c.Source.Layout, "") }},
	{name: "nulls", many: true,
		set: func(c *specs.Column, v string) error { c.Source.Nulls = append(c.Source.Nulls, v); return nil },
		get: func(c *specs.Column) []string { return c.Source.Nulls }},
	valueKey("default", func(c *specs.Column) **string { return &c.Source.Default }),
	valueKey("constant", func(c *specs.Column) **string { return &c.Source.Constant }),
	{name: "decimal-comma",
		set: func(c *specs.Column, v string) (err error) {
			c.Source.DecimalComma, err = parseBool(v)
			c.Source.DecimalPoint = !c.Source.DecimalComma
			return err
		},
		get: func(c *specs.Column) []string {
			if !c.Source.DecimalComma && !c.Source.DecimalPoint {
				return nil
			}
			return []string{strconv.FormatBool(c.Source.DecimalComma)}
		}},
	{name: "thousands",
		set: func(c *specs.Column, v string) error { c.Source.Thousands = v; return specs.CheckThousands(v) },
		get: func(c *specs.Column) []string { return unless(c.Source.Thousands, "") }},
	{name: "bits",
		set: func(c *specs.Column, v string) (err error) {
			c.Source.Bits, err = specs.ParseBitSpelling(v)
			return err
		},
		get: func(c *specs.Column) []string { return unless(string(c.Source.Bits), "") }},
	{name: "bytes",
		set: func(c *specs.Column, v string) (err error) {
			c.Source.Bytes, err = specs.ParseByteSpelling(v)
			return err
		},
		get: func(c *specs.Column) []string { return unless(string(c.Source.Bytes), "") }},
	switchKey("booleans", func(c *specs.Column) *bool { return &c.Source.Booleans }),
	switchKey("swap-uuid", func(c *specs.Column) *bool { return &c.Source.SwapUUID }),
	switchKey("round", func(c *specs.Column) *bool { return &c.Source.Round }),
	switchKey("cut", func(c *specs.Column) *bool { return &c.Source.Cut }),
}

// valueKey is a key whose value may be empty.
func valueKey(name string, field func(*specs.Column) **string) columnKey {
	return columnKey{name: name,
		set: func(c *specs.Column, v string) error { *field(c) = &v; return nil },
		get: func(c *specs.Column) []string {
			if *field(c) == nil {
				return nil
			}
			return []string{**field(c)}
		}}
}

func switchKey(name string, field func(*specs.Column) *bool) columnKey {
	return columnKey{name: name,
		set: func(c *specs.Column, v string) (err error) { *field(c), err = parseBool(v); return err },
		get: func(c *specs.Column) []string { return unless(strconv.FormatBool(*field(c)), "false") }}
}

// unless returns a list of one value, or of none if that is one of the defaults.
func unless(value string, defaults ...string) []string {
	if slices.Contains(defaults, value) {
		return nil
	}
	return []string{value}
}

func getColumnType(c *specs.Column) []string {
	switch {
	case c.Type == (shards.Type{}):
		return nil
	case c.NotNull:
		return []string{c.Type.String() + " NOT NULL"}
	default:
		return []string{c.Type.String()}
	}
}

var nullability = regexp.MustCompile(`(?i)\s+(NOT\s+)?NULL\s*$`)

func setColumnType(c *specs.Column, text string) (err error) {
	if m := nullability.FindStringSubmatch(text); m != nil {
		c.NotNull, text = m[1] != "", strings.TrimSuffix(text, m[0])
	}
	c.Type, err = shards.ParseType(text)
	return err
}

func (f *jobFile) parseColumns(node ast.Node) error {
	list, ok := node.(*ast.SequenceNode)
	if !ok || len(list.Values) == 0 {
		return fmt.Errorf("%s: %s: give a list, like the one that stageload init writes", where(f.path, node), columnsKey)
	}
	for _, item := range list.Values {
		c, err := f.parseColumn(item)
		if err != nil {
			return err
		}
		if c.IsAllFields() && slices.ContainsFunc(f.columns, specs.Column.IsAllFields) {
			return fmt.Errorf("%s: %q is there twice; remove one", where(f.path, item), specs.AllFields)
		}
		f.columns = append(f.columns, c)
	}
	return nil
}

func (f *jobFile) parseColumn(item ast.Node) (c specs.Column, err error) {
	c.Name, _ = scalar(item)
	if mapping, ok := item.(*ast.MappingNode); ok {
		for _, entry := range mapping.Values {
			if err := setColumnKey(&c, entry); err != nil {
				return c, fmt.Errorf("%s: %s: %w", where(f.path, entry.Key), entry.Key.GetToken().Value, err)
			}
			if keyOf(entry) == valueName {
				f.origins = append(f.origins, setup.Origin{Expression: c.Source.Value, Place: whereExactly(f.path, entry.Value) + ": " + valueName})
			}
		}
	}
	hasField, hasConstant := c.Source.Field != "", c.Source.Constant != nil
	if c.Name == "" || hasField && hasConstant || c.Source.Value != "" && (hasField || hasConstant) {
		return c, fmt.Errorf(`%s: a column needs a name, and may have one of a source, a constant and a value`, where(f.path, item))
	}
	return c, nil
}

func setColumnKey(c *specs.Column, entry *ast.MappingValueNode) error {
	var names []string
	for _, key := range columnKeys {
		names = append(names, key.name)
		if key.name != keyOf(entry) {
			continue
		}
		values, err := scalars(entry.Value, key.many)
		for i := 0; i < len(values) && err == nil; i++ {
			err = key.set(c, values[i])
		}
		return err
	}
	return errors.New("a column has no such key; choose from " + strings.Join(names, ", ") + ", and quote a type or a value that has a comma")
}
