package suggest

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"stageload/loadinfile/catalog"
	"stageload/shards"
	"stageload/stage"
	"stageload/stage/specs"
	"stageload/transform/convert"
	"stageload/transform/encode/doubt"
	"stageload/transform/setup"
)

// Target is a table that exists, and what is known of the job that is to load it.
type Target struct {
	Name     string
	Shards   int // how many such tables there are
	Table    catalog.Description
	Settings setup.Settings
	Ignored  []string // fields that are not to be loaded
	// Unread has the sample's fields that no column takes, if the job has chosen its columns.
	Unread []string
	// Staged is the layout of the rows that the job has staged for the table, or nil.
	Staged *shards.Layout
	// InFolders, if set, reports whether Hive's folders give the inputs a field.
	InFolders func(name string) bool
}

// Fit replaces the columns with those of a table. Each field that matches one is loaded into it,
// or refused by name. The job's own columns stay as they are.
func (r *Result) Fit(target Target) error {
	m := newColumnMatcher(r, target)
	err := m.fit(target)
	r.Ignored, r.HasTable = m.ignored, true
	return err
}

func (m *columnMatcher) fit(target Target) error {
	r, told, table, staged := m.result, target.Settings, target.Table, target.Staged
	if err := m.findFields(target); err != nil {
		return err
	}
	r.Columns = nil
	extends, hasAll := staged != nil, slices.ContainsFunc(told.Columns, specs.Column.IsAllFields)
	for _, c := range told.Columns {
		if extends || !c.IsAllFields() { // otherwise the table says which fields are wanted
			m.keep(c)
		}
	}
	for _, c := range table.Columns {
		if isAmongAll := extends && hasAll && staged.ColumnIndex(c.Name) >= 0; !isAmongAll && !r.loads(c.Name) {
			m.add(c)
		}
	}
	if len(m.refusals) > 0 {
		return fmt.Errorf("%w: %w", stage.ErrRefused, errors.Join(m.refusals...))
	}
	if !extends || !hasAll {
		m.noteUnused()
	}
	if extends { // A stage keeps its key and zone, and takes only nullable columns.
		for i := len(told.Columns); i < len(r.Columns); i++ {
			r.Columns[i].NotNull = false
		}
		return nil
	}
	if told.PrimaryKey == nil && !slices.ContainsFunc(table.PrimaryKey, m.isMissing) {
		r.PrimaryKey = table.PrimaryKey
	}
	if told.Zones.Table == "" {
		r.TableZone = table.Zone
	}
	return nil
}

// sampledField is a field of the sample, with the column that it would have by default.
type sampledField struct {
	specs.Column
	values [][]byte // in the sample's rows
	// isOptional says that it is none of the inputs' own, like the one that gathers the other keys of JSON.
	isOptional bool
}

// isUnset reports whether the sample has rows, and each has 0 or nothing in the field.
func (f sampledField) isUnset() bool {
	isSet := func(value []byte) bool {
		return !slices.Contains([]string{"", "0", "NULL", "null", `\N`}, string(value))
	}
	return len(f.values) > 0 && !slices.ContainsFunc(f.values, isSet)
}

// columnMatcher pairs the fields of a sample with the columns of a table.
type columnMatcher struct {
	result    *Result
	table     catalog.Description
	ignored   []string
	inFolders func(name string) bool
	// isFinal says that the columns are used as they come out, and nobody reads them in a job file first.
	isFinal bool

	fields   []sampledField
	refusals []error
}

func newColumnMatcher(r *Result, target Target) *columnMatcher {
	m := &columnMatcher{result: r, table: target.Table, ignored: target.Ignored, inFolders: target.InFolders}
	if m.inFolders == nil {
		m.inFolders = func(string) bool { return false }
	}
	return m
}

