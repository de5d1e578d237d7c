package job

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	"stageload/cmd/stageload/job/space"
	"stageload/loadinfile"
	"stageload/stage"
	"stageload/stage/ledger"
	"stageload/stage/specs"
)

// Run checks the servers, stages what is new in the inputs, and loads each part as soon as it is staged.
func Run(ctx context.Context, j *Job) (Result, error) {
	if len(j.Load.Databases) == 0 {
		return Result{}, ErrNoDatabase
	}
	j = new(*j) // the hooks of this run must not outlive it
	if j.Transform.MaxStageSize > 0 && len(j.Load.Only) > 0 {
		return Result{}, Usagef("--max-stage-size cannot free the chunks of the tables that --only leaves out; give only one of the two")
	}
	s, err := j.open(ctx)
	if err != nil {
		return Result{}, err
	}
	return j.run(ctx, s)
}

// run is Run on a stage that is open. It changes the job.
func (j *Job) run(ctx context.Context, s openedStage) (Result, error) {
	r, isLimited := Result{Misread: s.newlyMisread}, j.Transform.MaxStageSize > 0
	j.Load.Log = cmp.Or(j.Load.Log, slog.New(slog.DiscardHandler))
	if err := j.adoptTable(ctx, s.summary); err != nil {
		return r, err
	}
	rebuilder := j.newRebuilder()
	j.Load.Rebuild = rebuilder.rebuild
	loader := j.newLoader(s.stage)
	if err := j.checkServers(ctx, s.summary, loader); err != nil {
		return r, err
	}
	if err := j.prepareReplacing(ctx, s, rebuilder); err != nil {
		return r, err
	}
	if j.Transform.RowOrder == "" && loader.NeedsInputOrder() {
		j.Transform.RowOrder = ledger.InputOrder
	}
	j.Transform.Horizon = loader.DecidedHorizon()

	loop := newLoadLoop(j, loader)
	cleaner := &cleaner{job: j, stage: s.stage}
	limiter := &space.Limiter{
		Stage: s.stage, Limit: j.Transform.MaxStageSize, CatchUp: loop.catchUp, Clean: cleaner.clean, OnPause: j.OnPause, Log: j.Load.Log,
	}
	j.Transform.PartDone, j.Transform.CheckWithdrawal = loop.wake, j.replacementCheck(loader)
	if isLimited {
		j.Transform.WaitForSpace = limiter.Wait
		// Batches then follow one another, so a table that lacks no part may yet be far from whole.
		loader.Options.NoIndex = true
	}
	stopCleaning := func() {}
	if j.CleanAsItGoes {
		stopCleaning = cleaner.repeat(ctx)
		defer stopCleaning()
	}
	var transformErr error
	go func() {
		defer loop.stop()
		transformErr = j.stageInputs(ctx, &r)
	}()

	started := time.Now()
	loader.Options.Growing = true
	loads := loop.run(ctx)
	loader.Options.Growing, loader.Options.NoIndex = false, j.Load.NoIndex
	r.Clean = cleaner.result()
	if transformErr != nil && r.Transform == nil && loads == 0 {
		return r, transformErr // It got nowhere, so there may be no stage.
	}

	// The last load tries all tables, so only its failures count.
	loader.RetryStopped()
	loadErr := j.loadStaged(ctx, loader)
	r.addLoad(loader.Result(), started, loadErr)
	loadErr = errors.Join(loadErr, j.expireStage(ctx, loader, &r))
	r.Rebuilt = rebuilder.result()
	stopCleaning()
	switch {
	case ctx.Err() != nil:
	case j.CleanAsItGoes:
		loadErr = cmp.Or(loadErr, cleaner.clean(ctx)) // What has stopped a table may stop its cleaning too.
	case isLimited:
		loadErr = errors.Join(loadErr, limiter.Finish(ctx))
	}
	r.Clean = cleaner.result()
	return r, errors.Join(transformErr, loadErr)
}

// checkServers finds what would stop the load, before anything is staged.
func (j *Job) checkServers(ctx context.Context, sum *stage.Summary, loader *loadinfile.Loader) error {
	spec, err := j.Transform.Spec(ctx, sum)
	if err != nil || spec.IsUndecided() {
		return err
	}
	if err := j.checkTargets(spec); err != nil {
		return err
	}
	err = loader.Check(ctx, spec)
	if err == nil {
		err = j.checkReplaceable(ctx, spec, loader)
	}
	if err == nil {
		return j.fitUserTables(ctx, sum, spec, loader)
	}
	if spec.ID != sum.Spec.ID {
		// What looked like another stage may be this one, created by another run meanwhile.
		if now, readErr := j.Transform.Stage.Read(ctx); readErr == nil && now.Spec.ID != sum.Spec.ID {
			return j.checkServers(ctx, now, loader)
		}
	}
	return err
}

// loadStaged loads all that is staged by now.
func (j *Job) loadStaged(ctx context.Context, loader *loadinfile.Loader) error {
	sum, err := j.Transform.Stage.Read(ctx)
	if err != nil {
		return err
	}
	spec, err := j.Transform.Settings.Agree(j.Transform.Stage, sum)
	if err != nil || spec.IsUndecided() {
		return err
	}
	if err := j.checkTargets(spec); err != nil { // the spec may have been undecided at the start
		return err
	}
	return loader.Load(ctx, spec)
}

// fitUserTables gives a new stage the time zone of the user's tables, and refuses a job that leaves
// out a field for which they have a column.
func (j *Job) fitUserTables(ctx context.Context, sum *stage.Summary, spec specs.Spec, loader *loadinfile.Loader) error {
	zones := &j.Transform.Settings.Zones
	askZone := !sum.HasTakenLines() && (spec.Zones.Table == specs.ServerZone || spec.Zones.FromServer)
	tables, err := loader.UserTables(ctx, askZone)
	if err != nil {
		return err
	}
	if askZone {
		zones.Server = tables.Zone
	}
	if !tables.HasUnfilledColumns() {
		return nil
	}
	unread, err := j.Transform.UnreadFields(ctx, spec)
	return cmp.Or(err, tables.CheckFields(unread))
}
