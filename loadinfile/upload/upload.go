package upload

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	"io"
	"strings"

	"github.com/go-sql-driver/mysql"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/markers"
	"stageload/loadinfile/target"
	"stageload/loadinfile/upload/orphan"
	"stageload/loadinfile/upload/upsert"
	"stageload/shards"
)

// Upload sends rows of certain columns to a table.
type Upload struct {
	Session *conn.Session
	Table   *target.Table
	To      Routes
	Columns []shards.Column
	// Filter is nil if all rows are to be sent.
	Filter *Filter
	// Upsert is needed for --on-duplicate update.
	Upsert *upsert.Upsert
	// Orphans is set if the session does not check foreign keys.
	Orphans *orphan.Finder
	// LineIDs, unless it is nil, has the id of each row, and the rows are sent in that order. It is only for a rule that lets duplicates pass.
	LineIDs []uint64
	// Sent is told of bytes on their way to the server, and may hold them up.
	Sent func(n int) error
	// insertBytes is the size of the largest segment that goes by INSERT, and not by LOAD DATA.
	insertBytes int
}

// Send sends a chunk's count rows, less those that the Filter takes, and makes sure that each was stored as it was sent, or is a
// duplicate that may pass.
func (u Upload) Send(ctx context.Context, rows io.Reader, count int64, on markers.OnDuplicate) (markers.Duplicates, error) {
	if on != markers.FailOnDuplicate || u.To.Sides != nil || u.Filter != nil || u.Orphans != nil || u.mayRepeat() {
		return u.inSegments(ctx, rows, on)
	}
	result, err := u.loadData(ctx, u.To.Table, on, rows)
	stored, warnings, err := u.answer(ctx, result, err)
	return markers.Duplicates{}, cmp.Or(err, checkStored(stored, count, warnings))
}

// sendSegment sends a segment, mostly in one statement for each table that it has rows for.
func (u Upload) sendSegment(ctx context.Context, on markers.OnDuplicate, seg segment) (affected int64, all conn.Warnings, err error) {
	for _, share := range u.To.divide(seg) {
		statement := func(rows segment) error {
			result, err := u.statement(ctx, share.table, on, rows, u.canInsert(seg))
			n, w, err := u.answer(ctx, result, err)
			affected, all = affected+n, conn.Warnings{Count: all.Count + w.Count, Listed: append(all.Listed, w.Listed...)}
			return err
		}
		if err := u.inStretches(ctx, share.segment, statement); err != nil {
			return 0, all, err
		}
	}
	return affected, all, nil
}

func (u Upload) statement(ctx context.Context, table string, on markers.OnDuplicate, seg segment, byInsert bool) (sql.Result, error) {
	switch {
	case byInsert:
		return u.insert(ctx, table, on, seg)
	case on == markers.UpdateOnDuplicate:
		return u.throughIncoming(ctx, table, seg)
	default:
		return u.loadData(ctx, table, on, bytes.NewReader(seg.text))
	}
}

func (u Upload) loadData(ctx context.Context, table string, on markers.OnDuplicate, rows io.Reader) (sql.Result, error) {
	// The driver's registry is process-wide, and a server may ask for any name in it.
	name := rand.Text()
	mysql.RegisterReaderHandler(name, func() io.Reader { return watch{rows: rows, sent: u.Sent} })
	defer mysql.DeregisterReaderHandler(name)
	modifier := [...]string{"", "IGNORE", "REPLACE"}[on]
	return u.Session.Conn.ExecContext(ctx, "LOAD DATA LOCAL INFILE 'Reader::"+name+"' "+modifier+" INTO TABLE "+u.Session.DB.Qualify(table)+
		` CHARACTER SET utf8mb4 FIELDS TERMINATED BY '\t' ENCLOSED BY '' ESCAPED BY '\\'`+
		` LINES STARTING BY '' TERMINATED BY '\n' `+u.fields())
}

// discards reports whether a column has no place in the table. Our own table of refused rows has no Info, and takes all.
func (u Upload) discards(c shards.Column) bool {
	return u.Table.Info != nil && u.Table.Info.Discards(c)
}

// fields returns the end of a LOAD DATA, which says where each field goes.
func (u Upload) fields() string {
	var targets, decoded []string
	for i, c := range u.Columns {
		into, variable := shards.Quote(c.Name), fmt.Sprint("@field", i)
		switch value := target.Decode(c, variable); {
		case u.discards(c):
			into = variable
		case value != variable:
			decoded = append(decoded, into+" = "+value)
			into = variable
		}
		targets = append(targets, into)
	}
	fields := "(" + strings.Join(targets, ", ") + ")"
	if len(decoded) > 0 {
		fields += " SET " + strings.Join(decoded, ", ")
	}
	return fields
}

// packetRows is the most bytes of rows in a packet. With its header it then fills one TLS record. The
// driver offers four bytes more, which take a record and a system call of their own.
const packetRows = 16<<10 - 4

// watch shows a function what is read from rows.
type watch struct {
	rows io.Reader
	sent func(n int) error
}

func (w watch) Read(p []byte) (int, error) {
	n, err := w.rows.Read(p[:min(len(p), packetRows)])
	return n, cmp.Or(w.sent(n), err)
}
