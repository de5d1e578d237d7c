package upload

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"

	"github.com/go-sql-driver/mysql"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/upload/upsert"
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
