package database

import (
	"context"
	"time"

	"stageload/scripts/benchmark/meter"
)

// Work is what the server has done. The times of statements are summed over all connections.
type Work struct {
	CPU, Loading, Indexing time.Duration
}

// Minus returns what was done since earlier was measured.
func (w Work) Minus(earlier Work) Work {
	return Work{CPU: w.CPU - earlier.CPU, Loading: w.Loading - earlier.Loading, Indexing: w.Indexing - earlier.Indexing}
}

// Work returns what the server has done since it started.
func (d *DB) Work(ctx context.Context) (Work, error) {
	const nanoseconds = "(SELECT SUM_TIMER_WAIT DIV 1000 FROM performance_schema.events_statements_summary_global_by_event_name WHERE EVENT_NAME = ?)"
	w := Work{CPU: meter.ProcessCPU(d.pid)}
	err := d.QueryRowContext(ctx, "SELECT "+nanoseconds+", "+nanoseconds, "statement/sql/load", "statement/sql/alter_table").Scan(&w.Loading, &w.Indexing)
	return w, err
}
