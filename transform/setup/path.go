package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"stageload/shards"
	"stageload/stage"
	"stageload/stage/specs"
	"stageload/stage/store"
	"stageload/transform/filename"
	"stageload/transform/logformat"
	"stageload/transform/logformat/registry"
	"stageload/transform/logformat/tabular"
	"stageload/transform/pathfield"
	"stageload/transform/shape"
)

// A name means a group of --from-path if there is one, or else a field of the lines, or else what the path offers.

// pathFields returns the fields that come from paths: those that the job reads, and all the groups, which keep files apart.
func (s Settings) pathFields(was specs.Spec) (specs.PathFields, error) {
	old := was.InputFormat.Path
	fields := specs.PathFields{Pattern: cmp.Or(s.FromPath, old.Pattern)}
	pattern, err := pathfield.Compile(fields.Pattern)
	oldPattern, oldErr := pathfield.Compile(old.Pattern)
	if err = cmp.Or(err, oldErr); err != nil {
		return fields, fmt.Errorf("%w: --from-path: %w", ErrSettings, err)
	}
	fields.Folders = old.Folders
	for _, name := range s.namesRead(was) {
		if pattern.Gives(name) || slices.Contains(old.Used, name) && !oldPattern.Gives(name) || slices.Contains(s.onlyInPaths, name) {
			fields.Used = append(fields.Used, name)
		}
	}
	for _, group := range pattern.Groups() {
		if !slices.ContainsFunc(fields.Used, func(name string) bool { return strings.EqualFold(name, group) }) {
			fields.Used = append(fields.Used, group)
		}
	}
	return fields, nil
}

// withFolders adds the key=value folders of a Parquet file to its fields, since Hive and Spark leave those columns
// out of the file. A column of the file comes first, and so does a group of --from-path.
func withFolders(r specs.InputFormat, fileURL string) specs.InputFormat {
	if r.Format != specs.FormatParquet || r.Chosen {
		return r
	}
	pattern, _ := pathfield.Compile(r.Path.Pattern) // pathFields has checked it
	taken := slices.Concat(r.Fields, shards.Layout{Columns: r.Schema}.ColumnNames(), pattern.Groups())
	for _, key := range pathfield.HiveKeys(fileURL) {
		name := tabular.ColumnNameOf(key)
		if name == "" || slices.ContainsFunc(taken, func(field string) bool { return shards.MatchesField(field, key) }) {
			continue
		}
		taken, r.Path.Folders = append(taken, name), append(slices.Clip(r.Path.Folders), name)
		r.Path.Used = withMissing(r.Path.Used, []string{name})
	}
	return r
}

// fieldColumns returns the columns that specs.AllFields stands for. The format has the path's fields.
func fieldColumns(format logformat.Format, reading specs.InputFormat) []specs.Column {
	columns := defaultColumns(format)[:len(format.Columns)-len(reading.Path.Used)]
	columns = slices.DeleteFunc(columns, func(c specs.Column) bool { return reading.Statement.IsVariable(c.Source.Field) })
	for _, name := range reading.Path.Folders {
		columns = append(columns, specs.Column{Column: shards.Column{Name: name}})
	}
	return columns
}

// groupColumns returns the columns that --from-path gives a job which names none.
func groupColumns(path specs.PathFields) (columns []specs.Column) {
	pattern, _ := pathfield.Compile(path.Pattern) // pathFields has checked it
	for _, group := range pattern.Groups() {
		columns = append(columns, specs.Column{Column: shards.Column{Name: group}})
	}
	return columns
}

// addedGroupColumns returns those of groupColumns that a live stage lacks, unless the user chooses the columns.
func (s Settings) addedGroupColumns(was specs.Spec, path specs.PathFields) []specs.Column {
	if s.Columns != nil || was.InputFormat.Chosen || was.Asked != nil {
		return nil
	}
	return slices.DeleteFunc(groupColumns(path), func(c specs.Column) bool { return was.Layout.ColumnIndex(c.Name) >= 0 })
}

