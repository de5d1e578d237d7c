package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"stageload/loadinfile/mysqltest"
	"stageload/scripts/benchmark/database"
	"stageload/scripts/benchmark/report"
	"stageload/scripts/loggen"
)

// A bufferPool is the size of a server's memory for pages.
type bufferPool string

const (
	largePool bufferPool = "2G"
	// smallPool is outgrown by the indexes of a million rows, as a real server's is by those of a billion.
	smallPool bufferPool = "32M"
)

// A lab holds what comparisons share: the logs, the server and the findings.
type lab struct {
	options
	scratch  string
	launcher *mysqltest.Launcher // nil until a comparison needs a server
	db       *database.DB
	pool     bufferPool // of db
	findings []report.Finding
}

// A trial is one comparison on one shape of log, with an empty folder of its own.
type trial struct {
	*lab
	shape loggen.Shape
	dir   string
	row   string // of the findings that name none
}

func newLab(o options) (*lab, error) {
	scratch, err := os.MkdirTemp(o.dir, "bench-")
	return &lab{options: o, scratch: scratch}, err
}

func (l *lab) close() {
	if l.launcher != nil {
		l.launcher.Close()
	}
	_ = os.RemoveAll(l.scratch)
}

func (l *lab) run(ctx context.Context, c comparison, shape loggen.Shape) error {
	dir, err := os.MkdirTemp(l.scratch, c.rows[0])
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	fmt.Printf("\n%s: %s\n", strings.Join(c.rows, ", "), logName(shape))
	if err := c.run(ctx, &trial{lab: l, shape: shape, dir: dir, row: c.rows[0]}); err != nil || l.db == nil {
		return err
	}
	return l.db.Reset(ctx) // or the server would flush these tables during the next trial
}

// database returns an empty database. One server runs at a time, and serves for as long as its pool is the one wanted.
func (l *lab) database(ctx context.Context, pool bufferPool) (_ *database.DB, err error) {
	if l.pool == pool {
		return l.db, l.db.Reset(ctx)
	}
	l.stopServer()
	if l.launcher == nil {
		if l.launcher, err = mysqltest.NewLauncher(l.mysqld); err != nil {
			return nil, err
		}
	}
	if l.db, err = database.Start(ctx, l.launcher, l.tls, "--innodb-buffer-pool-size="+string(pool)); err != nil {
		return nil, err
	}
	l.pool = pool
	settings, err := l.db.Describe(ctx)
	fmt.Println("  server:", settings)
	return l.db, err
}

func (l *lab) stopServer() {
	if l.db != nil {
		l.db.Stop()
	}
	l.db, l.pool = nil, ""
}

// record prints and saves findings.
func (t *trial) record(findings ...report.Finding) error {
	for _, f := range findings {
		f.Row, f.Log = cmp.Or(f.Row, t.row), logName(t.shape)
		fmt.Println(f)
		t.findings = append(t.findings, f)
		if t.save == "" {
			continue
		}
		if err := report.Save(t.save, f); err != nil {
			return err
		}
	}
	return nil
}
