package main

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/dustin/go-humanize"

	"stageload/scripts/benchmark/database"
	"stageload/scripts/benchmark/meter"
	"stageload/scripts/benchmark/report"
)

const (
	scaleTables = 100
	scaleFiles  = 100
)

// compareScale sets a job of 10 million wide lines beside one of a tenth of that. Each is run once, on a new server.
func compareScale(ctx context.Context, t *trial) error {
	perFile := max(t.scaled(10_000_000)/scaleFiles/10, 1)
	tenth, err := t.runKilled(ctx, perFile)
	if err != nil {
		return err
	}
	whole, err := t.runKilled(ctx, 10*perFile)
	if err != nil {
		return err
	}
	rows := float64(scaleFiles * perFile)
	return t.record(report.Finding{
		What: "run with a kill, time a row", Beside: "a tenth of the rows", Unit: "µs",
		Ours: []float64{1e6 * whole.seconds() / (10 * rows)}, Baseline: []float64{1e6 * tenth.seconds() / rows}, Target: atMost(1.2),
	}, report.Finding{
		What: "run with a kill, peak RSS", Beside: "a tenth of the rows", Unit: "MiB",
		Ours: []float64{whole.peakMiB()}, Baseline: []float64{tenth.peakMiB()}, Target: atMost(1),
	})
}

// runKilled runs a job until half of its rows are loaded, kills it, runs it again, and verifies it. The two runs make one sample.
func (t *trial) runKilled(ctx context.Context, perFile int) (sample, error) {
	logs, rows := filepath.Join(t.dir, "logs"), scaleFiles*perFile
	defer func() { _, _ = os.RemoveAll(logs), os.RemoveAll(t.stageDir()) }()
	if _, err := writeLogs(logs, t.shape, scaleFiles, perFile); err != nil {
		return sample{}, err
	}
	db, err := t.database(ctx, largePool)
	if err != nil {
		return sample{}, err
	}
	defer t.stopServer()
	loaded := func() (n int) { // the markers may not exist yet
		_ = db.QueryRowContext(ctx, "SELECT SUM(row_count) FROM "+database.Name+".stageload_chunks").Scan(&n)
		return n
	}
	command := append([]string{"stageload", "run", logs, "--stage", t.stageDir(), "--dsn", db.DSN()}, job{tables: scaleTables, indexes: threeIndexes}.flags()...)
	first, err := meter.CommandUntil(ctx, func() bool { return loaded() >= rows/2 }, command...)
	if err != nil {
		return sample{}, err
	}
	before := loaded()
	if !first.Killed || before == rows {
		return sample{}, fmt.Errorf("a job of %d rows is loaded before it can be killed; raise -size", rows)
	}
	second, err := meter.Command(ctx, command...)
	if err != nil {
		return sample{}, err
	}
	verify, err := t.verify(ctx, db, rows)
	if err != nil {
		return sample{}, err
	}
	both := first.Usage.Plus(second.Usage)
	tables, binlog, err := diskSizes(ctx, db)
	fmt.Printf("%d rows, killed at %d: %.0f s, of which stageload's CPU %.0f s; verify %.0f s; logs %s, stage %s, tables %s, binary log %s\n",
		rows, before, both.Wall.Seconds(), both.CPU.Seconds(), verify.Wall.Seconds(), folderSize(logs), folderSize(t.stageDir()), tables, binlog)
	return sample{Usage: both}, err
}

// diskSizes returns what the tables and the binary log take on disk.
func diskSizes(ctx context.Context, db *database.DB) (tables, binlog string, err error) {
	var folder string
	err = db.QueryRowContext(ctx, "SELECT @@datadir").Scan(&folder)
	binlogs, _ := filepath.Glob(filepath.Join(folder, "binlog.*"))
	return folderSize(filepath.Join(folder, database.Name)), folderSize(binlogs...), err
}

func folderSize(paths ...string) string {
	var total uint64
	for _, path := range paths {
		_ = filepath.Walk(path, func(_ string, info fs.FileInfo, err error) error {
			if err == nil {
				total += uint64(info.Size())
			}
			return err
		})
	}
	return humanize.Bytes(total)
}
