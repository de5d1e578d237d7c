package upload

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-sql-driver/mysql"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/markers"
	"stageload/loadinfile/target"
	"stageload/loadinfile/upload/orphan"
	"stageload/loadinfile/upload/upsert"
	"stageload/shards"
)

// refusal is the server's answer to a statement with rows that it will not store.
type refusal struct {
	reason    string
	duplicate bool
	isOrphan  bool
	guard     upsert.Guard // zero unless one has refused an update
}

func (r refusal) Error() string { return conn.ErrBadRows.Error() + ": " + r.reason }

func (r refusal) Unwrap() error { return conn.ErrBadRows }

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

// answer returns all that the server has to say about a statement.
func (u Upload) answer(ctx context.Context, result sql.Result, failure error) (affected int64, w conn.Warnings, err error) {
	if server, ok := errors.AsType[*mysql.MySQLError](failure); ok && isAboutRows(server) {
		if u.Upsert != nil {
			if guard, isGuard := u.Upsert.Explain(server.Message); isGuard {
				return 0, w, refusal{reason: guard.Reason, guard: guard}
			}
		}
		reason := conn.Warning{Code: int(server.Number), Message: server.Message}
		return 0, w, refusal{reason: reason.String(), duplicate: reason.Code == conn.CodeDuplicate}
	}
	if failure != nil {
		return 0, w, failure
	}
	if affected, err = result.RowsAffected(); err != nil {
		return 0, w, err
	}
	// LOCAL turns errors into warnings whatever the sql_mode, and goes on.
	w, err = u.Session.Warnings(ctx)
	return affected, w, err
}

// checkStored fails a statement that gave a warning, or lost a row without one.
func checkStored(stored, want int64, w conn.Warnings) error {
	switch {
	case w.Count > 0:
		return refusal{reason: w.String(), duplicate: w.Without(conn.CodeDuplicate).Count < w.Count}
	case stored != want:
		return refusal{reason: fmt.Sprintf("it stored %d of %d", stored, want)}
	default:
		return nil
	}
}

// rowCodes are the errors over a row whose SQLSTATE does not say so.
var rowCodes = []uint16{
	1118,             // too large
	1265, 1300, 1366, // a value that does not fit
	1526,       // no partition
	1643, 1644, // a trigger's SIGNAL
	3751, 3752, 3819, // a functional index or a CHECK
}

// isAboutRows reports whether the server's error is over the data: by its SQLSTATE, a bad value,
// a broken constraint or a trigger's SIGNAL.
func isAboutRows(err *mysql.MySQLError) bool {
	return slices.Contains([]string{"22", "23", "45"}, string(err.SQLState[:2])) ||
		conn.IsCode(err, rowCodes...)
}

// listableWarnings has the server list as many warnings as it will, and returns how many of them
// can be about rows.
func listableWarnings(ctx context.Context, s *conn.Session) (most int64, err error) {
	// MySQL lets only administrators set this.
	if err := s.Exec(ctx, "SET max_error_count = 65535"); err != nil && !conn.IsCode(err, conn.CodeNeedsAdmin) {
		return 0, err
	}
	if _, err := s.Row(ctx, "SELECT @@max_error_count", nil, &most); err != nil {
		return 0, err
	}
	const notes = 16 // one for each reason why a statement is unsafe to log
	if most <= notes {
		return 0, s.DB.Refuse(fmt.Sprintf("max_error_count is %d, so duplicates cannot be told from other warnings; "+
			"run SET GLOBAL max_error_count=1024", most))
	}
	return most - notes, nil
}
