package serve

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"

	"stageload/cmd/stageload/job"
	"stageload/transform/statement"
)

// This file answers the SELECT and SHOW statements by which clients learn of the server and of their last load.

var errUnknownVariable = errors.New("stageload has no such system variable")

// cell is a value of a result: a string, an int64, or nil for NULL. The protocol's library takes them so.
type cell = any

type variable struct {
	name  string
	value cell
}

// variables lists those that drivers ask for, by name.
func (c *session) variables() []variable {
	idle, autocommit := int64(c.server.options.IdleTimeout.Seconds()), int64(0)
	if c.client.IsAutoCommit() {
		autocommit = 1
	}
	const charset, collation, isolation = "utf8mb4", "utf8mb4_general_ci", "REPEATABLE-READ"
	const no, yes = int64(0), int64(1)
	return []variable{
		{"auto_increment_increment", yes}, {"autocommit", autocommit},
		{"character_set_client", charset}, {"character_set_connection", charset}, {"character_set_results", charset}, {"character_set_server", charset},
		{"collation_connection", collation}, {"collation_server", collation},
		{"init_connect", ""}, {"interactive_timeout", idle}, {"license", ""}, {"local_infile", yes}, {"lower_case_table_names", no},
		{"max_allowed_packet", int64(statement.MaxBytes)}, {"max_connections", int64(c.server.options.MaxConnections)}, {"max_error_count", int64(job.MostListed)},
		{"net_buffer_length", int64(16 << 10)}, {"net_read_timeout", idle}, {"net_write_timeout", int64(writeTimeout.Seconds())},
		{"performance_schema", no}, {"query_cache_size", no}, {"query_cache_type", "OFF"}, {"read_only", no}, {"socket", ""},
		{"sql_auto_is_null", no}, {"sql_mode", "STRICT_TRANS_TABLES"}, {"system_time_zone", "UTC"}, {"time_zone", cmp.Or(c.timeZone, "SYSTEM")},
		{"transaction_isolation", isolation}, {"transaction_read_only", no}, {"tx_isolation", isolation}, {"tx_read_only", no},
		{"version", version}, {"version_comment", "stageload, which takes only LOAD DATA LOCAL INFILE"},
		{"wait_timeout", idle}, {"warning_count", c.warnings.count},
	}
}

// variableName drops the scope of a system variable.
func variableName(t statement.Token) string {
	name := strings.ToLower(t.Value)
	return strings.TrimPrefix(strings.TrimPrefix(name, "session."), "local.")
}

// selectValues takes what follows SELECT, which has no table.
func (c *session) selectValues(r *statement.Reader) (*mysql.Result, error) {
	var names []string
	var row []cell
	var unknown error
	for more := true; more; more = r.Accept(",") {
		name := r.Spelling(func() {
			value, err := c.selectValue(r)
			row, unknown = append(row, value), cmp.Or(unknown, err)
		})
		if r.Accept("AS") {
			name = r.NameOrString()
		}
		names = append(names, name)
	}
	rows := limited(r, [][]cell{row})
	if r.Peek().Kind != statement.End && !r.IsAt(";") {
		refuseQuery(r)
	}
	return table(names, rows, cmp.Or(r.Finish(), unknown))
}

func (c *session) selectValue(r *statement.Reader) (cell, error) {
	switch t := r.Peek(); {
	case t.Kind == statement.SystemVariable:
		name, all := strings.TrimPrefix(variableName(r.Take()), "global."), c.variables()
		if at := slices.IndexFunc(all, func(v variable) bool { return v.name == name }); at >= 0 {
			return all[at].value, nil
		}
		return nil, fmt.Errorf("%w as %.64q; ask a database for it", errUnknownVariable, name)
	case t.Kind == statement.Number && len(t.Value) == 1: // as pools test a connection
		return strconv.ParseInt(r.Take().Value, 10, 64)
	case r.IsAt("$$"): // by which the mysql client asks whether the server has dollar quotes
		r.Lack("a value")
	case r.IsAt("DATABASE", "SCHEMA", "USER", "CURRENT_USER", "VERSION", "CONNECTION_ID", "ROW_COUNT"):
		name := strings.ToUpper(r.Take().Value)
		if r.Accept("(") {
			r.Expect(")")
			return c.call(name), nil
		}
	}
	refuseQuery(r)
	return nil, nil
}

func (c *session) call(function string) cell {
	switch function {
	case "USER", "CURRENT_USER":
		return c.client.GetUser() + "@%"
	case "VERSION":
		return version
	case "CONNECTION_ID":
		return int64(c.client.ConnectionID())
	case "ROW_COUNT":
		return c.rowCount
	}
	if c.database == "" {
		return nil
	}
	return c.database
}

// show takes what follows SHOW.
func (c *session) show(r *statement.Reader) (*mysql.Result, error) {
	var rows [][]cell
	r.Accept("SESSION", "GLOBAL")
	switch onlyErrors := r.IsAt("ERRORS"); {
	case r.Accept("WARNINGS", "ERRORS"):
		for _, w := range c.warnings.listed {
			if !onlyErrors || w.level == levelError {
				rows = append(rows, []cell{w.level, int64(w.code), w.message})
			}
		}
		rows = limited(r, rows)
		return table([]string{"Level", "Code", "Message"}, rows, r.Finish())
	case r.Accept("COUNT"):
		r.Expect("(", "*", ")", "WARNINGS")
		return table([]string{"@@session.warning_count"}, [][]cell{{c.warnings.count}}, r.Finish())
	case r.Accept("VARIABLES"):
		pattern := "%"
		if r.Accept("LIKE") {
			pattern = strings.ToLower(r.NameOrString())
		}
		for _, v := range c.variables() {
			if isLike, _ := path.Match(likeAsGlob.Replace(pattern), v.name); isLike { // a pattern that is no glob fits no name
				rows = append(rows, []cell{v.name, shown(v)})
			}
		}
		return table([]string{"Variable_name", "Value"}, rows, r.Finish())
	}
	refuseQuery(r)
	return nil, r.Finish()
}

var likeAsGlob = strings.NewReplacer(`\_`, "_", "_", "?", "%", "*")

// shown returns a value as SHOW VARIABLES has it.
func shown(v variable) string {
	if !slices.Contains([]string{"autocommit", "local_infile", "performance_schema", "read_only"}, v.name) {
		return fmt.Sprint(v.value)
	}
	if v.value == int64(0) {
		return "OFF"
	}
	return "ON"
}

// limited applies a LIMIT, if one is next.
func limited(r *statement.Reader, rows [][]cell) [][]cell {
	number := func() int {
		n, err := strconv.Atoi(r.Peek().Value)
		if err != nil || r.Peek().Kind != statement.Number {
			r.Lack("a number")
			return 0
		}
		r.Take()
		return n
	}
	if !r.Accept("LIMIT") {
		return rows
	}
	count := number()
	if r.Accept(",") {
		rows, count = rows[min(count, len(rows)):], number()
	}
	return rows[:min(count, len(rows))]
}

// table returns a result of some rows, unless their statement has an error.
func table(names []string, rows [][]cell, err error) (*mysql.Result, error) {
	if err != nil {
		return nil, err
	}
	set, err := mysql.BuildSimpleTextResultset(names, rows)
	return mysql.NewResult(set), err
}
