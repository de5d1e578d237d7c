package transform

import (
	"context"
	"slices"

	"stageload/stage/ledger"
	"stageload/stage/specs"
	"stageload/transform/late"
	"stageload/transform/plan"
)

// DateOrder is what the dates in the paths of data files mean for their order.
type DateOrder struct {
	// Matters says that the last row of a key stays, so that files are staged by date and late ones are set aside.
	Matters bool
	// AllowsLate stages the late ones too.
	AllowsLate bool
}

// planInDateOrder is makePlan, less the files that are late.
func (r *run) planInDateOrder(ctx context.Context, spec specs.Spec, found plan.Findings, partSize int64) (plan.Plan, error) {
	for {
		todo, err := r.makePlan(ctx, spec, found, partSize)
		if err != nil || !r.job.DateOrder.Matters || r.job.DateOrder.AllowsLate {
			return todo, err
		}
		notes := late.Find(r.history.DeliveriesOf(todo), r.history.Deliveries)
		if len(notes) == 0 {
			return todo, nil
		}
		found.Probes = slices.Clone(found.Probes)
		for i, probe := range found.Probes {
			if note, isLate := notes[probe.URL]; isLate {
				found.Probes[i].Verdict, found.Probes[i].Note = ledger.SetAside, note
			}
		}
	}
}
