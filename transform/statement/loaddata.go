package statement

import (
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"stageload/stage/specs"
)

// LoadData is what a LOAD DATA statement says.
type LoadData struct {
	IsLocal  bool
	File     string
	Modifier Modifier
	// Database is "" if the table's name has none.
	Database, Table string
	// Charset is in lower case, or "" if the statement names none.
	Charset string
	// Dialect has all the options of FIELDS, LINES and IGNORE, with MySQL's defaults for those that are left out.
	Dialect specs.Dialect
	// Fields is the column list, or nil. A variable is in lower case, and starts with @.
	Fields []string
	Set    []Assignment
}

// Modifier is what a statement says of duplicates.
type Modifier string

// The modifiers. A statement may have neither.
const (
	Ignore  Modifier = "IGNORE"
	Replace Modifier = "REPLACE"
)

// ParseLoadData reads a whole statement.
func ParseLoadData(text string) (LoadData, error) {
	r := NewReader(text)
	load := r.LoadData()
	return load, r.Finish()
}

// LoadData takes a statement, from its first word on.
func (r *Reader) LoadData() (load LoadData) {
	r.Expect("LOAD")
	if r.IsAt("XML", "INDEX") {
		r.Refuse("it has no LOAD %s, only LOAD DATA", strings.ToUpper(r.Peek().Value))
	}
	r.Expect("DATA")
	r.Accept("LOW_PRIORITY", "CONCURRENT") // neither means anything to InnoDB
	r.Accept("FROM")
	load.IsLocal = r.Accept("LOCAL")
	r.Expect("INFILE")
	if r.Peek().Kind != String {
		r.Lack("the file's name in quotes")
	}
	load.File = r.Take().Value
	if r.IsAt(string(Ignore), string(Replace)) {
		load.Modifier = Modifier(strings.ToUpper(r.Take().Value))
	}
	r.Expect("INTO", "TABLE")
	if load.Table = r.Name(); r.Accept(".") {
		load.Database, load.Table = load.Table, r.Name()
	}
	if r.IsAt("PARTITION") {
		r.Refuse("it puts each row into its own partition; leave out PARTITION")
	}
	load.Charset = r.charset()
	load.Dialect = r.dialect()
	load.Fields = r.columnList()
	if r.Accept("SET") {
		load.Set = r.assignments()
	}
	return load
}

func (r *Reader) charset() string {
	if r.Accept("CHARACTER", "CHAR") {
		r.Expect("SET")
	} else if !r.Accept("CHARSET") {
		return ""
	}
	return strings.ToLower(r.NameOrString())
}

// option is a clause like TERMINATED BY.
type option struct {
	keyword string
	value   *string
}

func (r *Reader) dialect() specs.Dialect {
	d := specs.Dialect{
		FieldsTerminatedBy: new("\t"), FieldsEnclosedBy: new(""), FieldsEscapedBy: new(`\`),
		LinesStartingBy: new(""), LinesTerminatedBy: new("\n"), IgnoreLines: new(0),
	}
	if r.Accept("FIELDS", "COLUMNS") {
		r.options(option{"TERMINATED", d.FieldsTerminatedBy}, option{"ENCLOSED", d.FieldsEnclosedBy}, option{"ESCAPED", d.FieldsEscapedBy})
	}
	if r.Accept("LINES") {
		r.options(option{"STARTING", d.LinesStartingBy}, option{"TERMINATED", d.LinesTerminatedBy})
	}
	if r.Accept("IGNORE") {
		lines, err := strconv.Atoi(r.Peek().Value)
		if r.Peek().Kind != Number || err != nil || lines > math.MaxInt32 {
			r.Lack("a number of lines")
		}
		r.Take()
		if *d.IgnoreLines = lines; !r.Accept("LINES", "ROWS") {
			r.Lack("LINES")
		}
	}
	return d
}

// options takes one or more clauses, in any order.
func (r *Reader) options(all ...option) {
	for isFirst := true; ; isFirst = false {
		if r.Accept("OPTIONALLY") && !r.IsAt("ENCLOSED") { // which only matters when MySQL writes
			r.Lack("ENCLOSED")
		}
		var value *string
		for _, o := range all {
			if r.IsAt(o.keyword) {
				value = o.value
			}
		}
		if value == nil {
			if isFirst {
				r.Lack("TERMINATED BY, or another option")
			}
			return
		}
		r.Take()
		r.Expect("BY")
		*value = r.separator()
	}
}

func (r *Reader) separator() string {
	switch t := r.Peek(); {
	case t.Kind != String && t.Kind != Bytes:
		r.Lack("a text in quotes")
	case !utf8.ValidString(t.Value):
		r.Refuse("the separator %.40q is not UTF-8; export the file with one in ASCII", t.Value)
	}
	return r.Take().Value
}

func (r *Reader) columnList() (fields []string) {
	if !r.Accept("(") || r.Accept(")") {
		return nil
	}
	for more := true; more; more = r.Accept(",") {
		if r.Peek().Kind == UserVariable {
			fields = append(fields, r.variable())
		} else {
			fields = append(fields, r.column())
		}
		r.limit(len(fields), "fields")
	}
	r.Expect(")")
	return fields
}

// longestList is as many columns as a table may have.
const longestList = 4096

// limit refuses a list that has grown too long.
func (r *Reader) limit(length int, what string) {
	if length > longestList {
		r.Refuse("it has more than %d %s", longestList, what)
	}
}

// variable takes a user variable, and returns its name as a field's.
func (r *Reader) variable() string {
	return specs.VariableMark + strings.ToLower(r.Take().Value)
}

func (r *Reader) column() string {
	name := r.Name()
	if strings.HasPrefix(name, specs.VariableMark) || !utf8.ValidString(name) {
		r.Refuse("the name of the column %.64q starts like a variable's, or is not UTF-8", name)
	}
	if r.IsAt(".") {
		r.Refuse("it takes the name of a column alone; leave out the %.64q before it", name)
	}
	return name
}
