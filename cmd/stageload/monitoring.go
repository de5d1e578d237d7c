package main

import (
	"context"
	"strings"

	"stageload/cmd/stageload/config"
	"stageload/cmd/stageload/job"
	"stageload/cmd/stageload/report"
)

// phasesOf has the commands that a monitor follows. The others may share a job file with them, and
// leave its metrics file alone.
var phasesOf = map[string][]job.Phase{
	config.Run.Name:       {job.PhaseTransform, job.PhaseLoad},
	config.Transform.Name: {job.PhaseTransform},
	config.Load.Name:      {job.PhaseLoad},
}

// newMonitor returns the monitor of a command line, which has no phases if the command is not one to follow.
func newMonitor(j *job.Job, args []string) *job.Monitor {
	m := &job.Monitor{Job: j}
	if words := config.FlagsFirst(args); len(words) > 0 {
		m.Phases = phasesOf[words[0]]
	}
	return m
}

// writeMetrics writes --metrics-file once the report is complete. If it cannot, the command fails.
func (inv *invocation) writeMetrics(ctx context.Context, args []string) {
	r := &inv.report
	isHelp := r.Command == "" && r.Exit == 0
	if inv.monitor.Phases == nil || isHelp || inv.config.Repair {
		return
	}
	path := inv.config.MetricsFile(args)
	if path == "" {
		return
	}
	metrics := report.Metrics{Report: r, Phases: inv.monitor.Phases, Figures: inv.monitor.Figures(ctx), Ended: inv.config.Job.Now()}
	if err := metrics.Write(path); err != nil {
		r.Exit, r.Error = max(r.Exit, 1), strings.TrimPrefix(r.Error+"\n"+report.ErrorText(err), "\n")
	}
}