// namesRead returns the names of the fields that the job's columns and expressions read.
func (s Settings) namesRead(was specs.Spec) (names []string) {
	columns := s.columns(was)
	read, _ := shape.FieldNames(s.expressions(was)...) // compiling them reports a fault
	for _, c := range columns {
		read = append(read, c.Field())
		if c.IsAllFields() {
			read = append(read, was.InputFormat.Path.Folders...)
		}
	}
	for _, name := range read {
		if name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// ofLines returns the names by which the lines have some fields, and leaves out those of the path.
func ofLines(names []string, path specs.PathFields) (own []string) {
	pattern, _ := pathfield.Compile(path.Pattern) // pathFields has checked it
	for _, name := range names {
		if bare := strings.TrimPrefix(name, pathfield.LinePrefix); pattern.HasGroup(bare) && !slices.Contains(path.Used, name) {
			own = append(own, bare)
		} else if !slices.Contains(path.Used, name) {
			own = append(own, name)
		}
	}
	return own
}

// pathDifferences names the staged columns whose source would now mean another field.
func pathDifferences(was specs.Spec, now specs.PathFields) (differences []string) {
	for i, source := range was.Sources {
		before, after := slices.Contains(was.InputFormat.Path.Used, source.Field), slices.Contains(now.Used, source.Field)
		switch name := was.Layout.Columns[i].Name; {
		case before && !after:
			differences = append(differences, fmt.Sprintf("the column %s from the path, for which this --from-path has no group %s", name, source.Field))
		case after && !before:
			differences = append(differences, fmt.Sprintf("the column %s from the lines, not from a group of --from-path, which may have another name", name))
		}
	}
	return differences
}

// stillKnown returns a stage's spec. If that has taken no lines, it leaves out what the inputs can tell anew.
func stillKnown(sum *stage.Summary, files []store.File) specs.Spec {
	if sum.HasTakenLines() {
		return sum.Spec
	}
	was := withoutInferred(sum.Spec)
	if len(files) > 0 {
		was.InputFormat.Path.Used, was.InputFormat.Path.Folders = nil, nil
	}
	return was
}

// findOnlyInPaths returns the names that the job reads, that some input's path offers, and that the lines lack.
func (d Decider) findOnlyInPaths(ctx context.Context, sum *stage.Summary, files []store.File) (names []string, err error) {
	was := stillKnown(sum, files)
	known, err := d.Settings.pathFields(was)
	if err != nil {
		return nil, err
	}
	for _, name := range d.Settings.namesRead(was) {
		isStaged := slices.ContainsFunc(was.Sources, func(s specs.Source) bool { return s.Field == name }) || slices.Contains(was.InputFormat.Fields, name)
		if slices.Contains(known.Used, name) || isStaged && sum.HasTakenLines() {
			continue
		}
		at := slices.IndexFunc(files, func(file store.File) bool { return pathfield.Offers(file.URL, name) })
		if at < 0 && !pathfield.Offers("", name) {
			continue
		}
		inLines, err := d.linesHave(ctx, was, name, files[max(at, 0):])
		if err != nil {
			return nil, err
		}
		if !inLines {
			names = append(names, name)
		}
	}
	return names, nil
}

// linesHave reports whether the first inputs' own lines have a field.
func (d Decider) linesHave(ctx context.Context, was specs.Spec, name string, files []store.File) (bool, error) {
	reading, err := d.Settings.reading(was)
	if err != nil {
		return false, err
	}
	if reading.IsPositional() && d.Settings.Fields == nil {
		// Its fields have no names, so a row has this one if it has as many as the job reads.
		wanted := len(reading.Fields)
		reading.Fields = nil
		reading, _, err = d.infer(ctx, reading, files)
		return wanted > 0 && len(reading.Fields) >= wanted, unlessSettings(err)
	}
	if d.Settings.Fields == nil && (reading.Format == registry.Auto || registry.NamesItsFields(reading.Format)) {
		reading.Fields, reading.Chosen = []string{name}, true
	}
	if reading.Format == registry.Auto || registry.NamesItsFields(reading.Format) {
		var decided bool
		if reading, decided, err = d.infer(ctx, reading, files); !decided {
			return false, unlessSettings(err)
		}
	}
	format, err := registry.New(reading)
	if err == nil {
		_, err = format.FieldIndex(name)
	}
	return err == nil, nil
}

// unlessSettings drops an error in the settings, which deciding the spec then finds or not.
func unlessSettings(err error) error {
	if errors.Is(err, ErrSettings) {
		return nil
	}
	return err
}

// checkStdin refuses standard input for a job that reads paths, before any of it is taken.
func checkStdin(path specs.PathFields, files []store.File) error {
	if len(path.Used) == 0 || !slices.ContainsFunc(files, func(file store.File) bool { return file.URL == filename.Stdin }) {
		return nil
	}
	return fmt.Errorf("%w: the job takes %s from each input's path, and standard input has none; save it as a file, and name that",
		ErrSettings, strings.Join(path.Used, ", "))
}
