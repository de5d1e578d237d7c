package shards

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The fields of a template. A number may have a width, as in {shard:4}.
const (
	tableField    = "table"
	shardField    = "shard"
	localField    = "local" // the shard's number within its database
	databaseField = "database"
)

var templateField = regexp.MustCompile(`\{(table)\}|\{(shard|local|database)(?::(0?[1-9]))?\}`)

// hasField reports whether the template has a field.
func (t Topology) hasField(field string) bool { return strings.Contains(t.Template, "{"+field) }

// TableName returns the name of a shard's table. With no template it is zero-padded to equal
// width, and bare when there is only one.
func (l Layout) TableName(shard int) string {
	template := l.Routing.Topology.Template
	switch {
	case template != "":
		return templateField.ReplaceAllStringFunc(template, func(field string) string { return l.fieldValue(field, shard) })
	case l.Routing.Shards == 1:
		return l.Table
	default:
		return l.Table + "_" + l.Suffix(shard)
	}
}

// fieldValue returns what a field of the template stands for in a shard's name.
func (l Layout) fieldValue(field string, shard int) string {
	m, number := templateField.FindStringSubmatch(field), shard
	switch m[1] + m[2] {
	case tableField:
		return l.Table
	case databaseField:
		number = l.databaseOf(shard)
	case localField:
		number = l.localNumber(shard)
	}
	width, _ := strconv.Atoi(m[3]) // 0 if there is none
	return fmt.Sprintf("%0*d", width, number)
}

// databaseOf returns a shard's database, where the layout fixes their number.
func (l Layout) databaseOf(shard int) int { return l.Database(shard, l.Routing.Databases()) }

// localNumber counts the lower shards in the same database.
func (l Layout) localNumber(shard int) (number int) {
	databases := l.Routing.Databases()
	own := l.Database(shard, databases)
	for lower := range shard {
		if l.Database(lower, databases) == own {
			number++
		}
	}
	return number
}

// Suffix returns a shard's number, padded to the width of the last one.
func (l Layout) Suffix(shard int) string {
	return fmt.Sprintf("%0*d", len(strconv.Itoa(l.Routing.Shards-1)), shard)
}

func (l Layout) repeatsNames() bool {
	t := l.Routing.Topology
	return t.Template != "" && !t.hasField(shardField) && !t.hasField(databaseField) && l.Routing.Databases() > 1
}

// Label tells a shard's table from all others: by its name and, where databases have tables of
// the same name, its database's number, as in t_order@1.
func (l Layout) Label(shard int) string {
	if l.repeatsNames() {
		return l.TableName(shard) + "@" + strconv.Itoa(l.databaseOf(shard))
	}
	return l.TableName(shard)
}

// CheckTable reports a text that is no table's name or label.
func (l Layout) CheckTable(text string) error {
	for shard := range l.Routing.Shards {
		if l.TableName(shard) == text || l.Label(shard) == text {
			return nil
		}
	}
	return fmt.Errorf("no table is named %q; the stage feeds %s", text, l.TableRange())
}

// TableRange names all the tables in a few words.
func (l Layout) TableRange() string {
	if l.Routing.Shards == 1 {
		return l.Label(0)
	}
	return l.Label(0) + " to " + l.Label(l.Routing.Shards-1)
}

// checkNames makes sure that each shard has a table of its own, which MySQL can name.
func (l Layout) checkNames() error {
	t := l.Routing.Topology
	switch {
	case t.Template == "":
		return checkTableName("--table", l.Table, l.TableName(0))
	case strings.ContainsAny(templateField.ReplaceAllString(t.Template, ""), "{}"):
		return fmt.Errorf("--table-template: %q has a field other than {table}, {shard}, {local} and {database}, or a width unlike {shard:4}", t.Template)
	case l.Routing.Databases() == 0 && (t.hasField(localField) || t.hasField(databaseField)):
		return errors.New("--table-template: {local} and {database} need --databases or --database-map")
	}
	shards := map[string]int{}
	for shard := range l.Routing.Shards {
		name := l.TableName(shard)
		if err := checkTableName("--table-template", l.Table, name); err != nil {
			return err
		}
		label := name + "@" + strconv.Itoa(l.databaseOf(shard))
		if other, taken := shards[label]; taken {
			return fmt.Errorf("--table-template: shards %d and %d would both be the table %s of one database; add {local} or {shard}", other, shard, name)
		}
		shards[label] = shard
	}
	return nil
}

func checkTableName(flag, stem, name string) error {
	if err := cmp.Or(CheckName(stem), CheckName(name)); err != nil {
		return fmt.Errorf("%s: %w", flag, err)
	}
	if strings.HasPrefix(strings.ToLower(name), "stageload_") {
		return fmt.Errorf("%s: names that start with stageload_ are kept for the marker tables; choose another", flag)
	}
	return nil
}

// maxName is the length of MySQL's longest identifier, in characters.
const maxName = 64

// CheckName reports why MySQL would not take name as an identifier, however it is quoted.
func CheckName(name string) error {
	unusable := func(r rune) bool { return unicode.IsControl(r) || r == utf8.RuneError || r > 0xFFFF }
	switch {
	case name == "" || strings.HasSuffix(name, " "):
		return fmt.Errorf("the name %q is empty or ends in a space", name)
	case utf8.RuneCountInString(name) > maxName:
		return fmt.Errorf("the name %q is longer than MySQL's %d characters", name, maxName)
	case strings.ContainsFunc(name, unusable):
		return fmt.Errorf("the name %q has a character that MySQL does not allow in names", name)
	}
	return nil
}
