package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/dustin/go-humanize/english"

	"stageload/scripts/benchmark/database"
	"stageload/scripts/benchmark/meter"
	"stageload/scripts/benchmark/report"
	"stageload/scripts/loggen"
	"stageload/stage"
	"stageload/stage/ledger"
	"stageload/stage/store"
	"stageload/transform"
)

const (
	shortHistory = 100
	runsInADay   = 288
	// While a history is built, only every loadEvery-th run is the command, which loads and cleans.
	// The others are staged in this process, which leaves the same batches and chunks in less time.
	loadEvery = 250
	// timedRuns make one sample. They take in one checkpoint and one fold, or more.
	timedRuns = 16
	// A run of logLines reaches about 4 shards. A file of fileLines has a sample of nearly the largest size.
	logLines, fileLines = 5, 120
	// A run of busyLines with even clients reaches all of 100 shards. There are busyRuns of those.
	busyLines, busyRuns = 10_000, 128
)

// A history is a job that runs from cron.
type history struct {
	job
	isOneLog bool // that grows and is rotated each day; otherwise each run has a new file
	lines    int  // of each run
	log      *loggen.Generator
	dir, dsn string
	runs     int
}

// compareHistory sets a run with one new line, and status, after many runs beside the same after 100.
func compareHistory(ctx context.Context, t *trial) error {
	for _, kind := range []history{{job: job{tables: 100}, isOneLog: true, lines: logLines}, {job: job{tables: 1}, lines: fileLines}} {
		if err := t.compareHistories(ctx, kind); err != nil {
			return err
		}
	}
	return t.measureBusyHistory(ctx)
}

// measureBusyHistory finds what runs leave behind if each has rows for every table.
func (t *trial) measureBusyHistory(ctx context.Context) error {
	db, err := t.database(ctx, largePool)
	if err != nil {
		return err
	}
	shape := t.shape
	shape.EvenClients = true
	h := history{job: job{tables: 100}, isOneLog: true, lines: busyLines, dsn: db.DSN()}
	if err := h.build(ctx, t.dir, shape, min(busyRuns, t.historyRuns)); err != nil {
		return err
	}
	findings, err := h.sizes(ctx, db)
	if err != nil {
		return err
	}
	return t.record(findings...)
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
	if err := errors.Join(long.build(ctx, t.dir, t.shape, t.historyRuns), short.build(ctx, t.dir, t.shape, shortHistory)); err != nil {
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
	inputs := "a new file"
	if h.isOneLog {
		inputs = "a rotating log"
	}
	return fmt.Sprintf("each with %d lines of %s, into %s", h.lines, inputs, english.Plural(h.tables, "table", ""))
}

// build plays so many runs in a new folder, and checks that the tables then have every line.
func (h *history) build(ctx context.Context, parent string, shape loggen.Shape, runs int) (err error) {
	if h.dir, err = os.MkdirTemp(parent, "history-"); err != nil {
		return err
	}
	h.log = loggen.New(shape, 1)
	for h.runs < runs {
		group := min(runs-h.runs, loadEvery)
		if err := h.stageRuns(ctx, group-1); err != nil {
			return err
		}
		if err := h.addLines(h.lines); err != nil {
			return err
		}
		if _, err := stageload(ctx, group*h.lines, "run", h.args("--clean", "--dsn", h.dsn)...); err != nil {
			return err
		}
	}
	_, err = stageload(ctx, runs*h.lines, "verify", "--stage", h.stageDir(), "--dsn", h.dsn)
	return err
}

// stageRuns adds so many batches to the stage.
func (h *history) stageRuns(ctx context.Context, runs int) (err error) {
	j := transform.Job{Store: store.New(), MaxRejects: ledger.DefaultRejectLimit}
	j.Inputs.Patterns = []string{h.inputs()}
	if h.tables > 1 {
		j.Settings.Shards, j.Settings.ShardBy = h.tables, "client"
	}
	if j.Stage, err = stage.Open(j.Store, h.stageDir()); err != nil {
		return err
	}
	for range runs {
		if err := h.addLines(h.lines); err != nil {
			return err
		}
		if _, err := j.Run(ctx); err != nil {
			return err
		}
	}
	return nil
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

func (h *history) inputs() string { return filepath.Join(h.dir, "access*") }

func (h *history) args(more ...string) []string {
	return slices.Concat([]string{"--stage", h.stageDir(), h.inputs()}, h.flags(), more)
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
	var entries, bytes, markers, chunks, copied float64
	err := filepath.WalkDir(h.stageDir(), func(_ string, entry fs.DirEntry, err error) error {
		entries++
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			bytes += float64(info.Size())
		}
		return err
	})
	err = errors.Join(err,
		db.QueryRowContext(ctx, "SELECT SUM(markers), SUM(last) FROM (SELECT COUNT(*) AS markers, MAX(chunk) AS last FROM "+
			database.Name+".stageload_chunks GROUP BY claim) AS claims").Scan(&markers, &chunks),
		db.QueryRowContext(ctx, "SELECT SUM(LENGTH(body)) FROM "+database.Name+".stageload_ledger").Scan(&copied))
	after := fmt.Sprintf(" after %d runs, %s", h.runs, h)
	return []report.Finding{
		{What: "the stage" + after, Unit: "files and folders", Ours: []float64{entries}, Target: atMost(300)},
		{What: "the stage" + after, Unit: "bytes a run", Ours: []float64{bytes / float64(h.runs)}},
		{What: "markers" + after, Unit: "rows", Ours: []float64{markers}, Beside: "all that were loaded", Baseline: []float64{chunks}},
		{What: "stageload_ledger" + after, Unit: "bytes a run", Ours: []float64{copied / float64(h.runs)}},
	}, err
}
