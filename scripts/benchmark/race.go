package main

import (
	"context"
	"slices"

	"stageload/scripts/benchmark/report"
	"stageload/scripts/loggen"
)

// A race is a job in which stageload and some baselines take turns to leave the same tables.
type race struct {
	job   job
	pool  bufferPool // the large one if empty
	logs  func([]loggen.Shape) []loggen.Shape
	heats []heat
}

// A heat is one row of a race. Heats share the runs of a side that they have in common.
type heat struct {
	row          string
	ours, theirs side
	judge        judge
	target       report.Target
}

// A judge is what a heat's ratio is made of.
type judge int

const (
	bySpeed judge = iota
	byTime
	bySize
)

// smallPoolLogBytes are the logs whose indexes outgrow the small pool: half a million wide lines, and a million narrow ones.
var smallPoolLogBytes = map[string]int{loggen.Wide.Name: 500e6, loggen.Narrow.Name: 220e6}

func (r race) comparison() comparison {
	c := comparison{run: r.run, logs: r.logs}
	for _, h := range r.heats {
		c.rows = append(c.rows, h.row)
	}
	return c
}

func (r race) run(ctx context.Context, t *trial) error {
	track, err := r.newTrack(ctx, t)
	if err != nil {
		return err
	}
	heats := slices.DeleteFunc(slices.Clone(r.heats), func(h heat) bool { return !t.wants(h.row) })
	var contenders []contender
	position := map[string]int{}
	for _, h := range heats {
		for _, s := range []side{h.ours, h.theirs} {
			if _, entered := position[s.name]; !entered {
				position[s.name] = len(contenders)
				contenders = append(contenders, track.contender(s))
			}
		}
	}
	runs, err := t.interleave(ctx, contenders...)
	if err != nil {
		return err
	}
	var findings []report.Finding
	for _, h := range heats {
		findings = append(findings, h.finding(runs[position[h.ours.name]], runs[position[h.theirs.name]]))
	}
	return t.record(findings...)
}

func (h heat) finding(ours, theirs samples) report.Finding {
	measure, unit := sample.seconds, "s"
	if h.judge == bySize {
		measure, unit = sample.tableMiB, "MiB"
	}
	return report.Finding{
		Row: h.row, What: h.ours.name, Beside: h.theirs.name, Unit: unit,
		Ours: ours.each(measure), Baseline: theirs.each(measure), BySpeed: h.judge == bySpeed, Target: h.target,
	}
}
