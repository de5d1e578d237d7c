package suggest

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"stageload/loadinfile/catalog"
	"stageload/shards"
	"stageload/stage"
	"stageload/stage/specs"
	"stageload/transform/setup"
	"stageload/transform/shape"
	"stageload/transform/statement"
)

// ErrUnknownColumn marks a statement that names a column which there is not.
var ErrUnknownColumn = errors.New("unknown column")

// Statement is a LOAD DATA statement, with all that its meaning depends on.
type Statement struct {
	statement.LoadData
	Defaults catalog.Defaults
	// Now is the time for a column whose default is CURRENT_TIMESTAMP. It is zero for a job file, which is run at other times.
	Now time.Time
	// MustNameAll refuses to give a staged column its default, which would overwrite what the table has.
	MustNameAll bool
}

// Fit returns the settings under which a job reads a file as the statement says. A job without columns takes those
// that the statement names from its table. Staged is the spec of a stage that has rows, or zero.
func (s Statement) Fit(target Target, staged specs.Spec) (setup.Settings, error) {
	f := statementFitter{statement: s, target: target, staged: staged, told: target.Settings.WithoutReading(), named: map[string]bool{}}
	for _, step := range []func() error{f.chooseColumns, f.readFields, f.readSet, f.addTableColumns, f.fillOmitted, f.chooseCharset} {
		if err := step(); err != nil {
			return f.told, err
		}
	}
	f.told.Format, f.told.Dialect, f.told.Statement.Set = "mysql", s.Dialect, statement.FormatSet(f.set)
	return f.told, nil
}

// statementFitter builds the settings for one statement.
type statementFitter struct {
	statement Statement
	target    Target
	staged    specs.Spec

	told setup.Settings
	// followsTable says that the columns are the table's, and not the job's own.
	followsTable bool
	// named has the columns that get a value from the statement, in lower case.
	named map[string]bool
	set   []statement.Assignment
}

// leftOutVariable takes the fields that fill no column.
const leftOutVariable = specs.VariableMark + "left_out"

// lineIDName matches the names that stageload's id may get.
var lineIDName = regexp.MustCompile(`(?i)^(line_)*id$`)

func refuse(format string, args ...any) error {
	return fmt.Errorf("%w: %s", statement.ErrUnsupported, fmt.Sprintf(format, args...))
}

func (f *statementFitter) chooseColumns() error {
	isLive := !f.staged.IsUndecided()
	switch {
	case slices.ContainsFunc(f.told.Columns, specs.Column.IsAllFields):
		return fmt.Errorf("%w: a statement has no fields of its own for \"*\" to stand for; list the columns in the job file, as stageload init --dsn does", setup.ErrSettings)
	case f.told.Columns != nil:
	case isLive && f.staged.FromTable == nil:
		f.told.Columns = setup.OwnColumns(f.staged)
	case f.target.Table.Info == nil:
		return fmt.Errorf("%w: there is no table %s to take the columns from; create it, check --table, --shards and --dsn, or list `columns` in a job file",
			stage.ErrRefused, f.target.Name)
	default:
		f.followsTable, f.told.FromTable = true, new(specs.FromTable)
		for _, c := range setup.OwnColumns(f.staged) {
			if c.Column = followColumn(c.Column, f.staged.Layout, f.target.Table); c.Dropped {
				f.told.FromTable.Ignored = append(f.told.FromTable.Ignored, c.Name)
			}
			f.told.Columns = append(f.told.Columns, c)
		}
	}
	return nil
}

// own returns the job's column of a name, or nil.
func (f *statementFitter) own(name string) *specs.Column {
	if at := slices.IndexFunc(f.told.Columns, func(c specs.Column) bool { return strings.EqualFold(c.Name, name) }); at >= 0 {
		return &f.told.Columns[at]
	}
	return nil
}

// isLineID reports whether a column of a table that stageload made holds its id.
func (f *statementFitter) isLineID(name string) bool {
	info := f.target.Table.Info
	return info != nil && info.IsOurs() && f.own(name) == nil && lineIDName.MatchString(name)
}

// takesField reports whether a column of the job reads the field of its name, itself or in its expression.
func takesField(c specs.Column) bool { return c.Field() != "" || reads(c.Source.Value, c.Name) }

func reads(expression, field string) bool {
	if expression == "" {
		return false
	}
	names, _ := shape.FieldNames(expression) // the spec's checks report a fault
	return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, field) })
}

// allFields is the column list of a statement that has none.
func (f *statementFitter) allFields() (fields []string) {
	for _, c := range f.target.Table.Columns {
		if own := f.own(c.Name); !c.Invisible && !f.isLineID(c.Name) && (own == nil || takesField(*own)) {
			fields = append(fields, c.Name)
		}
	}
	for _, c := range f.told.Columns {
		if f.target.Table.Info == nil && takesField(c) {
			fields = append(fields, c.Name)
		}
	}
	return fields
}