// findFields lists the sample's fields that no column of a job file takes.
func (m *columnMatcher) findFields(target Target) error {
	if m.result.Sample == nil {
		return nil
	}
	spec := m.result.Sample.Spec
	for _, dumped := range spec.InputFormat.Dump.Columns {
		if c := m.table.Column(dumped.Name); dumped.Generated && (c == nil || c.Generated) {
			m.ignore(dumped.Name)
		}
	}
	if spec.InputFormat.Chosen {
		for _, name := range target.Unread {
			m.fields = append(m.fields, sampledField{Column: specs.Column{Source: specs.Source{Field: name}}})
		}
		return nil
	}
	for _, c := range m.result.Columns {
		if c.Field() == "" {
			continue
		}
		f, at := sampledField{Column: c.Column}, spec.Layout.ColumnIndex(c.Name)
		for _, row := range m.result.Sample.Rows {
			f.values = append(f.values, row[at])
		}
		f.isOptional = spec.InputFormat.Format == "json" && !slices.Contains(spec.InputFormat.Fields, c.Field()) && !slices.Contains(spec.InputFormat.Path.Used, c.Field())
		m.fields = append(m.fields, f)
	}
	if spec.InputFormat.Format == "json" {
		m.joinObjects()
	}
	if spec.InputFormat.IsPositional() && target.Settings.Fields == nil {
		return m.nameByPosition(len(spec.InputFormat.Fields))
	}
	return nil
}

// joinObjects puts a JSON object in the place of the fields within it, where the table has a column for it and none for those.
func (m *columnMatcher) joinObjects() {
	hasColumn := func(field string) bool {
		return slices.ContainsFunc(m.table.Columns, func(c catalog.DescribedColumn) bool { return shards.MatchesField(c.Name, field) })
	}
	var joined []sampledField
	for _, f := range m.fields {
		path := f.Source.Field
		for !hasColumn(path) && strings.Contains(path, ".") {
			path = path[:strings.LastIndexByte(path, '.')]
		}
		if path != f.Source.Field && hasColumn(path) {
			f = sampledField{Column: specs.Column{Source: specs.Source{Field: path}}}
		}
		if !slices.ContainsFunc(joined, func(other sampledField) bool { return other.Source.Field == f.Source.Field }) {
			joined = append(joined, f)
		}
	}
	m.fields = joined
}

func (m *columnMatcher) ignore(field string) {
	if !m.isIgnored(field) {
		m.ignored = append(slices.Clip(m.ignored), field)
	}
}

func (m *columnMatcher) isIgnored(field string) bool { return specs.IsAmongFields(m.ignored, field) }

// fieldsFor returns the field of a column's own name, or else those that are spelled like it and
// belong to no other column.
func (m *columnMatcher) fieldsFor(column string) (alike []sampledField) {
	for _, f := range m.fields {
		name := cmp.Or(f.Name, f.Source.Field)
		if strings.EqualFold(name, column) {
			return []sampledField{f}
		}
		if shards.MatchesField(column, f.Source.Field) && m.table.Column(name) == nil {
			alike = append(alike, f)
		}
	}
	return alike
}

// keep adds a column of the job file, with the table's type if it names none.
func (m *columnMatcher) keep(c specs.Column) {
	if have := m.table.Column(c.Name); have != nil && c.Type == (shards.Type{}) {
		c.Type, c.NotNull = have.Type, have.NotNull
		c.Source.SwapUUID = c.Source.SwapUUID || swapsUUID(*have)
	}
	m.result.Columns = append(m.result.Columns, Column{Column: c})
}

