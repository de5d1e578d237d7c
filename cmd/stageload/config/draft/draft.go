// Package draft writes the job file that init makes: its settings in sections, examples for those
// that are missing, and the suggested columns. Package config says which keys there are, and reads the file back.
package draft

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"stageload/cmd/stageload/job/suggest"
	"stageload/shards/rule"
	"stageload/stage/specs"
	"stageload/transform/setup"
)

// Draft is a job file in the making.
type Draft struct {
	ShardParams, DatabaseParams rule.Params

	outline  Outline
	settings map[string]Entry
	columns  []suggest.Column
	remarks  []string // on the columns
}

// Outline says which keys a job file has, and in what order.
type Outline struct {
	// General, Reading and Tables name the settings of the first three sections. Any others follow by name.
	General, Reading, Tables []string
	// Column returns the keys that describe a column.
	Column func(*specs.Column) []Entry
}

// Entry is a key and its values, as they would be typed.
type Entry struct {
	Name  string
	Texts []string
	Many  bool // it is written as a list
}

func (e Entry) String() string { return e.Name + ": " + yamlValue(e.Texts, e.Many) }

// New returns a draft with no settings or columns.
func New(outline Outline) *Draft {
	return &Draft{outline: outline, settings: map[string]Entry{}}
}

// examples stand in comments for the settings that a job does not have.
var examples = map[string]string{
	"inputs":      `["logs/*.gz"]`,
	"dsn":         "mysql://user:password@host/database",
	"format":      "auto",
	"timezone":    "Europe/Berlin  # of times that name no zone",
	"table":       setup.DefaultTable,
	"primary-key": "a,b  # without one, rows get an id from their file and line",
	"index":       `[a, "b,c"]`,
}

// String returns the job file.
func (d *Draft) String() string {
	var b strings.Builder
	rest := maps.Clone(d.settings)
	write := func(names []string) {
		for _, name := range names {
			if entry, isSet := rest[name]; isSet {
				fmt.Fprintln(&b, entry)
			} else if examples[name] != "" {
				fmt.Fprintf(&b, "# %s: %s\n", name, examples[name])
			}
			delete(rest, name)
		}
	}
	b.WriteString("# A stageload job. Try it with: stageload plan --dry-run --config FILE\n# Any flag may be a key here.\n\n")
	write(d.outline.General)
	b.WriteString("\n# How to read the inputs.\n")
	write(d.outline.Reading)
	b.WriteString("\n# The tables.\n")
	write(d.outline.Tables)
	b.WriteString(paramLines("shard-params", d.ShardParams) + paramLines("database-params", d.DatabaseParams))
	if len(rest) > 0 {
		b.WriteString("\n# How to stage and load.\n")
	}
	write(slices.Sorted(maps.Keys(rest)))

	b.WriteString("\n# A value that does not fit its type makes its line a reject. A column may also have nulls, a\n" +
		"# default or a constant, and round: true or cut: true to allow values to be altered.\n")
	for _, remark := range d.remarks {
		fmt.Fprintf(&b, "# %s\n", oneLine(remark))
	}
	if len(d.columns) == 0 {
		return b.String() + "# Without columns, a run takes them from the table.\n"
	}
	b.WriteString("columns:\n")
	for _, c := range d.columns {
		b.WriteString(d.columnLine(c))
	}
	return b.String()
}

func (d *Draft) columnLine(c suggest.Column) string {
	var keys []string
	for _, entry := range d.outline.Column(&c.Column) {
		keys = append(keys, entry.String())
	}
	line := "- {" + strings.Join(keys, ", ") + "}"
	if c.IsAllFields() {
		line = "- " + strconv.Quote(c.Name)
	}
	if c.Off {
		line = "# " + line
	}
	if c.Note != "" {
		line += "  # " + oneLine(c.Note)
	}
	return "  " + line + "\n"
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

var plainYAML = regexp.MustCompile(`^(?:[A-Za-z_][\w().]*(?: \w+)*|0|[1-9]\d{0,17})$`)

// yamlValue writes a list if many values are allowed, and otherwise the one value, in quotes unless
// it reads the same bare.
func yamlValue(texts []string, many bool) string {
	if !many && plainYAML.MatchString(texts[0]) && !strings.EqualFold(texts[0], "null") {
		return texts[0]
	}
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = strconv.Quote(text)
	}
	if !many {
		return quoted[0]
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

func paramLines(key string, p rule.Params) (text string) {
	for _, param := range p.Given() {
		text += "  " + param.Name + ": " + yamlValue(param.Texts, param.Many) + "\n"
	}
	if text == "" {
		return ""
	}
	return key + ":\n" + text
}
