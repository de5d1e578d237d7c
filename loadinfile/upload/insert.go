package upload

import (
	"bytes"
	"context"
	"database/sql"
	"strings"

	"stageload/loadinfile/markers"
	"stageload/loadinfile/target"
	"stageload/shards"
	"stageload/stage/chunk"
)

// When LOAD DATA ends in an error, such as a trigger's, the driver closes the connection. So the
// search for refused rows, which must keep its transaction, sends them with INSERT.

// maxPlaceholders is the most values that a prepared statement takes.
const maxPlaceholders = 65535

// byInserts has the upload send the segments that fit into a packet with INSERT.
func (u *Upload) byInserts(ctx context.Context) error {
	// Quotes and commas make a row at most four times as long.
	_, err := u.Session.Row(ctx, "SELECT LEAST(@@max_allowed_packet, 64 << 20) DIV 5", nil, &u.insertBytes)
	return err
}

func (u Upload) canInsert(seg segment) bool {
	return len(seg.text) <= u.insertBytes && int(seg.rows)*len(u.Columns) <= maxPlaceholders
}

// insert is loadData for a segment.
func (u Upload) insert(ctx context.Context, table string, on markers.OnDuplicate, seg segment) (sql.Result, error) {
	var names, slots []string
	var kept []int
	for i, c := range u.Columns {
		if u.discards(c) {
			continue
		}
		names, slots, kept = append(names, c.Name), append(slots, target.Placeholder(c)), append(kept, i)
	}
	var values []any
	for row := range bytes.Lines(seg.text) {
		fields := chunk.ParseRow(row)
		for _, i := range kept {
			values = append(values, sql.NullString{String: string(fields[i]), Valid: fields[i] != nil})
		}
	}
	if err := u.Sent(len(seg.text)); err != nil {
		return nil, err
	}
	verb, tuple := [...]string{"INSERT", "INSERT IGNORE", "REPLACE", "INSERT"}[on], "("+strings.Join(slots, ", ")+")"
	statement := verb + " INTO " + u.Session.DB.Qualify(table) + " (" + shards.QuoteAll(names) + ") VALUES " + tuple + strings.Repeat(", "+tuple, int(seg.rows)-1)
	if on == markers.UpdateOnDuplicate {
		statement += u.Upsert.Clause(u.Session.DB.Qualify(table))
	}
	return u.Session.Conn.ExecContext(ctx, statement, values...)
}
