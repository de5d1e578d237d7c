package job

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"stageload/loadinfile"
	"stageload/shards"
	"stageload/stage"
	"stageload/stage/ledger"
	"stageload/transform"
)

// LoadResult is what was loaded.
type LoadResult struct {
	loadinfile.Result
	Seconds float64 `json:"seconds"`
}

// Load loads every staged chunk that has no marker, and then adds the indexes.
func Load(ctx context.Context, j *Job) (Result, error) {
	if len(j.Load.Databases) == 0 {
		return Result{}, ErrNoDatabase
	}
	s, err := j.openExisting(ctx)
	r := Result{Misread: s.newlyMisread}
	if err != nil {
		return r, err
	}
	if s.spec.IsUndecided() {
		r.Load = new(LoadResult)
		return r, nil
	}
	if err := j.checkTargets(s.spec); err != nil {
		return r, err
	}
	if j.Transform.Refresh.IsWanted && s.summary.Refreshes.Since == 0 && s.summary.Staged().Chunks > 0 {
		return r, fmt.Errorf("%w: the stage's rows were staged to be appended; run transform --replace-table --contents all "+
			"to make the inputs a refresh, or leave the flag out to append", stage.ErrRefused)
	}
	j = new(*j) // the share is this call's alone
	j.Load.Share = j.shareOfTables(s.spec.Layout)
	started := time.Now()
	loader := j.newLoader(s.stage)
	err = loader.Load(ctx, s.spec)
	r.addLoad(loader.Result(), started, err)
	return r, errors.Join(err, j.expireStage(ctx, loader, &r), openRefreshError(s.summary))
}

// openRefreshError says why the tables lack the last refresh, or is nil.
func openRefreshError(sum *stage.Summary) error {
	if sum.Refreshes.Open == nil {
		return nil
	}
	cause := ledger.ErrUnfinished
	if len(sum.SetAside()) > 0 {
		cause = transform.ErrSetAside
	}
	return fmt.Errorf("%w: the last refresh is not complete, and so has replaced no table: %s", cause, sum.WhyRefreshIsOpen())
}

func (j *Job) newLoader(st *stage.Stage) *loadinfile.Loader {
	options := j.Load
	options.Stage, options.MaxRejects = st, j.Transform.MaxRejects
	options.Rehash, options.ReplaceTable = j.newRehasher(st), j.Transform.Refresh.IsWanted
	options.NamesTask = j.Transform.Settings.Task != nil
	options.Log = withoutRepeatedErrors(options.Log)
	loader := loadinfile.New(options)
	if j.OnLoader != nil {
		j.OnLoader(loader)
	}
	return loader
}

// addLoad adds what a loader has done, unless it failed before doing anything.
func (r *Result) addLoad(loaded loadinfile.Result, started time.Time, err error) {
	if err != nil && loaded == (loadinfile.Result{}) {
		return
	}
	r.Rejects += loaded.Refused
	r.Rows, r.Chunks = loaded.Rows-loaded.Refused, loaded.Chunks
	r.Load = &LoadResult{Result: loaded, Seconds: secondsSince(started)}
}

// shareOfTables returns the worker's shards, or nil if there is no worker. They are dealt out one
// database after another, so that each worker has its share of every database.
func (j *Job) shareOfTables(layout shards.Layout) map[int]bool {
	if j.Worker == nil {
		return nil
	}
	byDatabase := make([][]int, len(j.Load.Databases))
	for shard := range layout.Routing.Shards {
		at := layout.Database(shard, len(byDatabase))
		byDatabase[at] = append(byDatabase[at], shard)
	}
	share := map[int]bool{}
	for number, shard := range slices.Concat(byDatabase...) {
		share[shard] = j.Worker.Has(number)
	}
	return share
}
