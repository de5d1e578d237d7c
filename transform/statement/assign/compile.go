package assign

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"stageload/shards"
	"stageload/transform/statement"
	"stageload/transform/statement/assign/number"
)

// compiler turns the assignments of a statement into nodes, in their order.
type compiler struct {
	row     *row
	file    fileText
	zone    *time.Location
	columns []shards.Column
	// fields has the position of each field, by its name in lower case.
	fields   map[string]int
	hasValue []bool
	// unusual are those names that are not plain.
	unusual []string
}

func newCompiler(o Options) *compiler {
	c := &compiler{
		row: &row{}, file: fileTextOf(o.Statement), zone: cmp.Or(o.Zone, time.UTC), columns: o.Columns,
		fields: map[string]int{}, hasValue: make([]bool, len(o.Fields)),
	}
	for i, name := range o.Fields {
		c.fields[strings.ToLower(name)], c.hasValue[i] = i, i < o.Read
		if !plainName.MatchString(name) {
			c.unusual = append(c.unusual, strings.ToLower(name))
		}
	}
	return c
}

func (c *compiler) assignment(a statement.Assignment) (assignment, error) {
	field, isField := c.fields[strings.ToLower(a.Column)]
	if !isField {
		return assignment{}, errors.New("the column is not among the fields")
	}
	n, err := c.expression(a.Value)
	if err != nil {
		return assignment{}, err
	}
	stored, err := c.store(n, c.columns[field].Type)
	if err == nil && !readsField(a.Value) {
		_, err = stored.evaluate() // it would fail for every row
	}
	c.hasValue[field] = true
	return assignment{field, stored}, err
}

func readsField(e statement.Expression) bool {
	for _, arg := range e.Args {
		if readsField(arg) {
			return true
		}
	}
	return e.Kind == statement.Field
}

func (c *compiler) expression(e statement.Expression) (node, error) {
	switch e.Kind {
	case statement.Field:
		return c.field(e.Text)
	case statement.DefaultValue:
		return node{}, errors.New("DEFAULT is not known here; write the default's value")
	case statement.Call:
		args := make([]node, len(e.Args))
		for i, arg := range e.Args {
			var err error
			if args[i], err = c.expression(arg); err != nil {
				return node{}, err
			}
		}
		return c.call(e.Text, args)
	default:
		return literal(e)
	}
}

// call relies on package statement for the number of arguments.
func (c *compiler) call(name string, args []node) (node, error) {
	switch name {
	case "IF":
		return c.ifElse(args[0], args[1], args[2])
	case "NULLIF":
		return c.nullIf(args[0], args[1])
	case "CONCAT":
		return c.concat(args)
	case "TRIM", "LTRIM", "RTRIM":
		return c.trim(args, name != "RTRIM", name != "LTRIM")
	case "UNHEX":
		return c.unhex(args[0])
	case "STR_TO_DATE":
		return c.strToDate(args[0], args[1])
	case "FROM_UNIXTIME":
		return c.fromUnixTime(args)
	case "AND", "OR":
		return connective(args, name == "OR")
	case "NOT":
		return not(args[0])
	case "IS NULL":
		return isNull(args[0]), nil
	case "IN":
		return c.in(args)
	case "=", "<=>", "<>", "<", "<=", ">", ">=":
		return c.comparison(name, args)
	}
	switch op, isOperator := number.Operators[name]; {
	case !isOperator:
		return node{}, fmt.Errorf("%s is not supported", name)
	case len(args) == 1:
		return c.row.negation(args[0])
	default:
		return c.row.arithmetic(op, args)
	}
}

// each converts every one of some nodes.
func each(nodes []node, convert func(node) (node, error)) (converted []node, err error) {
	converted = make([]node, len(nodes))
	for i, n := range nodes {
		if converted[i], err = convert(n); err != nil {
			return nil, err
		}
	}
	return converted, nil
}
