package main

import (
	"context"
	"slices"

	"stageload/scripts/benchmark/report"
	"stageload/scripts/loggen"
)

// A comparison measures some rows of the report, which share their set-up, on one log at a time.
type comparison struct {
	rows []string
	run  func(context.Context, *trial) error
	logs func(chosen []loggen.Shape) []loggen.Shape
}

// targets are what stageload is held to with default flags. They run unless -only says otherwise.
var targets = []comparison{
	loadComparison{job: job{tables: 1}, logs: eitherClients, pairs: []pair{
		{row: "default-index", ours: load, theirs: shell, target: atLeast(1)},
	}}.comparison(),
	loadComparison{job: oneTable, logs: everyLog, pairs: []pair{
		{row: "load-1", ours: load, theirs: shell, target: atLeast(1.2)},
		{row: "myloader", ours: load, theirs: myloader, target: atLeast(1)},
		{row: "mysqlimport", ours: load, theirs: mysqlimport, target: atLeast(1)},
		{row: "table-size", ours: load, theirs: loadByOneWriter.slow(), ratio: bySize, target: atMost(1.1)},
		{row: "pipeline", ours: run, theirs: duckDBThenShell, target: atLeast(1.25)},
		{row: "floor", ours: run, theirs: floor, ratio: byTime, target: atMost(1.1)},
		{row: "floor-shell", ours: floor, theirs: shell},
	}}.comparison(),
	loadComparison{job: fourTables, logs: everyLog, pairs: []pair{
		{row: "load-4", ours: load, theirs: shell, target: atLeast(1.2)},
	}}.comparison(),
	loadComparison{job: oneTable, pool: smallPool, logs: evenClients, pairs: []pair{
		{row: "small-pool-1", ours: load, theirs: shell.slow(), target: atLeast(3.5)},
	}}.comparison(),
	loadComparison{job: fourTables, pool: smallPool, logs: evenClients, pairs: []pair{
		{row: "small-pool-4", ours: load, theirs: shell.slow(), target: atLeast(3.5)},
	}}.comparison(),
	loadComparison{job: oneTable, logs: eitherClients, pairs: []pair{
		{row: "proxy", ours: loadByProxy, theirs: loadByProxyOnOneConnection.slow(), target: atLeast(8)},
	}}.comparison(),
	{[]string{"gzip"}, compareGzip, eitherClients},
	{[]string{"bzip2"}, compareBzip2, eitherClients},
	{[]string{"duckdb", "duckdb-none"}, compareDuckDB, everyLog},
	{[]string{"memory"}, compareMemory, everyLog},
	{[]string{"shaping"}, compareShaping, eitherClients},
	{[]string{"wrapped"}, compareWrapped, eitherClients},
	{[]string{"parquet"}, compareParquet, eitherClients},
	{[]string{"parquet"}, compareParquetOrders, firstLog},
	{[]string{"one-line"}, compareOneLine, firstLog},
	{[]string{"update"}, compareUpdate, firstLog},
	{[]string{"serve"}, compareServeRequests, eitherClients},
	{[]string{"serve"}, compareServeOrders, firstLog},
}

var comparisons = slices.Concat(targets, []comparison{
	loadComparison{job: oneTable, logs: eitherClients, pairs: []pair{
		{row: "skip-binlog", ours: runWithoutBinlog, theirs: run},
	}}.comparison(),
	{[]string{"scale"}, compareScale, only(loggen.Wide)},
	{[]string{"verify"}, compareVerify, eitherClients},
	{[]string{"formats"}, compareFormats, eitherClients},
	{[]string{"earlier"}, compareEarlier, eitherClients},
	{[]string{"sort"}, compareSort, eitherClients},
	{[]string{"exchange"}, compareExchange, only(loggen.Narrow)},
	{[]string{"s3"}, compareS3, eitherClients},
	{[]string{"small-objects"}, compareSmallObjects, only(loggen.Narrow)},
	{[]string{"history"}, compareHistory, only(loggen.Narrow)},
})

var chartSections = []report.Section{
	{Title: "One table with three indexes, and otherwise default flags", Baselines: []report.Baseline{
		{Row: "load-1", Label: "load, beside MySQL Shell's statements"},
		{Row: "myloader", Label: "load, beside myloader"},
		{Row: "mysqlimport", Label: "load, beside mysqlimport --use-threads"},
		{Row: "pipeline", Label: "run, beside DuckDB and LOAD DATA"},
	}},
	{Title: "Other loads, beside MySQL Shell's statements", Baselines: []report.Baseline{
		{Row: "default-index", Label: "one table, with the default index alone"},
		{Row: "load-4", Label: "four tables"},
		{Row: "small-pool-1", Label: "one table, 32 MB buffer pool"},
		{Row: "small-pool-4", Label: "four tables, 32 MB buffer pool"},
	}},
	{Title: "Transform alone", Baselines: []report.Baseline{
		{Row: "duckdb", Label: "transform, beside DuckDB"},
		{Row: "duckdb-none", Label: "the same, both without compression"},
	}},
}

func rowsOf(list []comparison) (rows []string) {
	for _, c := range list {
		rows = append(rows, c.rows...)
	}
	return slices.Compact(rows)
}

func atLeast(limit float64) report.Target { return report.Target{AtLeast: limit} }
func atMost(limit float64) report.Target  { return report.Target{AtMost: limit} }
