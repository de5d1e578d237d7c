package transform

import (
	"cmp"
	"context"
	"slices"

	"stageload/stage"
	"stageload/stage/ledger"
	"stageload/stage/specs"
	"stageload/stage/store"
	"stageload/transform/logformat/registry"
	"stageload/transform/plan"
	"stageload/transform/source"
	"stageload/transform/source/find"
)

// draft is the plan of a batch, for the first of some files.
type draft struct {
	plan.Plan
	known int          // how many of those are staged already
	rest  []store.File // the others
}

// under returns what counts of a stage under a spec, which may start it anew.
func under(sum *stage.Summary, spec specs.Spec) *stage.Summary {
	if spec.ID != sum.Spec.ID && !sum.Spec.IsUndecided() {
		return new(stage.Summary)
	}
	return sum
}

// loadHistory gives the run what a stage knows of its inputs under a spec.
func (r *run) loadHistory(sum *stage.Summary, spec specs.Spec) {
	sum = under(sum, spec)
	r.refreshes = sum.Refreshes
	if open := sum.Refreshes.Open; open != nil { // A refresh may repeat any earlier input.
		sum = &stage.Summary{LastFile: sum.LastFile, Inputs: open.Inputs, Unsettled: sum.Unsettled, Pending: sum.Pending}
	}
	r.history = plan.NewHistory(sum, registry.ReadsDataFiles(spec.InputFormat), spec.InputFormat.Path)
	r.samples = plan.NewSamples(r.history)
}

// plan drafts the next batch. A file that is too large for one part gets a batch of its own, so that
// it is compared with all before it, and loading need not wait for the next one's prescan.
func (r *run) plan(ctx context.Context, spec specs.Spec, list *listing) (d draft, err error) {
	var unknown []store.File
	isFull := false
	r.unplanned = 0
	for _, file := range list.rest {
		isLarge := r.job.isTooLarge(ledger.Input{URL: file.URL, Version: file.Version})
		switch {
		case r.tried[ledger.FileVersion{URL: file.URL, Version: file.Version}]:
		case r.history.Knows(file) || r.history.Awaits(file):
			d.known++
			delete(r.judged, file.URL) // sampling may have noted a file that is withdrawn
		case isFull || isLarge && len(unknown) > 0:
			d.rest, r.unplanned, isFull = append(d.rest, file), r.unplanned+file.Size, true
		default:
			unknown, isFull = append(unknown, file), isLarge
		}
	}
	if spec.IsUndecided() {
		d.ToRecord = slices.DeleteFunc(r.noted(ledger.SetAside), func(o ledger.Outcome) bool { return !r.history.NeedsRecording(o) })
		return draft{Plan: d.Plan}, nil
	}
	if err := r.refuseLakeTables(ctx, spec, unknown); err != nil {
		return d, err
	}
	found := plan.Findings{Listed: list.has, OnChange: r.job.OnChange}
	if found.Probes, err = r.probe(ctx, spec, unknown); err != nil {
		return d, err
	}
	found.Departed = r.departed(ctx, list, found.Probes)
	d.Plan, err = r.planInDateOrder(ctx, spec, found, cmp.Or(r.job.PartSize, defaultPartSize(spec.Layout, found.Probes)))
	if err == nil && r.job.MaxStageSize > 0 {
		err = r.divideParts(ctx, spec, &d.Plan)
	}
	if err == nil && len(d.rest)+len(d.Deferred) == 0 {
		err = r.addLost(ctx, list, &d.Plan)
	}
	return d, err
}

// probe finds out what the planner needs to know of each file.
func (r *run) probe(ctx context.Context, spec specs.Spec, files []store.File) ([]plan.Probe, error) {
	prober, err := source.NewProber(r.job.Store, r.history, spec.InputFormat)
	if err != nil {
		return nil, err
	}
	prober.Threads, prober.OnChange = r.job.Threads, r.job.OnChange
	return prober.ProbeAll(ctx, files, r.job.Identity)
}

// refuseLakeTables stops a stage of Parquet files from taking some that belong to a table with a log of its own.
func (r *run) refuseLakeTables(ctx context.Context, spec specs.Spec, files []store.File) error {
	if spec.InputFormat.Format != specs.FormatParquet {
		return nil
	}
	return find.RefuseLakeTables(ctx, r.job.Store, files)
}
