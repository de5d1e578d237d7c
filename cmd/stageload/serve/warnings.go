package serve

import (
	"fmt"

	"github.com/dustin/go-humanize/english"
	"github.com/go-mysql-org/go-mysql/mysql"

	"stageload/cmd/stageload/job"
	"stageload/cmd/stageload/report"
)

// The levels of SHOW WARNINGS.
const (
	levelNote    = "Note"
	levelWarning = "Warning"
	levelError   = "Error"
)

// codeReject is MySQL's code for a value that does not fit.
const codeReject = mysql.ER_TRUNCATED_WRONG_VALUE_FOR_FIELD

type warning struct {
	level   string
	code    uint16
	message string
}

// warnings are those of one statement. As in MySQL, more may be counted than are listed.
type warnings struct {
	listed []warning
	count  int64
}

func (w *warnings) add(one warning) {
	w.listed = append(w.listed, one)
	w.count++
}

// warningsOf has one for each reject and refused row, and before those one for each other kind of line that gave no row.
func warningsOf(r job.Receipt) (w warnings) {
	rows := func(n int64) string { return english.Plural(int(n), "row", "") }
	rejects := r.Staged.Rejects + r.Loaded.Refused
	if r.IsRetry {
		w.add(warning{levelWarning, mysql.ER_UNKNOWN_ERROR, fmt.Sprintf("this is a retry, and adds nothing: the same name and bytes were loaded as file %d, with %s and %s",
			r.File, rows(r.Stored()), english.Plural(int(rejects), "reject", ""))})
		return w
	}
	if n := r.Loaded.Skipped; n > 0 {
		w.add(warning{levelWarning, mysql.ER_DUP_ENTRY, "duplicate keys: " + rows(n) + " skipped"})
	}
	if n := r.Staged.Filtered; n > 0 {
		w.add(warning{levelNote, mysql.ER_UNKNOWN_ERROR, "the job's where: " + rows(n) + " left out"})
	}
	if n := r.Staged.Expired; n > 0 {
		w.add(warning{levelWarning, mysql.ER_UNKNOWN_ERROR, "too old for --keep: " + rows(n) + " left out"})
	}
	for _, reject := range r.Rejects {
		if reject.Table != "" {
			reject.Reason = reject.Table + " has refused the row: " + reject.Reason
		}
		w.add(warning{levelWarning, codeReject, report.ErrorText(fmt.Errorf("line %d: %s", reject.Line, reject.Reason))})
	}
	w.count += rejects - int64(len(r.Rejects))
	return w
}
