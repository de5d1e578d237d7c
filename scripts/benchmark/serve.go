package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"stageload/scripts/benchmark/database"
	"stageload/scripts/benchmark/meter"
	"stageload/scripts/benchmark/report"
	"stageload/scripts/servertest"
)

const servedShards = 4

func compareServeRequests(ctx context.Context, t *trial) error {
	return compareServe(ctx, t, served.requests)
}

func compareServeOrders(ctx context.Context, t *trial) error {
	return compareServe(ctx, t, served.orders)
}

// compareServe sets a load through serve beside run on the same file, into 4 tables that exist. The client is mysqlimport.
func compareServe(ctx context.Context, t *trial, export func(served, context.Context) (servedFile, error)) (err error) {
	s := served{trial: t}
	if s.db, err = t.database(ctx, largePool); err != nil {
		return err
	}
	if s.file, err = export(s, ctx); err != nil {
		return err
	}
	runs, err := t.interleave(ctx, s.contender("run", s.byRun), s.contender("serve", s.byServe))
	if err != nil {
		return err
	}
	return t.record(
		report.Finding{What: "serve, " + s.file.what, Beside: "run", Unit: "s", Ours: runs[1].seconds(), Baseline: runs[0].seconds(), Target: atMost(1.15)},
		report.Finding{What: "serve, " + s.file.what + ", peak RSS", Unit: "MiB", Ours: runs[1].peakMiB(), Target: atMost(256)})
}

// served loads one file in both ways.
type served struct {
	*trial
	db   *database.DB
	file servedFile
}

// servedFile is an export, and the definition of the tables that take it.
type servedFile struct {
	what       string
	rows       int
	definition string
	// dialect has the options, which stageload and mysqlimport spell alike.
	dialect []string
}

// path is named after the table, as mysqlimport wants it.
func (s served) path() string { return filepath.Join(s.dir, "served.txt") }

// requests exports the rows of the trial's log, as they are staged.
func (s served) requests(ctx context.Context) (f servedFile, err error) {
	log, err := s.logOf(transformLogBytes)
	if err != nil {
		return f, err
	}
	if _, err := s.transform(ctx, log); err != nil {
		return f, err
	}
	out, err := os.Create(s.path())
	if err != nil {
		return f, err
	}
	if err := errors.Join(s.copyStagedRows(out, 0), out.Close(), s.db.Reset(ctx)); err != nil {
		return f, err
	}
	if _, err := s.load(ctx, s.db, log.lines); err != nil {
		return f, err
	}
	tables, err := s.db.Tables(ctx)
	if err != nil {
		return f, err
	}
	_, definition, _ := strings.Cut(tables[0].DDL, "`"+tables[0].Name+"`")
	definition, _, _ = strings.Cut(definition, " COMMENT=") // so that they are a user's tables
	return servedFile{what: "requests", rows: log.lines, definition: definition}, nil
}

func (s served) orders(context.Context) (servedFile, error) {
	f := servedFile{what: "orders", rows: s.scaled(1_000_000), definition: ordersDefinition, dialect: []string{"--fields-terminated-by=,", "--ignore-lines=1"}}
	return f, os.WriteFile(s.path(), orders{rows: f.rows}.export(1), 0o600)
}

func (s served) contender(name string, load func(ctx context.Context, flags []string) (meter.Usage, error)) contender {
	return timed(name, func(ctx context.Context) (u meter.Usage, err error) {
		err = errors.Join(s.db.Reset(ctx), os.RemoveAll(s.stageDir()))
		for shard := 0; shard < servedShards && err == nil; shard++ {
			err = s.db.Run(ctx, fmt.Sprintf("CREATE TABLE %s.served_%d %s", database.Name, shard, s.file.definition))
		}
		if err != nil {
			return u, err
		}
		syscall.Sync()
		if u, err = load(ctx, []string{"--stage", s.stageDir(), "--dsn", s.db.DSN(), "--table", "served", "--shards", strconv.Itoa(servedShards)}); err != nil {
			return u, err
		}
		_, err = s.verify(ctx, s.db, s.file.rows)
		return u, err
	})
}

func (s served) byRun(ctx context.Context, flags []string) (meter.Usage, error) {
	return stageload(ctx, s.file.rows, "run", slices.Concat([]string{s.path(), "--format", "mysql"}, s.file.dialect, flags)...)
}

// byServe returns the time that the client takes, and the CPU and the memory of serve.
func (s served) byServe(ctx context.Context, flags []string) (meter.Usage, error) {
	ports, err := servertest.FreePorts(1)
	passwordFile := filepath.Join(s.dir, "password")
	if err := errors.Join(err, os.WriteFile(passwordFile, []byte("bench"), 0o600)); err != nil {
		return meter.Usage{}, err
	}
	port := strconv.Itoa(ports[0])
	var client meter.Reading
	var clientErr error
	var isDone atomic.Bool
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		defer isDone.Store(true)
		awaitPort(ctx, port)
		client, clientErr = meter.Command(ctx, slices.Concat([]string{s.mysqlimport, "--no-defaults", "--local", "--host=127.0.0.1", "--port=" + port,
			"--user=bench", "--password=bench"}, s.file.dialect, []string{database.Name, s.path()})...)
	}()
	server, err := meter.CommandUntil(ctx, isDone.Load,
		slices.Concat([]string{"stageload", "serve", "--listen", port, "--listen-user", "bench", "--listen-password-file", passwordFile}, flags)...)
	if err != nil {
		return meter.Usage{}, err
	}
	server.Usage.Wall = client.Usage.Wall
	return server.Usage, clientErr
}

// awaitPort returns once a server on loopback greets its clients.
func awaitPort(ctx context.Context, port string) {
	for ; ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
		if c, err := net.Dial("tcp", "127.0.0.1:"+port); err == nil {
			_, _ = c.Read(make([]byte, 1)) // a failure shows in the client's own
			c.Close()
			return
		}
	}
}
