package preflight

import (
	"context"
	"maps"
	"math/big"
	"slices"
	"time"

	"stageload/loadinfile/catalog"
	"stageload/loadinfile/conn"
	"stageload/loadinfile/target"
	"stageload/stage"
	"stageload/stage/specs"
)

// A job of many tables leaves the idle ones out of its checks. Questions about all tables at once show that
// each exists, is this stage's, and has its markers and indexes. No such question shows that a table still has
// its rows, so the idle tables are checked in full a group at a time.

const (
	// tablesPerGroup bounds how many idle tables are checked in full together.
	tablesPerGroup = 16
	// overviewLife is how long an overview serves the passes of one load.
	overviewLife = time.Minute
)

// overview is what the passes of a load share in telling idle tables from others.
type overview struct {
	began    time.Time
	outlines map[*conn.Database]catalog.Tables
	groups   int // a table's group is its shard modulo this
	group    int
	isDue    bool // the tables of that group have yet to pass the checks
}

// newOverview picks a group by the ledger, so that every table is reached, and so that a run which is
// refused meets the same tables when it is tried again.
func newOverview(sum *stage.Summary) *overview {
	groups := primeFrom((len(sum.Tables) + tablesPerGroup - 1) / tablesPerGroup) // so no number of batches to a run skips a group for ever
	return &overview{
		began: time.Now(), outlines: map[*conn.Database]catalog.Tables{},
		groups: groups, group: sum.Batches % groups, isDue: true,
	}
}

// primeFrom returns the first prime that is not below n.
func primeFrom(n int) int {
	for !big.NewInt(int64(n)).ProbablyPrime(0) {
		n++
	}
	return n
}

// outline reads a database's outlines once. It returns none if a side table waits to be swapped in.
func (o *overview) outline(ctx context.Context, s *conn.Session) (catalog.Tables, error) {
	if known, ok := o.outlines[s.DB]; ok {
		return known, nil
	}
	found, err := catalog.ReadOutlines(ctx, s)
	if err != nil || slices.ContainsFunc(slices.Collect(maps.Keys(found)), target.IsSide) {
		found = nil
	}
	o.outlines[s.DB] = found
	return found, err
}

// leaveOutIdle takes the idle tables out of a schema, if the job has many.
func (c *Checker) leaveOutIdle(ctx context.Context, schema *target.Schema) error {
	if c.hasRefused || schema.Spec.Layout.Routing.Shards <= c.Plan.CheckAllUpTo {
		return nil
	}
	sum, err := c.readStage(ctx)
	if err != nil {
		return err
	}
	awaitsParts := len(sum.Pending) > 0 && !c.Plan.Growing       // which each table must report
	refreshes := c.Plan.StagesRefresh || sum.Refreshes.Since > 0 // A swap takes all the tables.
	if sum.Spec.ID != schema.Spec.ID || sum.Staged().Rows == 0 || awaitsParts || refreshes {
		return nil
	}
	if c.overview == nil || !c.overview.isDue && time.Since(c.overview.began) > overviewLife {
		c.overview = newOverview(sum)
	}
	outline, err := c.overview.outline(ctx, schema.Session)
	if err != nil || len(outline) == 0 {
		return ctx.Err() // the full checks meet any error that concerns this job's tables
	}
	err = schema.LeaveOutIdle(ctx, sum, func(t *target.Table) bool {
		isDue := c.overview.isDue && t.Shard%c.overview.groups == c.overview.group
		return !isDue && !t.AwaitsExpiry(sum.Removals.Horizon) && !c.Plan.HasWorkedOn(t.Shard) && c.looksFinished(outline[schema.Session.Fold(t.Name)], schema.Spec)
	})
	if err != nil && !conn.IsTransient(err) {
		return nil // the full checks say which marker table or privilege is missing
	}
	return err
}

// looksFinished reports whether the outline of a table shows nothing to create, build or refuse.
func (c *Checker) looksFinished(outline *catalog.Table, spec specs.Spec) bool {
	t := target.Table{Info: outline}
	return outline != nil && outline.Engine == "InnoDB" && (c.Plan.NoIndex || len(t.MissingIndexes(spec.Layout)) == 0)
}
