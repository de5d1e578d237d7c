package main

import (
	"context"
	"strconv"

	"stageload/scripts/benchmark/database"
	"stageload/scripts/benchmark/report"
)

// sortOverhead is the memory that transform may take beside --memory.
const sortOverhead = 192 << 20

// compareSort sorts ten times --memory of input by a key that is not the input's order, and sets the table that this
// gives beside the same rows inserted strictly in key order.
func compareSort(ctx context.Context, t *trial) error {
	const key = "client,ts,id"
	log, err := t.logOf(transformLogBytes)
	if err != nil {
		return err
	}
	memory := max(t.scaled(transformLogBytes/10), 1e6) // the least that --memory takes
	runs, err := t.interleave(ctx, t.transformer("transform", log, "--primary-key", key, "--index", "none", "--memory", strconv.Itoa(memory)))
	if err != nil {
		return err
	}
	db, err := t.database(ctx, largePool)
	if err != nil {
		return err
	}
	if _, err := t.load(ctx, db, log.lines); err != nil {
		return err
	}
	ours, ordered := database.Table{Name: "access_log"}, database.Table{Name: "ordered"}
	err = db.Run(ctx, "CREATE TABLE "+ordered.Qualified()+" LIKE "+ours.Qualified(),
		"INSERT INTO "+ordered.Qualified()+" SELECT * FROM "+ours.Qualified()+" ORDER BY "+key)
	if err != nil {
		return err
	}
	ourBytes, err := db.Size(ctx, ours)
	if err != nil {
		return err
	}
	orderedBytes, err := db.Size(ctx, ordered)
	if err != nil {
		return err
	}
	return t.record(report.Finding{
		What: "sort of 10 times --memory, peak RSS", Beside: "--memory and 192 MiB", Unit: "MiB",
		Ours: runs[0].peakMiB(), Baseline: []float64{mebibytes(int64(memory + sortOverhead))}, Target: atMost(1),
	}, report.Finding{
		What: "table after the sort", Beside: "inserts in key order", Unit: "MiB",
		Ours: []float64{mebibytes(ourBytes)}, Baseline: []float64{mebibytes(orderedBytes)}, Target: atMost(1.1),
	})
}
