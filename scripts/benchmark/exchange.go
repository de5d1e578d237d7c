package main

import (
	"context"
	"fmt"
	"path/filepath"
	"strconv"

	"github.com/dustin/go-humanize"

	"stageload/scripts/benchmark/database"
	"stageload/scripts/benchmark/meter"
	"stageload/scripts/benchmark/report"
	"stageload/scripts/loggen"
)

const (
	earlierDays = 10
	// newDay is the partition of the day after those.
	newDay = "p20250311"
)

// compareExchange loads one day into a table of earlier days, with and without --exchange-partitions. The indexes of
// a small day fit into the buffer pool, and those of a large day do not.
func compareExchange(ctx context.Context, t *trial) error {
	db, err := t.database(ctx, smallPool)
	if err != nil {
		return err
	}
	d := days{trial: t, db: db, logs: loggen.New(loggen.Narrow, 1)}
	large := t.scaled(1_100_000)
	earlier := large / 5
	for range earlierDays {
		if err := d.logs.WriteFile(d.path(), earlier); err != nil {
			return err
		}
		if _, err := d.load(ctx, earlier, "--exchange-partitions"); err != nil {
			return err
		}
		d.logs.NextDay()
	}
	for _, lines := range []int{large / 10, large} {
		if err := d.logs.WriteFile(d.path(), lines); err != nil {
			return err
		}
		way := func(name string, flags ...string) contender {
			return timed(name, func(ctx context.Context) (meter.Usage, error) {
				u, err := d.load(ctx, lines, flags...)
				if err != nil {
					return u, err
				}
				return u, db.Run(ctx, "ALTER TABLE "+database.Name+".access_log DROP PARTITION "+newDay)
			})
		}
		runs, err := t.interleave(ctx, way("exchange", "--exchange-partitions"), way("ordinary"))
		if err != nil {
			return err
		}
		what := "a day of " + humanize.Comma(int64(lines)) + " rows by exchange"
		err = t.record(report.Finding{What: what, Beside: "the ordinary way", Unit: "s", Ours: runs[0].seconds(), Baseline: runs[1].seconds()})
		if err != nil {
			return err
		}
	}
	return d.describe(ctx)
}

// days loads logs into one table, each from a stage of its own.
type days struct {
	*trial
	db    *database.DB
	logs  *loggen.Generator
	tasks int
}

func (d *days) path() string { return filepath.Join(d.dir, "day.log") }

// load stages the log anew, loads it, and verifies it. Only the load is measured.
func (d *days) load(ctx context.Context, lines int, loadFlags ...string) (meter.Usage, error) {
	d.tasks++
	flags := append(oneTable.flags(), "--partition-by", "day", "--task", strconv.Itoa(d.tasks))
	if _, err := d.transform(ctx, logFile{path: d.path(), lines: lines}, flags...); err != nil {
		return meter.Usage{}, err
	}
	u, err := d.trial.load(ctx, d.db, lines, loadFlags...)
	if err == nil {
		_, err = d.verify(ctx, d.db, lines)
	}
	return u, err
}

func (d *days) describe(ctx context.Context) error {
	var rows, indexBytes uint64
	err := d.db.Run(ctx, "ANALYZE TABLE "+database.Name+".access_log")
	if err == nil {
		err = d.db.QueryRowContext(ctx, "SELECT (SELECT COUNT(*) FROM "+database.Name+".access_log), INDEX_LENGTH"+
			" FROM information_schema.TABLES WHERE TABLE_SCHEMA = ? AND TABLE_NAME = 'access_log'", database.Name).Scan(&rows, &indexBytes)
	}
	fmt.Printf("the earlier days: %d rows, with %s of indexes\n", rows, humanize.Bytes(indexBytes))
	return err
}
