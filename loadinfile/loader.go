package loadinfile

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"sync"
	"time"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/inputorder"
	"stageload/loadinfile/markers"
	"stageload/loadinfile/preflight"
	"stageload/loadinfile/schedule"
	"stageload/loadinfile/target"
	"stageload/loadinfile/throttle"
	"stageload/loadinfile/verify"
	"stageload/loadinfile/view"
	"stageload/loadinfile/withdrawal"
	"stageload/shards"
	"stageload/stage"
	"stageload/stage/ledger"
	"stageload/stage/specs"
)

// DefaultRetryFor is the default of Options.RetryFor.
const DefaultRetryFor = time.Minute

// DefaultCheckAllUpTo is the default of Options.CheckAllUpTo.
const DefaultCheckAllUpTo = 128

// Meter follows one step of a load.
type Meter interface {
	// Remaining says how much work is left.
	Remaining(n int64)
	// Advance counts work done, or undone if n is negative. The first call starts the clock.
	Advance(n int64)
}

// Options say what to load, where to, and how.
type Options struct {
	Stage     *stage.Stage
	Databases []*conn.Database
	// Only names the tables to load; all of them if it is empty.
	Only []string
	// Share, unless it is nil, narrows those to some shards.
	Share   map[int]bool
	NoIndex bool
	// Reset loads the chunks again whose rows a table has lost.
	Reset bool
	// AcceptDeleted records that such rows were deleted on purpose, so that they are never loaded again.
	AcceptDeleted bool
	// AcceptDuplicates deletes withdrawn rows although rows that stay may have given way to them.
	AcceptDuplicates bool
	// OnDuplicate applies to the primary key and to every UNIQUE index.
	OnDuplicate markers.OnDuplicate
	// RowOrder is ledger.KeyOrder if that may decide which of two duplicates is the first.
	RowOrder ledger.RowOrder
	// OverwriteAbsent lets an update overwrite a column that the row's input lacks.
	OverwriteAbsent bool
	// SkipBadRows records and leaves out the rows that the server refuses, as far as MaxRejects allows.
	SkipBadRows bool
	MaxRejects  ledger.RejectLimit
	// KeepGoing loads the chunks after one that has failed.
	KeepGoing bool
	// ReplaceTable makes Check refuse tables that a refresh could not replace. Load goes by the ledger alone.
	ReplaceTable bool
	// RebuildIndexes drops the tables' plain secondary indexes until their chunks are loaded.
	RebuildIndexes bool
	// ExchangePartitions loads the rows for an empty partition into a side table, and swaps that in.
	ExchangePartitions bool
	// Keep is the age at which periods expire, unless it is zero.
	Keep shards.Age
	// IgnoreFields are fields that may be left out, although the user's table has columns for them.
	IgnoreFields []string
	// SkipRoutingCheck loads into tables whose rows are not where the rule would put them.
	SkipRoutingCheck bool
	// UniquePerShard loads into tables in which rows with equal keys may be routed to different shards.
	UniquePerShard bool
	// NamesTask says that the user has given the stage's task, so that a task 0 is not one that was forgotten.
	NamesTask bool
	// NoCreate refuses a database or a table that is missing. The marker tables are still made.
	NoCreate bool
	// View keeps a view over each database's tables.
	View bool
	// CheckAllUpTo is how many tables a job may have for each load to check the idle ones in full.
	CheckAllUpTo int
	// Growing says that another Load will follow, so that dropped indexes stay dropped while a
	// table waits for a part. It may change between calls.
	Growing bool
	// Rebuild, if set, is given the chunks that are to be loaded and that the stage lacks.
	Rebuild Rebuilder
	// Rehash, if set, stands in for lost row hashes in a withdrawal.
	Rehash withdrawal.Rehasher
	// Limits are those to start with; see SetLimits.
	Limits throttle.Limits
	// RetryFor is how long a step may go on failing for a transient reason.
	RetryFor time.Duration

	// The meters and the logger may be nil.
	Loading  Meter // in bytes of chunks
	Indexing Meter // in rows of tables
	Log      *slog.Logger
}

// Loader loads one stage. Only one of its methods may run at a time, unless it says otherwise.
type Loader struct {
	// Options may change between calls only in Growing and NoIndex.
	Options Options

	id      string // tells its markers from those of any other
	checker *preflight.Checker
	gate    *throttle.Gate
	tally   *tally
	views   view.Keeper
	// before is the stage as Check saw it, or nil.
	before    *stage.Summary
	checked   target.Schemas              // as Check found them; their sessions are closed
	workedOn  map[int]bool                // the shards that have been queued
	reopened  map[int]bool                // the shards that need no more reopening of their withdrawals
	troubles  map[int]*tableTrouble       // by shard
	servers   map[string]*schedule.Server // by address
	bisecting sync.Mutex                  // shared by its tableLoads
	told      sync.Map                    // likewise
	keeping   keeping
	manifests withdrawal.Manifests
}

