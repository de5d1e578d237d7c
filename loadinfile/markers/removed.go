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
	"stageload/stage/ledger"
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
	values_sum BIGINT UNSIGNED NOT NULL,
	KEY by_batch (claim, batch)`}

// ChunkID names a table's chunk without its number, which is not known to a reader that starts at a later batch.
type ChunkID struct {
	ledger.PartID
	Index int
}

// ChunkAt returns the id of the chunk at a position.
func ChunkAt(p stage.Position) ChunkID { return ChunkID{p.PartID, p.Index} }

// Removed gathers the sums of withdrawn rows, for one transaction.
type Removed struct {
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

// Insert writes the sums of rows that are deleted in the same transaction, and forgets them.
func (r *Removed) Insert(ctx context.Context, s *conn.Session, c Claim) error {
	return r.insert(ctx, s, c, false)
}

// InsertLeftOut is Insert for all the withdrawn rows of a chunk whose marker is in the same transaction.
func (r *Removed) InsertLeftOut(ctx context.Context, s *conn.Session, c Claim) error {
	return r.insert(ctx, s, c, true)
}

func (r *Removed) insert(ctx context.Context, s *conn.Session, c Claim, leftOut bool) error {
	var tuples []string
	for at, sums := range r.byChunk {
		for _, sum := range sums.Drain(nil) {
			tuples = append(tuples, fmt.Sprintf("(%d, %d, %d, %d, %d, %d, %t, %d, %d, %d)",
				c.ID, at.Batch, at.Part, at.Index, sum.File, int32(sum.Period), leftOut, sum.Rows, sum.Checksum, sum.Values))
		}
	}
	clear(r.byChunk)
	const tuplesAtOnce = 1000
	for some := range slices.Chunk(tuples, tuplesAtOnce) {
		if err := s.Exec(ctx, "INSERT INTO "+s.DB.Qualify(RemovedTable.Name)+
			" (claim, batch, part, part_chunk, file, period, left_out, row_count, checksum, values_sum) VALUES "+strings.Join(some, ", ")); err != nil {
			return fmt.Errorf("record the withdrawn rows: %w", err)
		}
	}
	return nil
}

// RemovedSums are the withdrawn rows of one chunk, by input and period. A chunk that a reset has loaded
// again may have the same rows in both lists.
type RemovedSums struct{ Deleted, LeftOut []chunk.Subtotal }

// Once returns the sums of both lists. Of an input that is in both, it takes those that were left out.
func (r RemovedSums) Once() []chunk.Subtotal {
	all := slices.Clone(r.LeftOut)
	for _, deleted := range r.Deleted {
		if !r.WasLeftOut(deleted.File) {
			all = append(all, deleted)
		}
	}
	return all
}

// WasLeftOut reports whether an upload has left out the rows of a withdrawn input.
func (r RemovedSums) WasLeftOut(file int) bool {
	return slices.ContainsFunc(r.LeftOut, func(rows chunk.Subtotal) bool { return rows.File == file || rows.File == chunk.AnyFile })
}

// ReadRemoved returns a table's sums, from a batch on. They describe staged rows, and so hold under all
// the claims that the stage has had on the table.
func ReadRemoved(ctx context.Context, s *conn.Session, c Claim, firstBatch int) (map[ChunkID]RemovedSums, error) {
	// Deletions add up, as far as 64 bits go, while each upload of a chunk leaves out the same rows.
	total := func(column string) string {
		return fmt.Sprintf("CAST(IF(left_out, MAX(%s), SUM(%[1]s) MOD 18446744073709551616) AS UNSIGNED)", column)
	}
	const key = "batch, part, part_chunk, file, period, left_out"
	all := map[ChunkID]RemovedSums{}
	return all, s.Rows(ctx, "SELECT "+key+", "+total("row_count")+", "+total("checksum")+", "+total("values_sum")+" FROM "+s.DB.Qualify(RemovedTable.Name)+
		" WHERE batch >= ? AND claim IN (SELECT claim FROM "+s.DB.Qualify(ClaimsTable)+" WHERE table_name = ? AND stage_id = ?) GROUP BY "+key,
		[]any{firstBatch, c.Table, c.StageID}, func(rows *sql.Rows) error {
			var id ChunkID
			var sum chunk.Subtotal
			var isLeftOut bool
			err := rows.Scan(&id.Batch, &id.Part, &id.Index, &sum.File, &sum.Period, &isLeftOut, &sum.Rows, &sum.Checksum, &sum.Values)
			of := all[id]
			if isLeftOut {
				of.LeftOut = append(of.LeftOut, sum)
			} else {
				of.Deleted = append(of.Deleted, sum)
			}
			all[id] = of
			return err
		})
}
