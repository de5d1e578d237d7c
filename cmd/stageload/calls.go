package main

import (
	"cmp"
	"context"
	"sync"

	"stageload/cmd/stageload/config"
	"stageload/cmd/stageload/job"
	"stageload/cmd/stageload/job/lines"
	"stageload/cmd/stageload/monitor"
	"stageload/cmd/stageload/report"
	"stageload/cmd/stageload/serve"
	"stageload/loadinfile"
	"stageload/loadinfile/throttle"
)

// invocation is one call of a command: what it was told, where it writes, and what it reports.
type invocation struct {
	config  *config.Config
	console report.Console
	report  report.Report
	watcher *monitor.Watcher
}

func runJob(ctx context.Context, inv *invocation) (job.Result, error) {
	return inv.withLiveLimits(ctx, job.Run)
}

func loadChunks(ctx context.Context, inv *invocation) (job.Result, error) {
	return inv.withLiveLimits(ctx, job.Load)
}

func serveUploads(ctx context.Context, inv *invocation) (job.Result, error) {
	c := inv.config
	options, err := c.Listening()
	if err != nil {
		return job.Result{}, err
	}
	options.Grace = stopTimeout * 3 / 4
	c.Job.Load.Log = inv.console.Logger()
	server := serve.New(c.Job, options)
	defer inv.watchLimits(ctx, server.SetLimits)()
	return job.Result{}, server.Run(ctx)
}

func transformInputs(ctx context.Context, inv *invocation) (job.Result, error) {
	c := inv.config
	switch {
	case c.Repair && c.Job.Worker != nil:
		return job.Result{}, job.Usagef("--repair takes the whole stage; leave out --worker")
	case c.RestoreCleaned && !c.Repair:
		return job.Result{}, job.Usagef("--restore-cleaned needs --repair")
	}
	defer inv.startProgress().Stop()
	if c.Repair {
		return job.Repair(ctx, c.Job, c.RestoreCleaned)
	}
	return inv.watcher.Call(ctx, job.Transform)
}

func showStatus(ctx context.Context, inv *invocation) (r job.Result, err error) {
	if inv.config.Check {
		inv.report.Check, err = monitor.Check(ctx, inv.config.Job, inv.config.MaxAge)
		return r, err
	}
	return job.Status(ctx, inv.config.Job)
}

func verifyTables(ctx context.Context, inv *invocation) (job.Result, error) {
	progress := inv.startProgress()
	defer progress.Stop()
	options := inv.config.Verify
	options.Meter = progress.VerifyMeter()
	return job.Verify(ctx, inv.config.Job, options)
}

func listRejects(ctx context.Context, inv *invocation) (r job.Result, err error) {
	c := inv.config
	list := inv.console.ListRejects(c.Raw, c.JSON)
	if c.Raw && !c.PassedOver {
		written, setAside, err := job.RawRejects(ctx, c.Job, c.RawOptions, list)
		return job.Result{Rejects: written}, cmp.Or(list.End(setAside), err)
	}
	if c.RawOptions != (job.RawOptions{}) {
		return r, job.Usagef("--since, --header and --path need --raw, without --passed-over")
	}
	if c.PassedOver {
		err = job.SkippedLines(ctx, c.Job, list.Print)
		return r, cmp.Or(err, list.End(nil))
	}
	setAside, err := job.Rejects(ctx, c.Job, func(reject lines.Reject) error {
		r.Rejects++
		return list.Print(reject)
	})
	return r, cmp.Or(err, list.End(setAside))
}

func traceRow(ctx context.Context, inv *invocation) (job.Result, error) {
	return job.Trace(ctx, inv.config.Job, inv.config.ID)
}

func withdrawInputs(ctx context.Context, inv *invocation) (job.Result, error) {
	defer inv.startProgress().Stop()
	return job.Withdraw(ctx, inv.config.Job, inv.config.Withdraw)
}

func recoverStage(ctx context.Context, inv *invocation) (job.Result, error) {
	return job.Recover(ctx, inv.config.Job)
}

func cleanStage(ctx context.Context, inv *invocation) (job.Result, error) {
	return job.Clean(ctx, inv.config.Job)
}

func planInputs(ctx context.Context, inv *invocation) (job.Result, error) {
	if inv.config.Job.DryRun {
		return job.Preview(ctx, inv.config.Job)
	}
	defer inv.startProgress().Stop()
	return job.Register(ctx, inv.config.Job)
}

func initJobFile(ctx context.Context, inv *invocation) (r job.Result, err error) {
	inv.report.JobFile, err = inv.config.WriteJobFile(ctx)
	return r, err
}

func (inv *invocation) startProgress() *report.Progress {
	progress := inv.console.StartProgress()
	progress.Follow(inv.config.Job)
	return progress
}

// withLiveLimits makes a call with progress, and passes edits of the job file on to its loader.
func (inv *invocation) withLiveLimits(ctx context.Context, call func(context.Context, *job.Job) (job.Result, error)) (job.Result, error) {
	defer inv.startProgress().Stop()
	stopWatching := func() {}
	defer func() { stopWatching() }()

	j := inv.config.Job
	showPauses := j.OnLoader
	j.OnLoader = func(loader *loadinfile.Loader) {
		showPauses(loader)
		stopWatching()
		stopWatching = inv.watchLimits(ctx, loader.SetLimits)
	}
	return inv.watcher.Call(ctx, call)
}

// watchLimits calls set with the limits after each edit of the job file, until it is stopped.
func (inv *invocation) watchLimits(ctx context.Context, set func(throttle.Limits)) (stop func()) {
	var reloader sync.WaitGroup
	ctx, cancel := context.WithCancel(ctx)
	reloader.Go(func() { inv.config.WatchLimits(ctx, inv.config.Job.Load.Log, set) })
	return func() {
		cancel()
		reloader.Wait()
	}
}
