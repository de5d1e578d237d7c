package preflight

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"

	"stageload/loadinfile/catalog"
	"stageload/loadinfile/conn"
	"stageload/loadinfile/loss"
	"stageload/loadinfile/markers"
	"stageload/loadinfile/target"
	"stageload/loadinfile/throttle"
	"stageload/shards"
	"stageload/stage"
	"stageload/stage/specs"
)

// Plan is what a load is about to do. The fields without a comment are those of loadinfile.Options.
type Plan struct {
	Stage     *stage.Stage
	Databases []*conn.Database
	Replicas  []*conn.Database
	// Selected reports whether a table is to be loaded.
	Selected func(*target.Table) bool
	// HasLoaded reports whether this process has loaded any chunk of a shard.
	HasLoaded func(shard int) bool
	// HasWorkedOn reports whether this process has set out to load or index a shard.
	HasWorkedOn func(shard int) bool
	// StagesRefresh says that a refresh is about to be staged, so that the tables' rows no longer matter.
	StagesRefresh bool

	CheckAllUpTo                         int
	Keep                                 shards.Age
	NamesTask                            bool
	NoCreate, UniquePerShard             bool
	Growing                              bool
	OnDuplicate                          markers.OnDuplicate
	Reset, AcceptDeleted                 bool
	NoIndex, RebuildIndexes              bool
	ExchangePartitions, SkipRoutingCheck bool
}

// Checker checks the databases before each pass of a load, and remembers what need not be checked twice.
type Checker struct {
	// Plan may change between calls.
	Plan Plan

	reached bool         // every server has answered once
	routed  map[int]bool // the shards whose tables agree with the rule
	horizon shards.Day   // the latest that it was told to Follow
	view    *loss.View
	copies  map[*conn.Database]LedgerCopy

	overview   *overview // nil unless idle tables may be left out
	hasRefused bool      // from then on, none is
}

// View returns the stage as the last checks saw it.
func (c *Checker) View() *loss.View { return c.view }

// Follow makes the checks go by a horizon that the ledger may lack, unless they know a later one.
func (c *Checker) Follow(horizon shards.Day) { c.horizon = max(c.horizon, horizon) }

// readStage returns the stage's summary, with the horizon that the checks go by.
func (c *Checker) readStage(ctx context.Context) (*stage.Summary, error) {
	sum, err := c.Plan.Stage.Read(ctx)
	if err != nil {
		return nil, err
	}
	return sum.Following(c.horizon), nil
}

// Inspect runs every check on every database, and changes nothing. The schemas that it returns
// hold the locks on all claims, and must be closed even after an error.
func (c *Checker) Inspect(ctx context.Context, spec specs.Spec) (target.Schemas, error) {
	schemas, err := c.inspect(ctx, spec)
	hasIdle := slices.ContainsFunc(schemas, func(schema *target.Schema) bool { return len(schema.Idle) > 0 })
	if hasIdle && errors.Is(err, stage.ErrRefused) { // a refusal and its remedy must name every table concerned
		schemas.Close()
		c.hasRefused = true
		return c.inspect(ctx, spec)
	}
	if err == nil && c.overview != nil {
		c.overview.isDue = false
	}
	return schemas, err
}

func (c *Checker) inspect(ctx context.Context, spec specs.Spec) (schemas target.Schemas, err error) {
	if c.Plan.Reset && c.Plan.AcceptDeleted {
		return nil, fmt.Errorf("%w: --reset loads the rows that a table lacks, and --accept-deleted gives them up; pass one of the two", stage.ErrRefused)
	}
	if !c.reached { // later on, whatever ails a replica only pauses the load
		if err := throttle.CheckReplicas(ctx, c.Plan.Replicas); err != nil {
			return nil, err
		}
	}
	visit := rand.Text()
	for i, db := range c.Plan.Databases {
		s, err := db.Connect(ctx)
		if err != nil && c.reached { // a server that has answered before is worth waiting for
			return schemas, db.Locate(err)
		} else if err != nil {
			return schemas, db.ExplainConnect(err)
		}
		schema := target.NewSchema(s, spec, markers.DSNPosition{Number: i + 1, Count: len(c.Plan.Databases)})
		schemas = append(schemas, schema)
		if err := c.inspectDatabase(ctx, schema, visit); err != nil {
			return schemas, db.Locate(err)
		}
	}
	c.reached = true
	sum, err := c.readStage(ctx)
	if err != nil {
		return schemas, err
	}
	if c.view, err = loss.NewViewOf(ctx, c.Plan.Stage, sum, c.Plan.Databases); err != nil {
		return schemas, err
	}
	if err := c.checkPositions(ctx, schemas); err != nil {
		return schemas, err
	}
	for _, schema := range schemas {
		if err := c.checkRefresh(ctx, schema); err != nil {
			return schemas, schema.DB.Locate(err)
		}
		if err := c.checkClaims(ctx, schema); err != nil {
			return schemas, schema.DB.Locate(err)
		}
	}
	if err := c.checkLedgerCopies(ctx, schemas); err != nil {
		return schemas, err
	}
	return schemas, c.checkRouting(ctx, schemas)
}

func (c *Checker) inspectDatabase(ctx context.Context, schema *target.Schema, visit string) error {
	settings, err := catalog.ReadSettings(ctx, schema.Session)
	if err != nil {
		return err
	}
	if err := c.checkServer(ctx, schema.Session, settings); err != nil {
		return err
	}
	if err := schema.Session.Locks().LockVisit(ctx, visit); errors.Is(err, conn.ErrBusy) {
		return schema.DB.Refuse("two --dsn lead to this database; name each once")
	} else if err != nil {
		return err
	}
	if err := schema.Session.Locks().LockClaims(ctx); err != nil {
		return err
	}
	if err := schema.ReadHorizons(ctx); err != nil {
		return err
	}
	c.Follow(schema.Horizon)
	if err := c.leaveOutIdle(ctx, schema); err != nil {
		return err
	}
	if err := schema.ReadCatalog(ctx); err != nil {
		return err
	}
	if err := checkExists(schema, c.Plan); err != nil {
		return err
	}
	if err := checkPrivileges(ctx, schema, c.Plan); err != nil {
		return err
	}
	if err := schema.CheckOptional(ctx); err != nil {
		return err
	}
	if err := checkKeep(ctx, schema, c.Plan); err != nil {
		return err
	}
	if err := checkTables(schema); err != nil {
		return err
	}
	if err := checkUpdatable(schema, c.Plan); err != nil {
		return err
	}
	if err := checkEqualKeys(schema, c.Plan); err != nil {
		return err
	}
	if err := checkTypes(schema); err != nil {
		return err
	}
	if err := checkWidth(ctx, schema); err != nil {
		return err
	}
	if err := checkPartitions(ctx, schema); err != nil {
		return err
	}
	if err := schema.ReadMarkers(ctx); err != nil {
		return err
	}
	if err := c.checkSizes(ctx, schema, sizeLimits(settings, schema.DB.Binlog != conn.KeepBinlog)); err != nil {
		return err
	}
	if !slices.ContainsFunc(schema.Tables, (*target.Table).HasDroppedIndexes) {
		return nil
	}
	return checkPrivileges(ctx, schema, c.Plan) // only the marker tables could tell that ALTER is needed
}
