package serve

import (
	"slices"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"

	"stageload/transform/statement"
)

// settings are what a client has set, as far as that bears on a LOAD DATA.
type settings struct {
	database string
	// speaksUTF8 says that its statements are in UTF-8.
	speaksUTF8 bool
	// databaseCharset is that of a file whose statement names none, and timeZone that of its times. Each may be "".
	databaseCharset, timeZone string
}

func newSettings(database string, collationID uint16) settings {
	// These are the collations of utf8mb3 and utf8mb4 that a handshake can name.
	isUTF8 := slices.Contains([]uint16{33, 45, 46, 76, 83}, collationID) || 192 <= collationID && collationID <= 247 || collationID == 255
	return settings{database: database, speaksUTF8: isUTF8}
}

// harmless are the variables that clients set, and that change nothing in what a LOAD DATA stores.
var harmless = []string{
	"character_set_results", "interactive_timeout", "net_read_timeout", "net_write_timeout", "session_track_schema", "session_track_state_change",
	"session_track_system_variables", "sql_auto_is_null", "sql_notes", "sql_select_limit", "transaction_isolation", "unique_checks", "wait_timeout",
}

// plainModes are the parts of sql_mode under which statements are read, and values computed, as by default.
var plainModes = []string{
	"", "ERROR_FOR_DIVISION_BY_ZERO", "NO_AUTO_CREATE_USER", "NO_ENGINE_SUBSTITUTION", "NO_ZERO_DATE", "NO_ZERO_IN_DATE", "ONLY_FULL_GROUP_BY",
	"STRICT_ALL_TABLES", "STRICT_TRANS_TABLES", "TRADITIONAL",
}

// set takes what follows SET. Either all of it holds, or none.
func (c *session) set(r *statement.Reader) error {
	changed, autocommits := c.settings, c.client.IsAutoCommit()
	for more := true; more; more = r.Accept(",") {
		name, value := readSetting(r)
		if name == "autocommit" {
			autocommits = !slices.Contains([]string{"0", "OFF", "FALSE"}, strings.ToUpper(value))
		} else {
			changed.set(r, name, value)
		}
	}
	if err := r.Finish(); err != nil {
		return err
	}
	c.settings = changed
	c.client.UnsetStatus(mysql.SERVER_STATUS_AUTOCOMMIT)
	if autocommits {
		c.client.SetStatus(mysql.SERVER_STATUS_AUTOCOMMIT)
		c.hasUncommitted = false
	}
	return nil
}

func (s *settings) set(r *statement.Reader, name, value string) {
	isPlain := func(mode string) bool { return slices.Contains(plainModes, strings.ToUpper(mode)) }
	isOther := func(mode string) bool { return !isPlain(mode) }
	switch {
	case name == "names" || name == "character_set_client":
		s.speaksUTF8 = strings.HasPrefix(strings.ToLower(value), "utf8")
	case name == "character_set_database":
		s.databaseCharset = strings.ToLower(value)
	case name == "time_zone":
		s.timeZone = value
	case name == "sql_mode" && slices.ContainsFunc(strings.Split(value, ","), isOther):
		r.Refuse("it reads statements only as MySQL does by default, and not under the sql_mode %q; leave that out", value)
	case name != "sql_mode" && !slices.Contains(harmless, name):
		r.Refuse("the variable %.64q would not reach the databases; leave it out", name)
	}
}

// readSetting takes one variable and its value. The name is in lower case.
func readSetting(r *statement.Reader) (name, value string) {
	r.Accept("SESSION", "LOCAL")
	switch {
	case r.Accept("NAMES"):
		value = r.NameOrString()
		if r.Accept("COLLATE") {
			r.NameOrString()
		}
		return "names", value
	case r.Accept("CHARSET"):
		return "character_set_client", r.NameOrString()
	case r.Accept("CHARACTER"):
		r.Expect("SET")
		return "character_set_client", r.NameOrString()
	case r.Accept("TRANSACTION"):
		r.Expect("ISOLATION", "LEVEL")
		for r.Accept("READ", "REPEATABLE", "COMMITTED", "UNCOMMITTED", "SERIALIZABLE") {
			continue
		}
		return "transaction_isolation", ""
	case r.IsAt("GLOBAL", "PERSIST", "PERSIST_ONLY"):
		r.Refuse("it has no global variables, and local_infile is on already; leave that out")
	case r.Peek().Kind == statement.UserVariable:
		r.Refuse("a session has no variables of its own; write the value into the statement")
	case r.Peek().Kind == statement.SystemVariable:
		name = variableName(r.Take())
	default:
		name = strings.ToLower(r.Name())
	}
	if !r.Accept("=", ":=") {
		r.Lack("=")
	}
	return name, readValue(r)
}

// readValue takes a literal or a word, or a CONCAT of those, by which drivers add to a variable.
func readValue(r *statement.Reader) (value string) {
	if !r.Accept("CONCAT") {
		return readPlainValue(r)
	}
	r.Expect("(")
	for more := true; more; more = r.Accept(",") {
		value += readPlainValue(r)
	}
	r.Expect(")")
	return value
}

// readPlainValue returns "" for DEFAULT, and for a variable.
func readPlainValue(r *statement.Reader) string {
	switch kind := r.Peek().Kind; {
	case r.IsAt("DEFAULT") || kind == statement.SystemVariable:
		r.Take()
		return ""
	case kind == statement.Number:
		return r.Take().Value
	default:
		return r.NameOrString()
	}
}
