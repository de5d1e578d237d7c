package encode

import (
	"maps"
	"slices"

	"stageload/stage/ledger"
)

// absentColumns has, by the number of each file that gave rows, the columns for which none of those had the fields.
type absentColumns map[int][]int

// noteAbsent takes in the record of a row. Once a file has shown all columns, it costs one look-up.
func (e *encoder) noteAbsent(s *segment) {
	if !e.records.IsSparse() {
		return
	}
	file := e.part.Inputs[s.input].File
	columns, isKnown := e.absent[file]
	if isKnown && len(columns) == 0 {
		return
	}
	for i := 0; !isKnown && i < len(e.columns); i++ {
		columns = append(columns, i)
	}
	e.absent[file] = slices.DeleteFunc(columns, e.hasFieldsOf)
}

// hasFieldsOf reports whether the record at hand has all the fields that a column reads.
func (e *encoder) hasFieldsOf(column int) bool {
	c := &e.columns[column]
	if c.isComputed {
		return !slices.ContainsFunc(e.expressions.FieldsOf(column), e.records.Lacks)
	}
	return !c.readsField || !e.records.Lacks(c.field)
}

// add joins what another encoder has seen of the same files.
func (a absentColumns) add(more absentColumns) {
	for file, columns := range more {
		if known, isKnown := a[file]; isKnown {
			columns = slices.DeleteFunc(known, func(column int) bool { return !slices.Contains(columns, column) })
		}
		a[file] = columns
	}
}

// list returns the files that lack any column, in order.
func (a absentColumns) list() (list []ledger.AbsentColumns) {
	for _, file := range slices.Sorted(maps.Keys(a)) {
		if len(a[file]) > 0 {
			list = append(list, ledger.AbsentColumns{File: file, Columns: a[file]})
		}
	}
	return list
}
