package setup

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"stageload/shards"
	"stageload/stage"
	"stageload/stage/specs"
	"stageload/transform/logformat"
	"stageload/transform/logformat/registry"
)

// Agree returns the stage's spec with what the settings may add to it or change for new lines: indexes, columns,
// further formats, the filter and computed values. It refuses settings that contradict it.
func (s Settings) Agree(st *stage.Stage, sum *stage.Summary) (specs.Spec, error) {
	was := sum.Spec
	if was.IsUndecided() {
		return was, nil
	}
	refuse := func(differences []string) error {
		return fmt.Errorf("%w: the stage %s was made with %s; leave that out, or use another --stage",
			stage.ErrRefused, st.URL, strings.Join(differences, "; "))
	}
	if was.InputFormat.IsServed && !s.IsServed {
		s = s.WithoutReading()
	}
	s.Columns, s.isLive = withRecordedSources(s.Columns, was), sum.HasTakenLines()
	reading, err := s.reading(was)
	if err != nil {
		return specs.Spec{}, err
	}
	if differences := append(was.InputFormat.Differences(reading), pathDifferences(was, reading.Path)...); len(differences) > 0 {
		return was, refuse(differences)
	}
	spec, err := s.completeSpec(was, reading)
	if err != nil {
		routing := was.Layout.Routing
		if differences := routing.Differences(s.Routing().Over(routing)); len(differences) > 0 {
			return spec, refuse(differences) // which are the likely cause of the error
		}
		return spec, err
	}
	followed := was
	if s.isLive {
		followed = was.FollowingTable(spec)
	}
	differences := followed.Differences(spec)
	if amendments := was.Amendments(spec); !s.isLive && len(differences) == 0 && len(amendments) > 0 {
		// Decide then starts anew, and stages nothing as it was planned before.
		differences = []string{"other settings than " + strings.Join(amendments, "; ")}
	}
	if len(differences) > 0 {
		return spec, refuse(differences)
	}
	spec.Masking = sum.NextMasking(spec.Masking)
	return spec, checkTimesFit(was, spec)
}

// addedColumns returns columns for the fields that further formats bring, unless the user chooses the columns.
func (s Settings) addedColumns(was specs.Spec, reading specs.InputFormat) []specs.Column {
	if s.Columns != nil || was.InputFormat.Chosen || reading.FurtherLogFormats == nil {
		return nil
	}
	earlier, errEarlier := registry.New(was.InputFormat)
	format, err := registry.New(reading)
	if errEarlier != nil || err != nil {
		return nil // completeSpec reports it
	}
	return slices.DeleteFunc(defaultColumns(format), func(c specs.Column) bool {
		return logformat.IndexOfColumn(earlier.Columns, c.Name) >= 0 || was.Layout.ColumnIndex(c.Name) >= 0
	})
}

// afterStaged puts a stage's columns first and in its order. Those that name no type keep the one that they have.
func afterStaged(was specs.Spec, columns []specs.Column) []specs.Column {
	staged := was.Layout.Columns
	for i, c := range columns {
		if at := was.Layout.ColumnIndex(c.Name); at >= 0 && c.Type == (shards.Type{}) && !staged[at].LineID {
			columns[i].Type, columns[i].NotNull = staged[at].Type, c.NotNull || staged[at].NotNull
		}
	}
	position := func(c specs.Column) int {
		if at := was.Layout.ColumnIndex(c.Name); at >= 0 {
			return at
		}
		return len(staged)
	}
	slices.SortStableFunc(columns, func(a, b specs.Column) int { return cmp.Compare(position(a), position(b)) })
	return columns
}

// checkTimesFit refuses a further format whose times the stage's columns could not hold, so that its lines would be rejects.
func checkTimesFit(was, spec specs.Spec) error {
	if len(spec.InputFormat.FurtherLogFormats) == len(was.InputFormat.FurtherLogFormats) {
		return nil
	}
	earlier, errEarlier := registry.New(was.InputFormat)
	format, err := registry.New(spec.InputFormat)
	if err := cmp.Or(errEarlier, err); err != nil {
		return err
	}
	for i, column := range spec.Layout.Columns {
		source := spec.Sources[i]
		at := logformat.IndexOfColumn(earlier.Columns, source.Field)
		if at < 0 || earlier.Columns[at].Type.Kind != shards.DateTime {
			continue
		}
		before, now := earlier.Columns[at], format.Columns[logformat.IndexOfColumn(format.Columns, source.Field)]
		holdsTimes := column.Type.Kind == shards.DateTime || column.Type.Kind == shards.Timestamp
		switch {
		case before.NotNull && !now.NotNull && column.NotNull && source.Default == nil:
			return fmt.Errorf("%w: the further --log-format has no time, and the stage's column %s needs one; give its logs another --stage",
				stage.ErrRefused, column.Name)
		case holdsTimes && now.Type.Size > max(before.Type.Size, column.Type.Size) && !source.Round:
			return fmt.Errorf("%w: the further --log-format has fractions of a second, and the stage's column %s is %s; give it `round: true` "+
				`in the job file, as in columns: ["*", {name: %[2]s, round: true}], or give its logs another --stage`, stage.ErrRefused, column.Name, column.Type)
		}
	}
	return nil
}
