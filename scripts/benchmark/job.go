package main

import (
	"fmt"
	"strconv"

	"stageload/scripts/benchmark/database"
)

// A job is the tables that a log goes into.
type job struct {
	tables  int
	indexes []string // none means stageload's default, which is one
}

var (
	threeIndexes = []string{"ts", "client,ts", "status,ts"}
	oneTable     = job{tables: 1, indexes: threeIndexes}
	fourTables   = job{tables: 4, indexes: threeIndexes}
)

func (j job) flags() (flags []string) {
	if j.tables > 1 {
		flags = []string{"--shards", strconv.Itoa(j.tables), "--shard-by", "client"}
	}
	for _, index := range j.indexes {
		flags = append(flags, "--index", index)
	}
	return flags
}

// checkWhole makes sure that all the tables, indexes and rows are there.
func (j job) checkWhole(tables []database.Table, wantRows int) error {
	rows, wantKeys := 0, max(len(j.indexes), 1)
	for _, t := range tables {
		if len(t.Keys()) != wantKeys {
			return fmt.Errorf("%s has the indexes %q, want %d", t.Name, t.Keys(), wantKeys)
		}
		rows += t.Rows
	}
	if len(tables) != j.tables || rows != wantRows {
		return fmt.Errorf("%d tables have %d rows, want %d with %d", len(tables), rows, j.tables, wantRows)
	}
	return nil
}
