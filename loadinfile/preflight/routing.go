package preflight

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"stageload/loadinfile/catalog"
	"stageload/loadinfile/target"
	"stageload/loadinfile/timezone"
	"stageload/shards"
	"stageload/stage/specs"
)

// checkRouting refuses tables whose rows are not where the rule would put them. It looks once at
// each table that is new to the stage or is about to get rows, so an idle run reads none.
func (c *Checker) checkRouting(ctx context.Context, schemas target.Schemas) error {
	spec := schemas[0].Spec
	if spec.Layout.Routing.Shards == 1 || c.Plan.SkipRoutingCheck {
		return nil
	}
	sum, err := c.Plan.Stage.Read(ctx)
	if err != nil {
		return err
	}
	if c.routed == nil {
		c.routed = map[int]bool{}
	}
	missing := map[string]*target.Schema{}
	for _, schema := range schemas {
		for _, t := range schema.Tables {
			isKnown := t.Claim.StageID == spec.ID && sum.Spec.ID == spec.ID
			if c.routed[t.Shard] || isKnown && (!c.Plan.Selected(t) || t.Progress.Loaded.Chunks >= sum.Tables[t.Shard].Chunks) {
				continue
			}
			if t.Info == nil {
				missing[t.Name] = schema
			} else if err := checkRouted(ctx, schema, t); err != nil {
				return schema.DB.Locate(err)
			} else {
				c.routed[t.Shard] = true
			}
		}
	}
	for _, schema := range schemas {
		if err := checkNotHere(ctx, schema, missing); err != nil {
			return schema.DB.Locate(err)
		}
	}
	return nil
}

// checkNotHere refuses a database that has a table which another, where it belongs, is missing.
// An empty one that stageload made is only left over.
func checkNotHere(ctx context.Context, schema *target.Schema, missing map[string]*target.Schema) error {
	foreign := maps.Clone(missing)
	for _, t := range slices.Concat(schema.Tables, schema.Idle) {
		delete(foreign, t.Name)
	}
	if len(foreign) == 0 {
		return nil
	}
	names := slices.Sorted(maps.Keys(foreign))
	found, err := catalog.ReadTables(ctx, schema.Session, names...)
	for i := 0; i < len(names) && err == nil; i++ {
		info := found[schema.Session.Fold(names[i])]
		inUse := info != nil
		if inUse && info.IsOurs() {
			inUse, err = schema.Session.HasMoreThan(ctx, schema.DB.Qualify(names[i]), 0)
		}
		if inUse {
			return schema.DB.Refuse(fmt.Sprintf("it has the table %s, which would be created in %s; check the order of --dsn, and --database-map. "+
				"If it is meant to be in both, pass --skip-routing-check", names[i], missing[names[i]].DB))
		}
	}
	return err
}

// checkRouted holds a table's types, and a sample of its rows, against the rule.
func checkRouted(ctx context.Context, schema *target.Schema, t *target.Table) error {
	staged := schema.Spec.Layout
	stored := t.Info.WithOwnTypes(staged)
	for i, column := range staged.Columns {
		if err := staged.CheckStored(column, stored.Columns[i].Type); err != nil && !t.Info.Discards(column) {
			return schema.DB.Refuse(fmt.Sprintf("%s: %v; give the column the table's type in the job file, and use a new --stage", t.Name, err))
		}
	}
	columns, areStored := decidingColumns(t, staged)
	if !areStored {
		return nil
	}
	router, err := stored.Router()
	if err != nil {
		return schema.DB.Refuse(fmt.Sprintf("%s: %v", t.Name, err))
	}
	// The rule goes by a TIMESTAMP as the table's zone shows it.
	if err := catalog.EnterZone(ctx, schema.Session, schema.Spec, t.Info); err != nil {
		return err
	}
	var sampled, misplaced int
	var example string
	err = sampleKeys(ctx, schema.Session, t, columns, func(keys [][]byte) {
		sampled++
		if problem := whyMisrouted(stored, router, t.Shard, columns, keys); problem != "" {
			misplaced, example = misplaced+1, problem
		}
	})
	if err := cmp.Or(err, timezone.Set(ctx, schema.Session, specs.UTC)); err != nil || misplaced == 0 {
		return err
	}
	return schema.DB.Refuse(fmt.Sprintf("%s has rows that the rule would not put there (%d of %d sampled keys): in one, %s. "+
		"Check --shards, --shard-by, --shard-rule and the order of --dsn; other settings need a new --stage. "+
		"If those rows are meant to be there, pass --skip-routing-check", t.Label, misplaced, sampled, example))
}

// decidingColumns returns the column that chose a row's table and, if another rule chose its
// database, the column of that. It reports false if the table does not hold them.
func decidingColumns(t *target.Table, layout shards.Layout) (columns []string, areStored bool) {
	for _, by := range []string{layout.Routing.By, layout.Routing.Topology.By} {
		switch {
		case by == "":
		case by == shards.ByFile && t.StoresID(layout) && t.Info.IsOurs(): // only then is every id a line's
			columns = append(columns, layout.Columns[0].Name)
		case by == shards.ByFile || t.Info.Discards(layout.Columns[layout.ColumnIndex(by)]):
			return nil, false
		default:
			columns = append(columns, by)
		}
	}
	return columns, true
}

// whyMisrouted says why a row with some keys does not belong in a shard, or returns "".
func whyMisrouted(layout shards.Layout, router *shards.Router, shard int, columns []string, keys [][]byte) string {
	key, databaseKey := keys[0], keys[len(keys)-1]
	file := 0
	if at := slices.Index([]string{layout.Routing.By, layout.Routing.Topology.By}, shards.ByFile); at >= 0 {
		id, err := strconv.ParseUint(string(keys[at]), 10, 64)
		file, _ = shards.SplitID(id)
		if err != nil || file == 0 {
			return "" // it came from no file
		}
	}
	want, err := router.Shard(file, key, databaseKey)
	if err != nil {
		return err.Error()
	} else if want == shard {
		return ""
	}
	var values []string
	for i, column := range columns {
		values = append(values, shards.DescribeKey(column, keys[i]))
	}
	return strings.Join(slices.Compact(values), " and ") + ", which belongs in " + layout.Label(want)
}
