// Benchmark is the body of scripts/bench. It measures the stageload on PATH beside baselines from the same run.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"stageload/scripts/benchmark/meter"
	"stageload/scripts/benchmark/report"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	var err error
	if len(os.Args) > 1 && os.Args[1] == meter.Arg {
		err = meter.Main(ctx, os.Args[2:])
	} else {
		err = benchmark(ctx, parseFlags())
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func benchmark(ctx context.Context, o options) (err error) {
	var findings []report.Finding
	if len(o.saved) > 0 {
		findings, err = report.Read(o.saved...)
	} else {
		findings, err = measure(ctx, o)
	}
	if err != nil {
		return err
	}
	fmt.Println("\nRatios are of medians, with the range over the rounds. Memory is the largest seen.")
	for _, f := range findings {
		fmt.Println(f)
	}
	if o.chart == "" {
		return nil
	}
	return report.WriteChart(o.chart, chartSections, findings)
}

func measure(ctx context.Context, o options) ([]report.Finding, error) {
	if min(o.rounds, o.slowRounds) < 1 || o.logBytes < 1e6 {
		return nil, errors.New("needs at least one round, and logs of at least 1 MB")
	}
	lab, err := newLab(o)
	if err != nil {
		return nil, err
	}
	defer lab.close()

	fmt.Printf("machine: %s\n", report.Machine())
	for _, c := range comparisons {
		c.rows = slices.DeleteFunc(slices.Clone(c.rows), func(row string) bool { return !o.wants(row) })
		if len(c.rows) == 0 {
			continue
		}
		for _, shape := range c.logs(o.shapes()) {
			if err := lab.run(ctx, c, shape); err != nil {
				return nil, fmt.Errorf("%s, %s: %w", strings.Join(c.rows, ", "), logName(shape), err)
			}
		}
	}
	return lab.findings, nil
}
