package verify

import (
	"fmt"
	"slices"
	"strings"

	"stageload/loadinfile/target"
	"stageload/shards"
)

// checkAltered reports whether the staged rows can be compared, which they cannot with a column that was dropped or is spelled otherwise since.
func (a *audit) checkAltered() bool {
	for i, now := range a.spec.Layout.Columns {
		isEarlier := func(c target.MarkedChunk) bool {
			return c.Rows > 0 && i < len(c.Manifest.Columns) && !now.HashesLike(c.Manifest.Columns[i])
		}
		if slices.ContainsFunc(a.chunks, isEarlier) {
			a.result.Findings = append(a.result.Findings, Finding{Kind: MissingColumn, Detail: fmt.Sprintf(
				"%s, as it was before the table was altered, so no row was checked; verify the rows that were staged after that with --since", now.Name)})
			return false
		}
	}
	return true
}

// checkDefinition finds what the table lacks, and reports whether its rows can be compared.
func (a *audit) checkDefinition() bool {
	layout, result := a.spec.Layout, &a.result
	for _, index := range a.table.LackingIndexes(layout) {
		result.Findings = append(result.Findings, Finding{Kind: MissingIndex, Detail: fmt.Sprintf("(%s); run stageload load", index)})
	}
	if a.table.Info.IsOurs() && !a.table.Info.KeyStartsWith(layout.PrimaryKey...) {
		result.Findings = append(result.Findings, Finding{Kind: MissingIndex,
			Detail: fmt.Sprintf("the primary key (%s); add it with ALTER TABLE", shards.Index(layout.PrimaryKey))})
	}
	if len(a.table.Sides) > 0 {
		result.Findings = append(result.Findings, Finding{Kind: NotSwapped,
			Detail: "from " + target.ListSome(a.table.Sides.Names()) + ", so no row was checked; run stageload load"})
		return false
	}
	var lacking []string
	for i, c := range layout.Columns {
		if a.table.Info.Column(c.Name) == nil && !a.table.Info.MayDiscard(c) {
			lacking = append(lacking, c.Name)
		}
		if !a.spec.IsHashed(i) {
			result.note("of the column %s only NULLs were checked: it is JSON with `round`, whose numbers the server may change", c.Name)
		}
	}
	if len(lacking) > 0 {
		result.Findings = append(result.Findings, Finding{Kind: MissingColumn,
			Detail: strings.Join(lacking, ", ") + ", so no row was checked; stageload load prints the ALTER TABLE to run"})
	}
	return len(lacking) == 0 && a.checkAltered()
}