func (f *statementFitter) readFields() error {
	fields := f.statement.Fields
	if fields == nil {
		fields = f.allFields()
	}
	for _, name := range fields {
		field, err := name, error(nil)
		switch have := f.target.Table.Column(name); {
		case strings.HasPrefix(name, specs.VariableMark):
		case have != nil && have.Generated || specs.IsAmongFields(f.target.Ignored, name):
			field = leftOutVariable
		case f.named[strings.ToLower(name)]:
			return fmt.Errorf("%w: the column list has %s twice", statement.ErrSyntax, name)
		default:
			field, err = f.name(name)
		}
		if err != nil {
			return err
		}
		f.told.Fields = append(f.told.Fields, field)
	}
	return nil
}

func (f *statementFitter) readSet() (err error) {
	for i, a := range f.statement.Set {
		isLast := !slices.ContainsFunc(f.statement.Set[i+1:], func(later statement.Assignment) bool { return strings.EqualFold(later.Column, a.Column) })
		switch isDefault := a.Value.Kind == statement.DefaultValue; {
		case isDefault && (!isLast || f.named[strings.ToLower(a.Column)]):
			return refuse("%s gets both a value and DEFAULT; read its field into a variable, as in (@unused)", a.Column)
		case isDefault && f.own(a.Column) == nil && f.target.Table.Column(a.Column) == nil:
			return fmt.Errorf("%w %s in SET", ErrUnknownColumn, shards.Quote(a.Column))
		case isDefault || specs.IsAmongFields(f.target.Ignored, a.Column):
			continue
		}
		if have := f.target.Table.Column(a.Column); have != nil && have.AutoIncrement && a.Value.Kind == statement.NullLiteral && !f.named[strings.ToLower(a.Column)] {
			continue // which asks for the next number, as leaving it out does
		}
		if a.Column, err = f.name(a.Column); err != nil {
			return err
		}
		f.set = append(f.set, a)
	}
	return nil
}

// name notes that the statement gives a column its values, and returns the name of that column's field.
func (f *statementFitter) name(column string) (string, error) {
	f.named[strings.ToLower(column)] = true
	own, have := f.own(column), f.target.Table.Column(column)
	isRead := func(c specs.Column) bool { return reads(c.Source.Value, column) }
	switch {
	case own != nil && takesField(*own) && !own.Dropped:
		return own.Name, nil
	case own != nil && !own.Dropped:
		return "", refuse("the job gives %s its values; read that field into a variable, as in (@unused)", own.Name)
	case slices.ContainsFunc(f.told.Columns, isRead) || reads(*cmp.Or(f.told.Where, &f.staged.Where), column) && have == nil:
		return column, nil
	case have == nil:
		return "", fmt.Errorf("%w %s; %s has no such column", ErrUnknownColumn, shards.Quote(column), f.target.Name)
	case !f.followsTable:
		return "", refuse("the job has no column %s; list it under `columns`, or read its field into a variable, as in (@unused)", have.Name)
	case have.Obstacle != "":
		return "", refuse("the column %s %s; leave it out, or read its field into a variable, as in (@unused)", have.Name, have.Obstacle)
	case f.staged.Layout.ColumnIndex(column) >= 0 || !f.staged.IsUndecided() && f.isLeftToServer(*have):
		return "", refuse("the stage's first upload left %s to the server, so later ones must too; leave it out, or give serve another --stage and --task", have.Name)
	default:
		return have.Name, nil
	}
}

// addTableColumns gives the job those of the table's columns that the statement names, and a new stage its key.
func (f *statementFitter) addTableColumns() error {
	if !f.followsTable {
		return nil
	}
	for _, c := range f.target.Table.Columns {
		// The line id would go into a plain column of its name, unless that is staged.
		hidesLineID := f.staged.IsUndecided() && lineIDName.MatchString(c.Name) && !c.AutoIncrement && c.Obstacle == "" && !f.isLineID(c.Name)
		switch {
		case f.own(c.Name) != nil:
		case f.named[strings.ToLower(c.Name)] || hidesLineID:
			f.told.Columns = append(f.told.Columns, specs.Column{Column: c.Column, Source: asLoadDataReads(c)})
		case f.isLineID(c.Name):
			f.told.StoresLineID = true
		case c.Required:
			return errNoDefault(c.Name)
		}
	}
	if f.told.Columns == nil {
		return refuse("it gives no column of %s a value", f.target.Name)
	}
	cannotSort := func(name string) bool {
		return !f.isLineID(name) && (f.own(name) == nil || f.own(name).Type.CheckKey() != nil)
	}
	if key := f.target.Table.PrimaryKey; f.staged.IsUndecided() && f.told.PrimaryKey == nil && !slices.ContainsFunc(key, cannotSort) {
		f.told.PrimaryKey = key
	}
	return nil
}

// asLoadDataReads says how the server would read a column's field, where a file might be doubted.
func asLoadDataReads(c catalog.DescribedColumn) (source specs.Source) {
	switch {
	case c.Type.Kind == shards.Bit:
		source.Bits = specs.BitsBytes
	case c.Type.IsBinary():
		source.Bytes = specs.BytesRaw
	case c.AutoIncrement: // The server would number the row, as it does for NULL.
		source.Nulls = []string{"0"}
	}
	return source
}
