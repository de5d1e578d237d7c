package shards

import (
	"errors"
	"fmt"

	"stageload/shards/rule"
)

// Router finds the shard of a row. It serves one goroutine, and allocates nothing for a row that has one.
type Router struct {
	// Column and DatabaseColumn are the positions of the columns that decide, or -1 where none does.
	Column, DatabaseColumn int

	table, database chooser // the second is zero unless the topology has a rule
	fallback        *int
}

// chooser is a choice made ready for a column.
type chooser struct {
	choice
	column int
	among  int
	route  rule.Func // nil for the file rule
}

// Router returns the router that the layout describes.
func (l Layout) Router() (*Router, error) {
	routing := l.Routing
	if err := l.checkTopology(); err != nil {
		return nil, err
	}
	if d := routing.Default; d != nil && (*d < 0 || *d >= routing.Shards) {
		return nil, fmt.Errorf("--default-shard is %d; with --shards %d it must be from 0 to %d", *d, routing.Shards, routing.Shards-1)
	}
	table, err := l.newChooser(routing.choice(), routing.tablesToChoose())
	r := &Router{Column: table.column, DatabaseColumn: -1, table: table, fallback: routing.Default}
	if err == nil && routing.Topology.By != "" {
		r.database, err = l.newChooser(routing.Topology.choice(), routing.Topology.Databases)
		r.DatabaseColumn = r.database.column
	}
	return r, err
}

func (l Layout) newChooser(c choice, among int) (chooser, error) {
	ready := chooser{choice: c, column: -1, among: among}
	found, err := rule.Find(c.rule)
	if err != nil {
		return ready, fmt.Errorf("--%s-rule: %w", c.of, err)
	}
	if err := found.CheckParams(c.params); err != nil {
		return ready, fmt.Errorf("%s-params in the job file: %w", c.of, err)
	}
	if (c.by == ByFile) != (c.rule == rule.File) {
		return ready, fmt.Errorf("--%s-rule %s does not go with --%[1]s-by %[3]s; leave one of them out", c.of, c.rule, c.by)
	} else if c.by == ByFile {
		return ready, nil
	}
	ready.column = l.ColumnIndex(c.by)
	if ready.column < 0 {
		return ready, fmt.Errorf("--%s-by: %w, or %s", c.of, l.noSuchColumn(c.by), ByFile)
	}
	column, keys := l.Columns[ready.column], keyTypesOf[found.Keys]
	if !keys.include(column.Type) && (among > 1 || c.rule != rule.CRC32) {
		return ready, fmt.Errorf("--%s-by: %s is %s, and the rule %s needs %s; choose another column or rule, or give the column another type",
			c.of, column.Name, column.Type, c.rule, keys.name)
	}
	if ready.route, err = found.Build(c.params, column.Type.ruleKey(), among); err != nil {
		return ready, fmt.Errorf("%s-params in the job file: %w", c.of, err)
	}
	return ready, nil
}

// Shard routes a row of the given file, whose deciding columns hold the keys as MySQL prints
// them. A nil key is NULL.
func (r *Router) Shard(file int, key, databaseKey []byte) (int, error) {
	table := r.table.choose(file, key)
	if table == rule.NoShard {
		return r.defaultShard(&r.table, key)
	}
	if r.database.among == 0 {
		return table, nil
	}
	database := r.database.choose(file, databaseKey)
	if database == rule.NoShard {
		return r.defaultShard(&r.database, databaseKey)
	}
	return database*r.table.among + table, nil
}

func (c *chooser) choose(file int, key []byte) int {
	if c.route == nil {
		return (file - 1) % c.among
	}
	return c.route(key)
}

// defaultShard is for a key that a rule has no shard for. The error is the reason of a reject.
func (r *Router) defaultShard(c *chooser, key []byte) (int, error) {
	if r.fallback != nil {
		return *r.fallback, nil
	}
	return 0, errors.New(DescribeKey(c.by, key) + ", for which the rule " + c.rule + " has no " + c.of + "; --default-shard takes such rows")
}

// DescribeKey words a column's value for a message.
func DescribeKey(column string, key []byte) string {
	if key == nil {
		return column + " is NULL"
	}
	return column + " is " + Excerpt(key)
}

// CheckStored reports why a rule would route a column's values elsewhere once they have the
// wider type of a table.
func (l Layout) CheckStored(column Column, stored Type) error {
	for _, c := range []choice{l.Routing.choice(), l.Routing.Topology.choice()} {
		found, err := rule.Find(c.rule)
		if err == nil && c.by != ByFile && l.ColumnIndex(c.by) == l.ColumnIndex(column.Name) && !keyTypesOf[found.Keys].routesAlike(column.Type, stored) {
			return fmt.Errorf("%s is %s there and staged as %s, and the rule %s routes the two differently", column.Name, stored, column.Type, c.rule)
		}
	}
	return nil
}
