package markers

import (
	"context"
	"database/sql"
	"fmt"
	"strconv"

	"stageload/loadinfile/conn"
	"stageload/shards"
	"stageload/stage"
)

// RefusedRow is a staged row that the server would not store, and that --skip-bad-rows has recorded.
type RefusedRow struct {
	Table string
	Chunk int64
	Index int64  // in its chunk, from 0
	ID    uint64 // of its line
	Input string
	Error string
	Text  []byte // as staged, without the newline
}

// Line returns the row's line number in its input.
func (r RefusedRow) Line() int64 {
	_, line := shards.SplitID(r.ID)
	return line
}

func (r RefusedRow) String() string { return fmt.Sprintf("%s line %d: %s", r.Input, r.Line(), r.Error) }

// RefusedColumns are those of RejectsTable that hold a RefusedRow, in the order of its fields.
const RefusedColumns = "table_name, chunk, chunk_row, line_id, input, error, row_text"

// EachRefusedRow calls use with each refused row under a claim, in the order of the chunks.
func EachRefusedRow(ctx context.Context, s *conn.Session, c Claim, use func(RefusedRow) error) error {
	return eachRefusedRow(ctx, s, "claim = ? ORDER BY chunk, chunk_row", []any{c.ID}, use)
}

// EachRefusedRowOfBatch is EachRefusedRow for at most so many rows of one batch, in the order of their lines.
func EachRefusedRowOfBatch(ctx context.Context, s *conn.Session, c Claim, batch, most int, use func(RefusedRow) error) error {
	return eachRefusedRow(ctx, s, "claim = ? AND chunk IN (SELECT chunk FROM "+s.DB.Qualify(ChunksTable)+" WHERE claim = ? AND batch = ?)"+
		" ORDER BY line_id LIMIT "+strconv.Itoa(most), []any{c.ID, c.ID, batch}, use)
}

func eachRefusedRow(ctx context.Context, s *conn.Session, condition string, args []any, use func(RefusedRow) error) error {
	return s.Rows(ctx, "SELECT "+RefusedColumns+" FROM "+s.DB.Qualify(RejectsTable)+" WHERE "+condition, args, func(rows *sql.Rows) error {
		var r RefusedRow
		if err := rows.Scan(&r.Table, &r.Chunk, &r.Index, &r.ID, &r.Input, &r.Error, &r.Text); err != nil {
			return err
		}
		return use(r)
	})
}

// RefusalOf returns why the server refused the row of a line id, or "" if it did not.
func RefusalOf(ctx context.Context, s *conn.Session, c Claim, id uint64) (why string, err error) {
	_, err = s.Row(ctx, "SELECT error FROM "+s.DB.Qualify(RejectsTable)+" WHERE claim = ? AND line_id = ?", []any{c.ID, id}, &why)
	return why, err
}

// CountRefused adds the refused rows to a count for each of a chunk's files. Only the
// claims that hold count.
func CountRefused(ctx context.Context, s *conn.Session, task int, chunk stage.TableChunk, byFile map[int]int64) error {
	first, _ := shards.SplitID(chunk.FirstID)
	last, _ := shards.SplitID(chunk.LastID)
	return s.Rows(ctx, "SELECT MIN(line_id), COUNT(*) FROM "+s.DB.Qualify(RejectsTable)+" WHERE line_id BETWEEN ? AND ?"+
		" AND claim IN (SELECT MAX(claim) FROM "+s.DB.Qualify(ClaimsTable)+" WHERE task = ? GROUP BY table_name)"+
		" AND claim IN (SELECT claim FROM "+s.DB.Qualify(ClaimsTable)+" WHERE stage_id = ?) GROUP BY line_id DIV ?",
		[]any{shards.ID(task, first, 1), shards.ID(task, last, shards.MaxLine), task, chunk.StageID, shards.MaxLine + 1},
		func(rows *sql.Rows) error {
			var id uint64
			var n int64
			err := rows.Scan(&id, &n)
			file, _ := shards.SplitID(id)
			byFile[file] += n
			return err
		})
}
