package throttle

import (
	"cmp"
	"time"

	"stageload/loadinfile/conn"
)

// DefaultMaxLag is the default of Limits.MaxLag.
const DefaultMaxLag = 10 * time.Second

// Limits bound what a load asks of its servers. A field that is zero has its default, or sets no
// limit if it has none.
type Limits struct {
	// Connections is the most writers on one server, over all processes. At zero it follows the throughput.
	Connections int
	// TableConnections is the most writers on one table.
	TableConnections int
	// IndexBuilds is the most index builds on one server, over all processes. At zero it follows the tables' sizes.
	IndexBuilds int
	// MaxRate is the most bytes of rows that the loader sends in a second, to all servers together.
	MaxRate int64
	// Replicas pause the load while any is more than MaxLag behind, or its lag is unknown.
	Replicas []*conn.Database
	MaxLag   time.Duration
	// MaxThreadsRunning pauses the load on a server that runs more threads for others.
	MaxThreadsRunning int
}

// WithDefaults returns the limits as they apply.
func (l Limits) WithDefaults() Limits {
	l.MaxLag = cmp.Or(l.MaxLag, DefaultMaxLag)
	return l
}
