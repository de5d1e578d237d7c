package preflight

import (
	"fmt"
	"slices"

	"stageload/loadinfile/catalog"
	"stageload/shards"
	"stageload/stage/specs"
)

// allIgnored returns the fields that a command or its stage leaves out on purpose.
func allIgnored(spec specs.Spec, given []string) []string {
	if spec.FromTable == nil {
		return given
	}
	return slices.Concat(spec.FromTable.Ignored, given)
}

// leftOut returns a field that fills no staged column although the user's table has a column for
// it, and that column. It skips the ignored fields.
func leftOut(info *catalog.Table, staged []shards.Column, unread, ignored []string) (string, *catalog.Column) {
	for _, c := range unfilled(info, staged) {
		matches := func(field string) bool { return shards.MatchesField(c.Name, field) }
		if at := slices.IndexFunc(unread, matches); at >= 0 && !slices.ContainsFunc(ignored, matches) {
			return unread[at], &c
		}
	}
	return "", nil
}

// unfilled returns the columns of a table of the user's that the job gives no values.
func unfilled(info *catalog.Table, staged []shards.Column) []catalog.Column {
	layout := shards.Layout{Columns: staged}
	return slices.DeleteFunc(slices.Clone(info.Columns), func(c catalog.Column) bool {
		at := layout.ColumnIndex(c.Name)
		return info.IsOurs() || at >= 0 && !staged[at].LineID
	})
}

func describeLeftOut(table, field string, c catalog.Column) string {
	problem := fmt.Sprintf("the inputs have the field %q, and the job leaves it out, though %s has the column %s", field, table, c.Name)
	if obstacle := c.Describe().Obstacle; obstacle != "" {
		problem += ", which " + obstacle
	}
	return problem + ". If that is meant, pass --ignore-fields " + c.Name
}

// loadFieldAdvice says what it takes to load a field into a column.
func loadFieldAdvice(c catalog.Column) string {
	advice := "add it to columns: in the job file, as stageload init --config ... --dsn ... INPUT does,"
	switch d := c.Describe(); {
	case d.Fix != "":
		return d.Fix + ", " + advice
	case d.Obstacle != "":
		return "give the table another column for the field, " + advice
	default:
		return advice
	}
}
