package main

import (
	"context"

	"stageload/scripts/benchmark/meter"
	"stageload/scripts/benchmark/report"
)

// compareVerify sets verify beside the load that filled the tables.
func compareVerify(ctx context.Context, t *trial) error {
	setup, err := loadComparison{job: fourTables}.newSetup(ctx, t)
	if err != nil {
		return err
	}
	// The first round starts with the load, so verify always finds the tables full.
	runs, err := t.interleave(ctx,
		setup.contender(load),
		timed("verify", func(ctx context.Context) (meter.Usage, error) { return t.verify(ctx, setup.db, setup.log.lines) }),
	)
	if err != nil {
		return err
	}
	return t.record(report.Finding{What: "verify", Beside: "the load", Unit: "s", Ours: runs[1].seconds(), Baseline: runs[0].seconds(), Target: atMost(0.5)})
}