// add adds a column of the table, or says why it does not.
func (m *columnMatcher) add(c catalog.DescribedColumn) {
	column, fields := Column{Column: specs.Column{Column: c.Column}}, m.fieldsFor(c.Name)
	column.Source.SwapUUID = swapsUUID(c)
	leaveOut := func(why string) { m.result.Remarks = append(m.result.Remarks, c.Name+" is left out: "+why) }
	refuse := func(why, otherwise string) {
		m.refusals = append(m.refusals, fmt.Errorf("the sample has the field %q, and the column %s %s; pass --ignore-fields %[2]s to leave the field out%[4]s",
			fields[0].Source.Field, c.Name, why, otherwise))
	}
	switch {
	case m.isIgnored(c.Name):
		leaveOut("ignore-fields names it")
	case c.Obstacle != "" && len(fields) == 0:
		leaveOut("it " + c.Obstacle)
	case c.Obstacle != "" && c.Fix != "":
		refuse(c.Obstacle, ", or "+c.Fix)
	case c.Obstacle != "":
		refuse(c.Obstacle, "")
	case len(fields) == 0 && m.inFolders(c.Name):
		m.result.Columns = append(m.result.Columns, column)
	case c.AutoIncrement && len(fields) == 0:
		leaveOut("it is AUTO_INCREMENT, so the server numbers it. If the inputs have it, give init one as a sample")
	case c.AutoIncrement && fields[0].isUnset():
		refuse("is AUTO_INCREMENT, but every sampled value is 0 or missing", " and have the server number the rows")
	case m.result.Sample == nil:
		m.result.Columns = append(m.result.Columns, column)
	case len(fields) != 1:
		column.Off, column.Note = true, "the sample has no such field, or several; give it a source or a constant"
		m.result.Columns = append(m.result.Columns, column)
	default:
		column.Source = m.sourceFor(c.Type, fields[0])
		column.Source.SwapUUID = swapsUUID(c)
		m.result.Columns = append(m.result.Columns, column)
	}
}

// swapsUUID reports whether the table shows that a column keeps its UUIDs with their time first.
func swapsUUID(c catalog.DescribedColumn) bool { return c.SwapsUUID && convert.TakesUUID(c.Type) }

// sourceFor says how a column reads a field, as far as the sample shows.
func (m *columnMatcher) sourceFor(t shards.Type, f sampledField) specs.Source {
	source, inputFormat := f.Source, m.result.Sample.Spec.InputFormat
	switch {
	case t.IsText() || t.IsBinary() || t.Kind == shards.JSON:
		return specs.Source{Field: source.Field}
	case t.Kind == shards.Bit && len(f.values) > 0 && convert.DeclaredBits(inputFormat, f.Field()) == "":
		source.Bits = convert.SuggestBits(t, f.values, convert.Options{RawBits: inputFormat.Format == "mysql"})
		if source.Bits == specs.BitsBinary && inputFormat.Format == "json" { // whose numbers are decimal, even if too large
			source.Bits = ""
		}
	case t.IsNumber():
		if grouped, ok := convert.SuggestGroups(f.values); ok {
			grouped.Field = source.Field
			source = grouped
		}
		source.DecimalPoint = doubt.ProvesPoint(inputFormat, t, source, f.values)
	}
	source.Guessed = m.isFinal
	if m.isFinal { // These may be meant as values, so only a job file makes them NULL.
		source.Nulls = slices.DeleteFunc(slices.Clone(source.Nulls), func(text string) bool {
			return strings.EqualFold(text, "NaN") || strings.HasPrefix(text, "0000-00-00")
		})
	}
	return source
}

// isMissing reports whether a key column gets no staged values that rows can be sorted by. One named id gets the line id,
// unless the server numbers it.
func (m *columnMatcher) isMissing(name string) bool {
	c := m.table.Column(name)
	return c == nil || c.Type.CheckKey() != nil || !m.result.loads(name) && (c.AutoIncrement || !strings.EqualFold(name, shards.IDColumn.Name))
}

// unused returns the sample's fields that fill no column, and are not ignored.
func (m *columnMatcher) unused() []sampledField {
	return slices.DeleteFunc(slices.Clone(m.fields), func(f sampledField) bool {
		reads := func(c Column) bool { return !c.Off && c.Field() == f.Source.Field }
		return f.isOptional || slices.ContainsFunc(m.result.Columns, reads) || m.isIgnored(f.Source.Field)
	})
}

func (m *columnMatcher) noteUnused() {
	var unused []string
	for _, f := range m.unused() {
		unused = append(unused, fmt.Sprintf("%q", f.Source.Field))
	}
	if len(unused) > 0 {
		m.result.Remarks = append(m.result.Remarks, "These fields fill no column: "+strings.Join(unused, ", "))
	}
}
