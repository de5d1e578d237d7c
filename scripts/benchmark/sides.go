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
	return func(_ context.Context, k *loadSetup) (attempt, error) {
		return func(ctx context.Context) (meter.Usage, error) { return k.load(ctx, k.db, k.log.lines, flags...) }, nil
	}
}

func loadByProxyWith(flags ...string) func(context.Context, *loadSetup) (attempt, error) {
	return func(_ context.Context, k *loadSetup) (attempt, error) {
		return func(ctx context.Context) (meter.Usage, error) {
			ctx, stopProxy := context.WithCancel(ctx)
			defer stopProxy()
			addr, err := slowlink.Start(ctx, k.db.Server.Addr, proxyBytesPerSecond)
			if err != nil {
				return meter.Usage{}, err
			}
			args := []string{"--stage", k.stageDir(), "--dsn", "mysql://root@" + addr + "/" + database.Name}
			return stageload(ctx, k.log.lines, "load", append(args, flags...)...)
		}, nil
	}
}

// runWith starts from the raw log, with a new stage each time.
func runWith(flags ...string) func(context.Context, *loadSetup) (attempt, error) {
	return func(_ context.Context, k *loadSetup) (attempt, error) {
		stage := filepath.Join(k.dir, "stage-of-run")
		args := slices.Concat([]string{k.log.path, "--stage", stage, "--dsn", k.db.DSN()}, k.job.flags(), flags)
		return func(ctx context.Context) (meter.Usage, error) {
			u, err := stageload(ctx, k.log.lines, "run", args...)
			return u, errors.Join(err, os.RemoveAll(stage))
		}, nil
	}
}

func prepareShell(_ context.Context, k *loadSetup) (attempt, error) {
	sources, err := k.sources()
	return func(ctx context.Context) (meter.Usage, error) { return baseline.Shell(ctx, k.db, sources) }, err
}

func prepareFloor(_ context.Context, k *loadSetup) (attempt, error) {
	sources, err := k.sources()
	return func(ctx context.Context) (meter.Usage, error) { return baseline.Floor(ctx, k.db, sources[0]) }, err
}

func prepareMyloader(ctx context.Context, k *loadSetup) (attempt, error) {
	if err := printVersion(ctx, k.myloader); err != nil {
		return nil, err
	}
	loader, err := baseline.NewMyloader(ctx, k.myloader, k.db, k.want[0], filepath.Join(k.dir, "dump"))
	return func(ctx context.Context) (meter.Usage, error) { return loader.Load(ctx, k.db) }, err
}

func prepareMysqlimport(ctx context.Context, k *loadSetup) (attempt, error) {
	if err := printVersion(ctx, k.mysqlimport); err != nil {
		return nil, err
	}
	sources, err := k.sources()
	if err != nil {
		return nil, err
	}
	importer, err := baseline.NewMysqlimport(k.mysqlimport, sources, k.dir)
	return func(ctx context.Context) (meter.Usage, error) { return importer.Load(ctx, k.db) }, err
}

func prepareDuckDBThenShell(ctx context.Context, k *loadSetup) (attempt, error) {
	source := baseline.Source{Table: k.want[0], Path: filepath.Join(k.dir, "duckdb.tsv")}
	return func(ctx context.Context) (meter.Usage, error) {
		transforming, err := baseline.DuckDB(k.duckdb).WriteRows(ctx, k.log.path, source.Path)
		if err != nil {
			return meter.Usage{}, err
		}
		loading, err := baseline.Shell(ctx, k.db, []baseline.Source{source})
		return transforming.Plus(loading), errors.Join(err, os.Remove(source.Path))
	}, printVersion(ctx, k.duckdb)
}

func printVersion(ctx context.Context, binary string) error {
	r, err := meter.Command(ctx, binary, "--version")
	fmt.Printf("  %s: %s\n", filepath.Base(binary), bytes.TrimSpace(r.Stdout))
	return err
}