// New returns a loader.
func New(options Options) *Loader {
	options.Loading = cmp.Or[Meter](options.Loading, noMeter{})
	options.Indexing = cmp.Or[Meter](options.Indexing, noMeter{})
	options.Log = cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	host, _ := os.Hostname()
	return &Loader{
		Options:  options,
		id:       fmt.Sprintf("%s:%d:%s", host, os.Getpid(), rand.Text()[:8]),
		checker:  new(preflight.Checker),
		gate:     throttle.NewGate(options.Limits, options.Databases, options.Log),
		tally:    newTally(),
		workedOn: map[int]bool{},
		reopened: map[int]bool{},
		troubles: map[int]*tableTrouble{},
		servers:  map[string]*schedule.Server{},
	}
}

// SetLimits replaces the limits of the loader's Options. It may be called during Load.
func (l *Loader) SetLimits(limits throttle.Limits) { l.gate.SetLimits(limits) }

// Paused returns why the loader is pausing, or "" if it is not. It may be called during Load.
func (l *Loader) Paused() string { return l.gate.Paused() }

func (l *Loader) newRetrier() *conn.Retrier {
	return conn.NewRetrier(l.Options.RetryFor, l.Options.Log, l.gate.Now)
}

// inspect runs the checks with the options as they are now. The caller must close what it returns.
func (l *Loader) inspect(ctx context.Context, spec specs.Spec, stagesRefresh bool) (target.Schemas, error) {
	if err := l.decideHorizon(ctx, spec); err != nil {
		return nil, err
	}
	o := &l.Options
	l.checker.Plan = preflight.Plan{
		Stage: o.Stage, Databases: o.Databases, Replicas: l.gate.Limits().Replicas,
		Selected: o.selects, HasLoaded: l.tally.hasLoaded, HasWorkedOn: func(shard int) bool { return l.workedOn[shard] },
		CheckAllUpTo: o.checkAllUpTo(), Growing: o.Growing, Keep: o.Keep, NamesTask: o.NamesTask, NoCreate: o.NoCreate, UniquePerShard: o.UniquePerShard, StagesRefresh: stagesRefresh,
		OnDuplicate: o.OnDuplicate, Reset: o.Reset, AcceptDeleted: o.AcceptDeleted, NoIndex: o.NoIndex,
		RebuildIndexes: o.RebuildIndexes, ExchangePartitions: o.ExchangePartitions, SkipRoutingCheck: o.SkipRoutingCheck,
	}
	schemas, err := l.checker.Inspect(ctx, spec)
	for i := 0; i < len(schemas) && err == nil && o.View; i++ {
		err = schemas[i].DB.Locate(l.views.Check(ctx, schemas[i]))
	}
	return schemas, err
}

// Check reports why rows of a spec could not be loaded. It changes nothing.
func (l *Loader) Check(ctx context.Context, spec specs.Spec) error {
	return l.newRetrier().Do(ctx, func() error {
		schemas, err := l.inspect(ctx, spec, l.Options.ReplaceTable)
		schemas.Close()
		if err == nil {
			l.before, l.checked = l.checker.View().Summary, schemas
		}
		return err
	})
}

// Load checks the servers, creates and claims the tables, loads every chunk that has no marker,
// and adds the indexes of each table that is complete. The chunks of a refresh go into shadows, which it then swaps in.
//
// A table that fails stops, and the others go on. Load may be called again as the stage grows;
// it then resumes the tables that waited for a part, and reports all that have failed so far.
//
// A failover may lose commits that were acknowledged, and need not break a connection. So unless
// another Load follows, it ends only once a new look at every database finds nothing left to do.
func (l *Loader) Load(ctx context.Context, spec specs.Spec) error {
	defer l.gate.Close()
	l.resumeTables(ledger.ErrUnfinished)
	if isEarly, err := l.isRefreshAhead(ctx); isEarly || err != nil {
		return err
	}
	var sum *stage.Summary
	for range mostPasses {
		replaced := l.Result().ReplacedTables
		schemas, err := l.inspectAndPrepare(ctx, spec)
		if err != nil {
			return errors.Join(err, l.failures())
		}
		switch checked := l.checker.View().Summary; {
		case checked.Refreshes.Since > 0: // The shadows are of the refresh that the checks saw.
			sum = new(*checked)
		case sum == nil:
			sum, err = l.Options.Stage.Read(ctx)
		default:
			sum.Pending = nil // the first pass has met those parts
		}
		if err != nil {
			return err
		}
		if sum.Spec.ID != spec.ID {
			return errStageReplaced
		}
		if err := l.rebuildMissing(ctx, schemas); err != nil {
			return errors.Join(err, l.failures())
		}
		worked := l.drainAll(ctx, l.queues(schemas, sum)) || l.Result().ReplacedTables > replaced
		if l.resumeTables(target.ErrChanged) && ctx.Err() == nil {
			continue
		}
		if err := errors.Join(context.Cause(ctx), l.failures()); err != nil || l.Options.Growing {
			return err
		}
		if !worked {
			l.tellOfShadows(schemas)
			return nil
		}
	}
	return fmt.Errorf("the tables have lost chunks or indexes %d times during this load; "+
		"check that each --dsn leads to one server, and run stageload load again", mostPasses)
}

