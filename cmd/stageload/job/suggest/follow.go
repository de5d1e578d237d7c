package suggest

import (
	"slices"
	"strings"

	"stageload/loadinfile/catalog"
	"stageload/shards"
	"stageload/stage/specs"
	"stageload/transform/setup"
)

// Follow returns the settings under which a stage's columns are as its table now has them, as far as the rows that are
// staged still fit. The checks before a load refuse any other change.
func Follow(was specs.Spec, target Target) setup.Settings {
	told, columns, isAltered := target.Settings, setup.OwnColumns(was), false
	for i, c := range columns {
		columns[i].Column = followColumn(c.Column, was.Layout, target.Table)
		isAltered = isAltered || columns[i].Column != c.Column
	}
	if isAltered {
		told.Columns, told.FromTable = columns, was.FromTable
	}
	return told
}

func followColumn(c shards.Column, layout shards.Layout, table catalog.Description) shards.Column {
	have := table.Column(c.Name)
	if have == nil {
		if !isNeeded(layout, c.Name, table.Info.IsOurs()) {
			c.Dropped, c.NotNull = true, false
		}
		return c
	}
	c.Dropped = false
	c.NotNull = c.NotNull && (have.NotNull || layout.IsInKey(c.Name))
	isWider := have.Obstacle == "" && have.Type != c.Type && have.Type.Holds(c.Type)
	if isWider && layout.CheckStored(c, have.Type) == nil && (!layout.IsInKey(c.Name) || have.Type.CheckKey() == nil) {
		return c.Widened(have.Type)
	}
	return c
}

// isNeeded reports whether a column keys or routes the rows, or is in an index that a load builds.
func isNeeded(layout shards.Layout, column string, isOurs bool) bool {
	names := slices.Concat(layout.PrimaryKey, []string{layout.Routing.By, layout.Routing.Topology.By})
	if layout.IndexesAsked || isOurs {
		names = append(names, slices.Concat(layout.Indexes...)...)
	}
	return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, column) })
}

// MustNameFields reports whether a stage has to list the fields that it ignores too. A header that lacks
// a dropped column and has an unknown one would otherwise look as if that had been renamed.
func MustNameFields(spec specs.Spec) bool {
	return spec.InputFormat.Format != "json" && slices.ContainsFunc(spec.Layout.Columns, func(c shards.Column) bool { return c.Dropped })
}
