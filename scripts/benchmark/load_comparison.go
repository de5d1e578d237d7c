package main

import (
	"context"
	"slices"

	"stageload/scripts/benchmark/report"
	"stageload/scripts/loggen"
)

// A loadComparison is a job in which stageload and some baselines take turns to leave the same tables.
type loadComparison struct {
	job   job
	pool  bufferPool // the large one if empty
	logs  func([]loggen.Shape) []loggen.Shape
	pairs []pair
}

// A pair is one row of a loadComparison. Pairs share the runs of a side that they have in common.
type pair struct {
	row          string
	ours, theirs side
	ratio        ratioKind
	target       report.Target
}

// A ratioKind is what a pair's ratio is made of.
type ratioKind int

const (
	bySpeed ratioKind = iota
	byTime
	bySize
)

// smallPoolLogBytes are the logs whose indexes outgrow the small pool: a million wide lines, and two million narrow ones.
var smallPoolLogBytes = map[string]int{loggen.Wide.Name: 1000e6, loggen.Narrow.Name: 440e6}

func (lc loadComparison) comparison() comparison {
	c := comparison{run: lc.run, logs: lc.logs}
	for _, p := range lc.pairs {
		c.rows = append(c.rows, p.row)
	}
	return c
}

func (lc loadComparison) run(ctx context.Context, t *trial) error {
	setup, err := lc.newSetup(ctx, t)
	if err != nil {
		return err
	}
	pairs := slices.DeleteFunc(slices.Clone(lc.pairs), func(p pair) bool { return !t.wants(p.row) })
	var contenders []contender
	position := map[string]int{}
	for _, p := range pairs {
		for _, s := range []side{p.ours, p.theirs} {
			if _, entered := position[s.name]; !entered {
				position[s.name] = len(contenders)
				contenders = append(contenders, setup.contender(s))
			}
		}
	}
	runs, err := t.interleave(ctx, contenders...)
	if err != nil {
		return err
	}
	var findings []report.Finding
	for _, p := range pairs {
		findings = append(findings, p.finding(runs[position[p.ours.name]], runs[position[p.theirs.name]]))
	}
	return t.record(findings...)
}

func (p pair) finding(ours, theirs samples) report.Finding {
	measure, unit := sample.seconds, "s"
	if p.ratio == bySize {
		measure, unit = sample.tableMiB, "MiB"
	}
	return report.Finding{
		Row: p.row, What: p.ours.name, Beside: p.theirs.name, Unit: unit,
		Ours: ours.each(measure), Baseline: theirs.each(measure), BySpeed: p.ratio == bySpeed, Target: p.target,
	}
}
