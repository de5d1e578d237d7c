package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"github.com/dustin/go-humanize/english"

	"stageload/scripts/benchmark/database"
	"stageload/scripts/benchmark/meter"
	"stageload/scripts/benchmark/report"
	"stageload/scripts/loggen"
)

const (
	manyTables = 4096
	// linesForATable is enough that most tables have rows before the new line.
	linesForATable = 40
)

// compareOneLine sets a run that finds one new line, and has thousands of tables, beside the same with one table. The
// tables are made once, and then take lines of each width.
func compareOneLine(ctx context.Context, t *trial) error {
	db, err := t.database(ctx, largePool)
	if err != nil {
		return err
	}
	defer t.stopServer() // which is faster than dropping the tables

	tables := min(t.scaled(manyTables), manyTables)
	many := &growingLog{job: job{tables: tables, indexes: threeIndexes}, dir: filepath.Join(t.dir, "many"), dsn: db.DSN()}
	one := &growingLog{job: oneTable, dir: filepath.Join(t.dir, "one"), dsn: db.Server.DSN("one")}
	if err := startLogs(ctx, db, loggen.New(t.shape, 1), tables*linesForATable, many, one); err != nil {
		return err
	}
	for _, t.shape = range evenClients(t.shapes()) {
		lines := loggen.New(t.shape, 2)
		runs, err := t.interleave(ctx, many.contender(lines), one.contender(lines))
		if err != nil {
			return err
		}
		err = t.record(report.Finding{
			What: "run with one new line and " + many.name(), Beside: one.name(), Unit: "s",
			Ours: runs[0].seconds(), Baseline: runs[1].seconds(), Target: atMost(5),
		})
		if err != nil {
			return err
		}
	}
	got, err := db.Tables(ctx)
	if err != nil {
		return err
	}
	return many.job.checkWhole(got, many.lines)
}

// startLogs loads the first lines. That is not timed, so the server is spared its syncs meanwhile.
func startLogs(ctx context.Context, db *database.DB, from *loggen.Generator, lines int, logs ...*growingLog) error {
	if err := db.Run(ctx, "CREATE DATABASE one", "SET GLOBAL sync_binlog = 0, GLOBAL innodb_flush_log_at_trx_commit = 2"); err != nil {
		return err
	}
	for _, log := range logs {
		if err := os.Mkdir(log.dir, 0o700); err != nil {
			return err
		}
		u, err := log.grow(ctx, from, lines)
		if err != nil {
			return err
		}
		fmt.Printf("  the first run of %s took %.1f s\n", log.name(), u.Wall.Seconds())
	}
	syscall.Sync()
	return db.Run(ctx, "SET GLOBAL sync_binlog = DEFAULT, GLOBAL innodb_flush_log_at_trx_commit = DEFAULT")
}

// A growingLog is a log that is loaded again and again, as by cron.
type growingLog struct {
	job      job
	dir, dsn string
	lines    int
}

func (g *growingLog) name() string { return english.Plural(g.job.tables, "table", "") }

func (g *growingLog) contender(from *loggen.Generator) contender {
	return timed(g.name(), func(ctx context.Context) (meter.Usage, error) { return g.grow(ctx, from, 1) })
}

// grow appends lines, and measures the run that loads them.
func (g *growingLog) grow(ctx context.Context, from *loggen.Generator, lines int) (meter.Usage, error) {
	file, err := os.OpenFile(filepath.Join(g.dir, "access.log"), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return meter.Usage{}, err
	}
	if err := errors.Join(from.Write(file, lines), file.Close()); err != nil {
		return meter.Usage{}, err
	}
	g.lines += lines
	return stageload(ctx, lines, "run", append(g.job.flags(), "--stage", filepath.Join(g.dir, "stage"), "--dsn", g.dsn, file.Name())...)
}
