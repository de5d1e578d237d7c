package main

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"stageload/scripts/benchmark/database"
	"stageload/scripts/benchmark/report"
)

const (
	ordersDefinition = "(order_id BIGINT PRIMARY KEY, customer INT NOT NULL, status VARCHAR(16) NOT NULL," +
		" total DECIMAL(10,2) NOT NULL, placed DATETIME NOT NULL, address VARCHAR(200) NOT NULL, KEY (customer))"
	ordersJob = `format: csv
table: orders
primary-key: order_id
columns:
  - {name: order_id, type: BIGINT NOT NULL}
  - {name: customer, type: INT NOT NULL}
  - {name: status, type: VARCHAR(16) NOT NULL}
  - {name: total, type: "DECIMAL(10,2) NOT NULL"}
  - {name: placed, type: DATETIME NOT NULL}
  - {name: address, type: VARCHAR(200) NOT NULL}
`
)

// compareUpdate sets --on-duplicate update beside a plain load of the same export into an empty table. It updates
// that empty table, and one in which each row is there and changes.
func compareUpdate(ctx context.Context, t *trial) error {
	db, err := t.database(ctx, largePool)
	if err != nil {
		return err
	}
	o := orders{trial: t, db: db, rows: t.scaled(1_000_000)}
	if err := os.WriteFile(o.jobFile(), []byte(ordersJob), 0o600); err != nil {
		return err
	}
	runs, err := t.interleave(ctx, o.contender("load", "error", 1), o.contender("update, all new", "update", 1), o.contender("update, all changed", "update", 2))
	if err != nil {
		return err
	}
	serverCPU := func(s sample) float64 { return s.server.CPU.Seconds() }
	var findings []report.Finding
	for i, what := range []string{"update of an empty table", "update that changes every row"} {
		findings = append(findings,
			report.Finding{What: what, Beside: "a plain load", Unit: "s", Ours: runs[i+1].seconds(), Baseline: runs[0].seconds(), Target: atMost(2)},
			report.Finding{What: what + ", the server's CPU", Beside: "a plain load", Unit: "s", Ours: runs[i+1].each(serverCPU), Baseline: runs[0].each(serverCPU)})
	}
	return t.record(findings...)
}

// orders loads nightly exports into a table that has an index.
type orders struct {
	*trial
	db   *database.DB
	rows int
}

func (o orders) jobFile() string { return filepath.Join(o.dir, "orders.yaml") }

// contender loads some nights into a new table, and measures the last.
func (o orders) contender(name, onDuplicate string, nights int) contender {
	return contender{name: name, run: func(ctx context.Context) (s sample, err error) {
		if err := o.db.Reset(ctx); err != nil {
			return s, err
		}
		err = o.db.Run(ctx, "CREATE TABLE "+database.Name+".orders "+ordersDefinition)
		for night := 1; night <= nights && err == nil; night++ {
			s, err = o.loadNight(ctx, night, onDuplicate)
		}
		if err == nil {
			_, err = o.verify(ctx, o.db, o.rows)
		}
		return s, err
	}}
}

func (o orders) loadNight(ctx context.Context, night int, onDuplicate string) (s sample, err error) {
	export := logFile{path: filepath.Join(o.dir, "orders.csv"), lines: o.rows}
	if err := os.WriteFile(export.path, o.export(night), 0o600); err != nil {
		return s, err
	}
	if _, err := o.transform(ctx, export, "--config", o.jobFile(), "--task", strconv.Itoa(night)); err != nil {
		return s, err
	}
	syscall.Sync()
	before, err := o.db.Work(ctx)
	if err != nil {
		return s, err
	}
	if s.Usage, err = o.load(ctx, o.db, o.rows, "--on-duplicate", onDuplicate); err != nil {
		return s, err
	}
	after, err := o.db.Work(ctx)
	s.server = after.Minus(before)
	return s, err
}

// export has the same orders each night, with another status and total.
func (o orders) export(night int) []byte {
	text, random := bytes.NewBufferString("order_id,customer,status,total,placed,address\n"), rand.New(rand.NewPCG(1, 0))
	status := []string{"placed", "shipped"}[night-1]
	for id := range o.rows {
		customer, placed := random.IntN(o.rows/5+1), time.Date(2025, 3, 1, 0, 0, id, 0, time.UTC)
		fmt.Fprintf(text, "%d,%d,%s,%d.%02d,%s,Flat %d at %d Old Market Street in district %d\n",
			id+1, customer, status, random.IntN(500)+night, random.IntN(100), placed.Format(time.DateTime), customer%40, customer%977, customer)
	}
	return text.Bytes()
}
