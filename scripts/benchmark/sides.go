package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"stageload/scripts/benchmark/baseline"
	"stageload/scripts/benchmark/database"
	"stageload/scripts/benchmark/meter"
	"stageload/scripts/benchmark/slowlink"
)

// A side is one way to fill a loadComparison's tables.
type side struct {
	name string
	// prepare does once what is not to be timed.
	prepare func(context.Context, *loadSetup) (attempt, error)
	isSlow  bool
}

// An attempt fills an empty database.
type attempt func(context.Context) (meter.Usage, error)

var (
	load                       = side{name: "load", prepare: loadWith()}
	loadByOneWriter            = side{name: "load --table-connections 1", prepare: loadWith("--table-connections", "1")}
	loadByProxy                = side{name: "load at 2 MB/s a connection", prepare: loadByProxyWith()}
	loadByProxyOnOneConnection = side{name: "the same with --connections 1", prepare: loadByProxyWith("--connections", "1")}
	run                        = side{name: "run", prepare: runWith()}
	runWithoutBinlog           = side{name: "run --skip-binlog", prepare: runWith("--skip-binlog")}

	shell           = side{name: "MySQL Shell's parallel LOAD DATA", prepare: prepareShell}
	floor           = side{name: "the server's floor", prepare: prepareFloor}
	myloader        = side{name: "myloader", prepare: prepareMyloader}
	mysqlimport     = side{name: "mysqlimport --use-threads", prepare: prepareMysqlimport}
	duckDBThenShell = side{name: "DuckDB, then parallel LOAD DATA", prepare: prepareDuckDBThenShell}
)

const proxyBytesPerSecond = 2e6

func (s side) slow() side {
	s.isSlow = true
	return s
}

func loadWith(flags ...string) func(context.Context, *loadSetup) (attempt, error) {
	return func(_ context.Context, setup *loadSetup) (attempt, error) {
		return func(ctx context.Context) (meter.Usage, error) {
			return setup.load(ctx, setup.db, setup.log.lines, flags...)
		}, nil
	}
}

func loadByProxyWith(flags ...string) func(context.Context, *loadSetup) (attempt, error) {
	return func(_ context.Context, setup *loadSetup) (attempt, error) {
		return func(ctx context.Context) (meter.Usage, error) {
			ctx, stopProxy := context.WithCancel(ctx)
			defer stopProxy()
			addr, err := slowlink.Start(ctx, setup.db.Server.Addr, proxyBytesPerSecond)
			if err != nil {
				return meter.Usage{}, err
			}
			args := []string{"--stage", setup.stageDir(), "--dsn", "mysql://root@" + addr + "/" + database.Name}
			return stageload(ctx, setup.log.lines, "load", append(args, flags...)...)
		}, nil
	}
}

// runWith starts from the raw log, with a new stage each time.
func runWith(flags ...string) func(context.Context, *loadSetup) (attempt, error) {
	return func(_ context.Context, setup *loadSetup) (attempt, error) {
		stage := filepath.Join(setup.dir, "stage-of-run")
		args := slices.Concat([]string{setup.log.path, "--stage", stage, "--dsn", setup.db.DSN()}, setup.job.flags(), flags)
		return func(ctx context.Context) (meter.Usage, error) {
			u, err := stageload(ctx, setup.log.lines, "run", args...)
			return u, errors.Join(err, os.RemoveAll(stage))
		}, nil
	}
}

func prepareShell(_ context.Context, setup *loadSetup) (attempt, error) {
	sources, err := setup.sources()
	return func(ctx context.Context) (meter.Usage, error) { return baseline.Shell(ctx, setup.db, sources) }, err
}

func prepareFloor(_ context.Context, setup *loadSetup) (attempt, error) {
	sources, err := setup.sources()
	return func(ctx context.Context) (meter.Usage, error) { return baseline.Floor(ctx, setup.db, sources[0]) }, err
}

func prepareMyloader(ctx context.Context, setup *loadSetup) (attempt, error) {
	if err := printVersion(ctx, setup.myloader); err != nil {
		return nil, err
	}
	loader, err := baseline.NewMyloader(ctx, setup.myloader, setup.db, setup.want[0], filepath.Join(setup.dir, "dump"))
	return func(ctx context.Context) (meter.Usage, error) { return loader.Load(ctx, setup.db) }, err
}

func prepareMysqlimport(ctx context.Context, setup *loadSetup) (attempt, error) {
	if err := printVersion(ctx, setup.mysqlimport); err != nil {
		return nil, err
	}
	sources, err := setup.sources()
	if err != nil {
		return nil, err
	}
	importer, err := baseline.NewMysqlimport(setup.mysqlimport, sources, setup.dir)
	return func(ctx context.Context) (meter.Usage, error) { return importer.Load(ctx, setup.db) }, err
}

func prepareDuckDBThenShell(ctx context.Context, setup *loadSetup) (attempt, error) {
	source := baseline.Source{Table: setup.want[0], Path: filepath.Join(setup.dir, "duckdb.tsv")}
	return func(ctx context.Context) (meter.Usage, error) {
		transforming, err := baseline.DuckDB(setup.duckdb).WriteRows(ctx, setup.log.path, source.Path)
		if err != nil {
			return meter.Usage{}, err
		}
		loading, err := baseline.Shell(ctx, setup.db, []baseline.Source{source})
		return transforming.Plus(loading), errors.Join(err, os.Remove(source.Path))
	}, printVersion(ctx, setup.duckdb)
}

func printVersion(ctx context.Context, binary string) error {
	r, err := meter.Command(ctx, binary, "--version")
	fmt.Printf("  %s: %s\n", filepath.Base(binary), bytes.TrimSpace(r.Stdout))
	return err
}
