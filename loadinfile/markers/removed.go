package markers

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"stageload/loadinfile/conn"
	"stageload/stage"
	"stageload/stage/chunk"
)

// RemovedTable holds the sums of the rows that withdrawals have deleted or left out.
var RemovedTable = OptionalTable{Name: "stageload_removed", Purpose: "count the rows of withdrawn inputs, and verify the rows beside them", columns: `
	entry BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
	claim BIGINT NOT NULL,
	batch INT NOT NULL,
	part INT NOT NULL,
	part_chunk INT NOT NULL,
	file INT NOT NULL,
	period INT NOT NULL,
	left_out BOOL NOT NULL,
	row_count BIGINT NOT NULL,
	checksum BIGINT UNSIGNED NOT NULL,
	KEY by_batch (claim, batch)`}

// ChunkID names a table's chunk without its number, which is not known to a reader that starts at a later batch.
type ChunkID struct {
	stage.PartID
	Index int
}

// ChunkAt returns the id of the chunk at a position.
func ChunkAt(p stage.Position) ChunkID { return ChunkID{p.PartID, p.Index} }

// Removed gathers the sums of withdrawn rows, for one transaction. The zero value is for rows that are deleted.
type Removed struct {
	// LeftOut says that an upload has left the rows out. It must then have all that the chunk has of their inputs.
	LeftOut bool
	byChunk map[stage.Position]*chunk.Subtotaler
}

// Add adds rows of a chunk. Where chunks share their range of ids, a row that is deleted may be given to any of them.
func (r *Removed) Add(at stage.Position, rows chunk.Subtotal) {
	if r.byChunk == nil {
		r.byChunk = map[stage.Position]*chunk.Subtotaler{}
	}
	if r.byChunk[at] == nil {
		r.byChunk[at] = new(chunk.Subtotaler)
	}
	r.byChunk[at].Add(rows)
}

// Insert writes the sums, and forgets them. It must share its transaction with the deletion, or with the chunk's marker.
func (r *Removed) Insert(ctx context.Context, s *conn.Session, c Claim) error {
	var tuples []string
	for at, sums := range r.byChunk {
		for _, sum := range sums.Drain(nil) {
			tuples = append(tuples, fmt.Sprintf("(%d, %d, %d, %d, %d, %d, %t, %d, %d)",
				c.ID, at.Batch, at.Part, at.Index, sum.File, int32(sum.Period), r.LeftOut, sum.Rows, sum.Checksum))
		}
	}
	clear(r.byChunk)
	const tuplesAtOnce = 1000
	for some := range slices.Chunk(tuples, tuplesAtOnce) {
		if err := s.Exec(ctx, "INSERT INTO "+s.DB.Qualify(RemovedTable.Name)+
			" (claim, batch, part, part_chunk, file, period, left_out, row_count, checksum) VALUES "+strings.Join(some, ", ")); err != nil {
			return fmt.Errorf("record the withdrawn rows: %w", err)
		}
	}
	return nil
}

// RemovedSums are the withdrawn rows of one chunk, by input and period. A chunk that a reset has loaded
// again may have the same rows in both lists.
type RemovedSums struct{ Deleted, LeftOut []chunk.Subtotal }

// ReadRemoved returns a table's sums, from a batch on. They describe staged rows, and so hold under all
// the claims that the stage has had on the table.
func ReadRemoved(ctx context.Context, s *conn.Session, c Claim, firstBatch int) (map[ChunkID]RemovedSums, error) {
	type key struct {
		ChunkID
		rows    chunk.Subtotal // with no sum
		leftOut bool
	}
	sums := map[key]chunk.Sum{}
	err := s.Rows(ctx, "SELECT batch, part, part_chunk, file, period, left_out, row_count, checksum FROM "+s.DB.Qualify(RemovedTable.Name)+
		" WHERE batch >= ? AND claim IN (SELECT claim FROM "+s.DB.Qualify(ClaimsTable)+" WHERE table_name = ? AND stage_id = ?)",
		[]any{firstBatch, c.Table, c.StageID}, func(rows *sql.Rows) error {
			var k key
			var sum chunk.Sum
			err := rows.Scan(&k.Batch, &k.Part, &k.Index, &k.rows.File, &k.rows.Period, &k.leftOut, &sum.Rows, &sum.Checksum)
			if !k.leftOut { // Deletions add up, while each upload of a chunk leaves out the same rows.
				sum = sum.Plus(sums[k])
			}
			sums[k] = sum
			return err
		})
	all := map[ChunkID]RemovedSums{}
	for k, sum := range sums {
		of, rows := all[k.ChunkID], chunk.Subtotal{File: k.rows.File, Period: k.rows.Period, Sum: sum}
		if k.leftOut {
			of.LeftOut = append(of.LeftOut, rows)
		} else {
			of.Deleted = append(of.Deleted, rows)
		}
		all[k.ChunkID] = of
	}
	return all, err
}
