package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"stageload/scripts/benchmark/database"
	"stageload/scripts/benchmark/meter"
	"stageload/scripts/benchmark/report"
	"stageload/scripts/loggen"
)

const (
	shortHistory = 100
	runsInADay   = 288
	// While a history is built, only every loadEvery-th run loads and cleans. The others only
	// transform, which leaves the same batches, chunks and markers in less time.
	loadEvery = 50
	// timedRuns make one sample. They take in one checkpoint and one fold, or more.
	timedRuns = 16
)

// A history is a job that runs from cron.
type history struct {
	job
	isOneLog bool // that grows and is rotated each day; otherwise each run has a new file
	dir, dsn string
	log      *loggen.Generator
	runs     int
}

// compareHistory sets a run with one new line, and status, after many runs beside the same after 100.
func compareHistory(ctx context.Context, t *trial) error {
	for _, tables := range []int{1, 100} {
		for _, isOneLog := range []bool{true, false} {
			if err := t.compareHistories(ctx, history{job: job{tables: tables}, isOneLog: isOneLog}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *trial) compareHistories(ctx context.Context, kind history) error {
	db, err := t.database(ctx, largePool)
	if err != nil {
		return err
	}
	const shortName = database.Name + "_short"
	if err := db.Run(ctx, "DROP DATABASE IF EXISTS "+shortName, "CREATE DATABASE "+shortName); err != nil {
		return err
	}
	long, short := kind, kind
	long.dsn, short.dsn = db.DSN(), db.Server.DSN(shortName)
	if err := errors.Join(long.build(ctx, t, t.historyRuns), short.build(ctx, t, shortHistory)); err != nil {
		return err
	}
	findings, err := long.sizes(ctx, db)
	if err != nil {
		return err
	}
	all, err := t.interleave(ctx, long.timed("run", long.runOneLine), short.timed("run", short.runOneLine),
		long.timed("status", long.status), short.timed("status", short.status))
	if err != nil {
		return err
	}
	milliseconds := func(s sample) float64 { return 1000 * s.seconds() }
	for i, what := range []string{"run --clean with one new line", "status"} {
		findings = append(findings, report.Finding{
			What: fmt.Sprintf("%s after %d runs, %s", what, t.historyRuns, kind), Beside: fmt.Sprint("after ", shortHistory), Unit: "ms",
			Ours: all[2*i].each(milliseconds), Baseline: all[2*i+1].each(milliseconds), Target: atMost(2),
		})
	}
	return t.record(findings...)
}

func (h history) String() string {
	if h.isOneLog {
		return fmt.Sprintf("a rotating log into %d tables", h.tables)
	}
	return fmt.Sprintf("a file for each run into %d tables", h.tables)
}

func (h *history) build(ctx context.Context, t *trial, runs int) (err error) {
	if h.dir, err = os.MkdirTemp(t.dir, "history-"); err != nil {
		return err
	}
	h.log = loggen.New(loggen.Narrow, 1)
	for unloaded := t.historyLines; h.runs < runs && err == nil; unloaded += t.historyLines {
		if err := h.addLines(t.historyLines); err != nil {
			return err
		}
		if h.runs%loadEvery == 0 || h.runs == runs {
			_, err = stageload(ctx, unloaded, "run", h.args("--clean", "--dsn", h.dsn)...)
			unloaded = 0
		} else {
			_, err = stageload(ctx, t.historyLines, "transform", h.args()...)
		}
	}
	return err
}

// addLines writes the next run's input. Old files are deleted, so that listing costs the same in any history.
func (h *history) addLines(lines int) error {
	h.runs++
	if !h.isOneLog {
		file := func(run int) string { return filepath.Join(h.dir, fmt.Sprintf("access-%06d.log", run)) }
		_ = os.Remove(file(h.runs - 1))
		return h.log.WriteFile(file(h.runs), lines)
	}
	live := filepath.Join(h.dir, "access.log")
	if h.runs%runsInADay == 0 {
		if err := os.Rename(live, live+".1"); err != nil {
			return err
		}
	}
	f, err := os.OpenFile(live, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(h.log.Write(f, lines), f.Close())
}

func (h *history) stageDir() string { return filepath.Join(h.dir, "stage") }

func (h *history) args(more ...string) []string {
	return slices.Concat([]string{"--stage", h.stageDir(), filepath.Join(h.dir, "access*")}, h.flags(), more)
}

func (h *history) runOneLine(ctx context.Context) (meter.Usage, error) {
	if err := h.addLines(1); err != nil {
		return meter.Usage{}, err
	}
	return stageload(ctx, 1, "run", h.args("--clean", "--dsn", h.dsn)...)
}

func (h *history) status(ctx context.Context) (meter.Usage, error) {
	return stageload(ctx, 0, "status", "--stage", h.stageDir(), "--dsn", h.dsn)
}

func (h *history) timed(name string, run func(context.Context) (meter.Usage, error)) contender {
	return timed(fmt.Sprint(name, " after ", h.runs), func(ctx context.Context) (mean meter.Usage, err error) {
		for range timedRuns {
			u, err := run(ctx)
			if err != nil {
				return mean, err
			}
			mean = mean.Plus(meter.Usage{Wall: u.Wall / timedRuns, CPU: u.CPU / timedRuns})
		}
		return mean, nil
	})
}

// sizes measures what the history has left in the stage, and in the database.
func (h *history) sizes(ctx context.Context, db *database.DB) ([]report.Finding, error) {
	var entries, bytes, markers float64
	err := filepath.WalkDir(h.stageDir(), func(_ string, entry fs.DirEntry, err error) error {
		if entries++; err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			bytes += float64(info.Size())
		}
		return err
	})
	err = errors.Join(err, db.QueryRowContext(ctx, "SELECT COUNT(*) FROM "+database.Name+".stageload_chunks").Scan(&markers))
	after := fmt.Sprintf(" after %d runs, %s", h.runs, h)
	return []report.Finding{
		{What: "the stage" + after, Unit: "files and folders", Ours: []float64{entries}, Target: atMost(300)},
		{What: "the stage" + after, Unit: "bytes a run", Ours: []float64{bytes / float64(h.runs)}},
		{What: "markers" + after, Unit: "rows", Ours: []float64{markers}},
	}, err
}
