package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"stageload/scripts/benchmark/meter"
	"stageload/scripts/benchmark/report"
	"stageload/scripts/loggen"
)

// compareHistory sets a run with nothing new after 2,000 runs beside one after 200. Each earlier
// run staged a file of its own. Only the last is still there, so that listing costs the same.
func compareHistory(ctx context.Context, t *trial) error {
	var contenders []contender
	for _, runs := range []int{2000, 200} {
		dir := filepath.Join(t.dir, fmt.Sprint(runs))
		args := []string{"--stage", filepath.Join(dir, "stage"), filepath.Join(dir, "*.log")}
		if err := os.Mkdir(dir, 0o700); err != nil {
			return err
		}
		log := loggen.New(loggen.Narrow, 1)
		for n := range runs {
			const lines = 30
			_ = os.Remove(filepath.Join(dir, fmt.Sprint(n-1, ".log")))
			if err := log.WriteFile(filepath.Join(dir, fmt.Sprint(n, ".log")), lines); err != nil {
				return err
			}
			if _, err := stageload(ctx, lines, "transform", args...); err != nil {
				return err
			}
		}
		contenders = append(contenders, timed(fmt.Sprint("after ", runs), func(ctx context.Context) (total meter.Usage, err error) {
			const repeats = 20 // one run is too short to time
			for range repeats {
				u, err := stageload(ctx, 0, "transform", args...)
				if err != nil {
					return total, err
				}
				total = total.Plus(meter.Usage{Wall: u.Wall / repeats, CPU: u.CPU / repeats})
			}
			return total, nil
		}))
	}
	runs, err := t.interleave(ctx, contenders...)
	if err != nil {
		return err
	}
	milliseconds := func(s sample) float64 { return 1000 * s.seconds() }
	return t.record(report.Finding{
		What: "nothing new after 2,000 runs", Beside: "after 200", Unit: "ms",
		Ours: runs[0].each(milliseconds), Baseline: runs[1].each(milliseconds), Target: atMost(2),
	})
}
