package main

import (
	"context"

	"stageload/scripts/benchmark/report"
)

// compareMemory holds transform to its budgets with many shards, where a buffer for each would show.
func compareMemory(ctx context.Context, t *trial) error {
	log, err := t.logOf(transformLogBytes)
	if err != nil {
		return err
	}
	runs, err := t.interleave(ctx,
		t.transformer("100 shards", log, job{tables: 100}.flags()...),
		t.transformer("1,024 shards", log, job{tables: 1024}.flags()...),
	)
	if err != nil {
		return err
	}
	return t.record(
		report.Finding{What: "transform, peak RSS at 100 shards", Unit: "MiB", Ours: runs[0].peakMiB(), Target: atMost(256)},
		report.Finding{What: "transform, peak RSS at 1,024 shards", Unit: "MiB", Ours: runs[1].peakMiB(), Target: atMost(512)},
	)
}
