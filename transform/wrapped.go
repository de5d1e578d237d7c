package transform

import (
	"context"
	"slices"

	"stageload/stage/ledger"
	"stageload/stage/specs"
	"stageload/transform/logformat/registry"
	"stageload/transform/plan"
	"stageload/transform/source"
)

// makePlan is plan.Make, and notes in each planned input of a container which lines go on from the file before
// it. An input that moves meanwhile is left to the next round, since it may be back by the time it is staged.
func (r *run) makePlan(ctx context.Context, spec specs.Spec, found plan.Findings, partSize int64) (plan.Plan, error) {
	format, err := registry.New(spec.InputFormat)
	if err != nil {
		return plan.Plan{}, err
	}
	finder := source.OrphanFinder{Store: r.job.Store, Format: format, History: r.history}
	orphans := map[string][]int64{}
	for {
		todo, err := plan.Make(r.history, found, partSize)
		if err != nil || !format.NewReader().Joins() {
			return todo, err
		}
		unread := map[string]ledger.Outcome{}
		for _, inputs := range todo.Parts {
			for i, in := range inputs {
				if _, isKnown := orphans[in.URL]; !isKnown {
					orphans[in.URL], err = finder.Find(ctx, in)
				}
				if err != nil {
					if unread[in.URL], err = source.Diagnose(ctx, r.job.Store, in, err); err != nil {
						return todo, err
					}
				}
				inputs[i].Orphans = orphans[in.URL]
			}
		}
		if len(unread) == 0 {
			return todo, context.Cause(ctx)
		}
		found.Probes = slices.Clone(found.Probes)
		for i, probe := range found.Probes {
			if o, isUnread := unread[probe.URL]; isUnread {
				found.Probes[i].Verdict, found.Probes[i].Note = o.Verdict, o.Note
			}
		}
	}
}