// mostPasses is how often one Load goes over the tables.
const mostPasses = 10

func (l *Loader) inspectAndPrepare(ctx context.Context, spec specs.Spec) (schemas target.Schemas, err error) {
	p := preparer{options: &l.Options, checker: l.checker, tally: l.tally, loaderID: l.id, told: &l.told, reopened: l.reopened}
	err = l.newRetrier().Do(ctx, func() (err error) {
		schemas, err = l.inspect(ctx, spec, false)
		if err == nil {
			err = l.recordHorizon(ctx)
		}
		for i := 0; i < len(schemas) && err == nil; i++ {
			err = schemas[i].DB.Locate(p.prepare(ctx, schemas[i]))
			if err == nil && l.Options.View {
				err = schemas[i].DB.Locate(l.views.Keep(ctx, schemas[i]))
			}
		}
		for i := 0; i < len(schemas) && err == nil; i++ {
			err = schemas[i].DB.Locate(p.recordLedger(ctx, schemas[i]))
		}
		for i := 0; i < len(schemas) && err == nil; i++ {
			err = schemas[i].DB.Locate(schemas[i].AnnounceHorizon(ctx, l.checker.View().Summary.Removals.Horizon, l.id))
		}
		if err == nil {
			err = l.keepShadows(ctx, schemas)
		}
		schemas.Close()
		return err
	})
	return schemas, err
}

var errStageReplaced = fmt.Errorf("%w: the stage was started anew with other settings meanwhile; run load again", stage.ErrRefused)

// Result returns what all calls of Load have done. It may be called during Load.
func (l *Loader) Result() Result { return l.tally.result() }

// Verify holds the contents of each selected table against the stage; see verify.Verifier.
func (l *Loader) Verify(ctx context.Context, sum *stage.Summary, spec specs.Spec, scope verify.Scope) ([]verify.TableResult, error) {
	o := &l.Options
	scope.Meter = cmp.Or[verify.Meter](scope.Meter, noMeter{})
	verifier := verify.Verifier{
		Stage: o.Stage, Databases: o.Databases, Selected: o.selects,
		Connections: cmp.Or(l.gate.Limits().Connections, schedule.StartWriters), NewRetrier: l.newRetrier,
	}
	return verifier.Run(ctx, sum, spec, scope)
}

// UserTables finds those of the tables that Check has passed which stageload did not make; see preflight.FindUserTables.
func (l *Loader) UserTables(ctx context.Context, askZone bool) (found preflight.UserTables, err error) {
	err = l.newRetrier().Do(ctx, func() (err error) {
		found, err = preflight.FindUserTables(ctx, l.checked, l.Options.IgnoreFields, askZone)
		return err
	})
	return found, err
}

// NeedsInputOrder reports whether sorting by the key could change which of two duplicates stays, in a table that Check has passed.
func (l *Loader) NeedsInputOrder() bool {
	return slices.ContainsFunc(l.checked, func(schema *target.Schema) bool {
		letsDuplicatesPass := l.Options.OnDuplicate != markers.FailOnDuplicate
		return letsDuplicatesPass && slices.ContainsFunc(schema.Tables, func(t *target.Table) bool { return inputorder.Matters(t, schema.Spec.Layout) })
	})
}

// selects reports whether a table is among those to work on.
func (o *Options) selects(t *target.Table) bool {
	return (o.Share == nil || o.Share[t.Shard]) && t.IsAmong(o.Only)
}

// checkAllUpTo has no limit under the options that ask about tables which may be idle.
func (o *Options) checkAllUpTo() int {
	if o.Reset || o.AcceptDeleted || len(o.Only) > 0 {
		return shards.MaxShards
	}
	return cmp.Or(o.CheckAllUpTo, DefaultCheckAllUpTo)
}

// noMeter stands in for a Meter that is nil.
type noMeter struct{}

func (noMeter) Remaining(int64) {}
func (noMeter) Advance(int64)   {}
