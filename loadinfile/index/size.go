package index

import (
	"context"
	"fmt"
	"math/bits"

	"stageload/loadinfile/catalog"
	"stageload/loadinfile/conn"
)

// A server shows an ordinary user neither its cores nor its memory, so its buffer pool stands for both.
const (
	// entryBytes is what a usual index entry takes of the buffer: a short key, and an id.
	entryBytes = 24
	minBuffer  = 1 << 20 // MySQL's default
	maxBuffer  = 64 << 20

	// Each further thread gives the last merge, which is not parallel, one more file to read.
	rowsPerThread = 1 << 20
	poolPerThread = 2 << 30
	maxThreads    = 16

	// Builds share a poolShare-th of the pool's size for their buffers, and at least minShared.
	poolShare = 64
	minShared = 2 * maxBuffer
	maxBuilds = 8
)

// BufferSize returns the innodb_ddl_buffer_size for building so many indexes on so many rows. The server
// pays for fresh pages all through it, and merges the entries once more each time that they double beyond it.
func BufferSize(rows int64, indexes int) int64 {
	entries := min(max(rows*int64(indexes)*entryBytes, minBuffer), maxBuffer)
	return 1 << bits.Len64(uint64(entries-1))
}

// size is what one build takes of its server.
type size struct {
	buffer, threads int64
	// slots is how many builds of this size may run at a time under --index-builds auto.
	slots int
}

func sizeFor(rows int64, indexes int, pool int64) size {
	buffer := BufferSize(rows, indexes)
	return size{
		buffer:  buffer,
		threads: max(min(rows/rowsPerThread, pool/poolPerThread, maxThreads), 1),
		slots:   int(min(max(pool/poolShare, minShared)/buffer, maxBuilds)),
	}
}

// readSize sizes a build on the table, or on one of its side tables.
func (b *Builder) readSize(ctx context.Context, s *conn.Session, table string, indexes int) (size, error) {
	rows, err := catalog.EstimateRows(ctx, s, table)
	if err != nil {
		return size{}, err
	}
	if table == b.Table.Name { // The estimate may lag behind a load, and knows of others' rows.
		rows = max(rows, b.Table.Progress.Loaded.Rows)
	}
	var pool int64
	_, err = s.Row(ctx, "SELECT @@innodb_buffer_pool_size", nil, &pool)
	return sizeFor(rows, indexes, pool), err
}

// apply raises the session's variables that are lower, unless the DSN sets them.
func (z size) apply(ctx context.Context, s *conn.Session) {
	raise := func(name string, value int64) {
		if s.DB.SetsVariable(name) {
			return
		}
		// MariaDB has none of them, and MySQL before 8.0.27 only one. With a signed argument
		// GREATEST gives a DECIMAL, which SET refuses.
		_ = s.Exec(ctx, fmt.Sprintf("SET %s = GREATEST(@@%[1]s, CAST(%d AS UNSIGNED))", name, value))
	}
	raise("innodb_ddl_buffer_size", z.buffer)
	raise("innodb_parallel_read_threads", z.threads) // which scan and sort
	raise("innodb_ddl_threads", z.threads)           // which merge
}
