package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"stageload/loadinfile/mysqltest"
	"stageload/stage/store"
	"stageload/stage/store/storetest"
	tt "stageload/transform/transformtest"
)

// A workload is the logs 1.log, 2.log and so on, and what the tables must hold once they are
// loaded. It knows that without asking the stage.
type workload struct {
	files, lines int
	// stride is by how much each file's line numbers, and so its clients and times, are ahead of
	// those of the file before.
	stride int
	// daily dates each file a day after the one before, from 5 March 2024 on.
	daily bool
	// dropped picks the lines that are to become no row, by file and line from 1. It may be nil.
	dropped func(file, line int) bool
	indexes int // over all tables
}

const (
	crashFiles = 12
	crashLines = 1500
)

// crashLogs, staged with crashFlags, come to some 250 chunks in 4 tables.
var (
	crashLogs  = workload{files: crashFiles, lines: crashLines, indexes: 4 * 2}
	crashFlags = []string{
		"--shards", "4", "--shard-by", "client", "--index", "ts", "--index", "client,ts",
		"--chunk-size", "8KiB", "--part-size", "1", "--tmp-dir", ".", "*.log",
	}
)

func (w workload) text(file, firstLine, lastLine int) string {
	ahead := (file - 1) * w.stride
	text := tt.Lines(strconv.Itoa(file), ahead+firstLine, ahead+lastLine)
	if w.daily {
		return onDay(fmt.Sprintf("%02d/Mar/2024", 4+file), text)
	}
	return text
}

// write moves the test to a new folder that has the logs.
func (w workload) write(t *testing.T) {
	t.Helper()
	inFolder(t)
	for file := 1; file <= w.files; file++ {
		tt.Check(t, os.WriteFile(fmt.Sprint(file, ".log"), []byte(w.text(file, 1, w.lines)), 0o600))
	}
}

// rows returns the id and the line of each row that the tables must hold, in order.
func (w workload) rows() (rows []string) {
	for file := 1; file <= w.files; file++ {
		for line := 1; line <= w.lines; line++ {
			if w.dropped == nil || !w.dropped(file, line) {
				rows = append(rows, fmt.Sprintf("%d%09d %s", file, line, w.text(file, line, line)))
			}
		}
	}
	return rows
}

// wantIn has the server write each row as a log line again, and compares those with the input.
func (w workload) wantIn(t *testing.T, db *mysqltest.Database) {
	t.Helper()
	got := db.Strings(t, `SELECT CONCAT(id, ' ', client, ' - - [', DATE_FORMAT(ts, '%d/%b/%Y:%T'), ' +0000] "', method, ' ', url, ' ',
		protocol, '" ', status, ' ', bytes, ' "-" "', user_agent, '"', CHAR(10)) FROM `+allTables(t, db)+" ORDER BY id")
	want := w.rows()
	if len(got) != len(want) {
		t.Fatalf("the tables have %d rows, want %d", len(got), len(want))
	}
	for i := range got {
		if got[i] != want[i] {
			t.Fatalf("got %q, want %q", got[i], want[i])
		}
	}
	indexes := db.Int(t, "SELECT COUNT(DISTINCT TABLE_NAME, INDEX_NAME) FROM information_schema.STATISTICS"+
		" WHERE TABLE_SCHEMA = DATABASE() AND TABLE_NAME LIKE 'access_log%' AND INDEX_NAME <> 'PRIMARY'")
	if indexes != int64(w.indexes) {
		t.Errorf("the tables have %d indexes, want %d", indexes, w.indexes)
	}
}

// wantVerified is how every fault ends: verify passes, and the comparison with the input agrees.
func (w workload) wantVerified(t *testing.T, db *mysqltest.Database) {
	t.Helper()
	w.wantIn(t, db)
	call(t, "verify", "--dsn", db.DSN).want(t, 0)
}

// until returns once something has happened. Moments are picked by what can be seen and not by
// the clock, so that they fall in the same place on any machine.
func until(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !happened(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain for %s", what)
		}
	}
}

func await(t *testing.T, progress func() int, goal int) {
	t.Helper()
	until(t, fmt.Sprint("progress to reach ", goal), func() bool { return progress() >= goal })
}

func markers(db *mysqltest.Database) func() int {
	return func() (n int) {
		_ = db.DB.QueryRow("SELECT COUNT(*) FROM stageload_chunks").Scan(&n) // the table may not exist yet
		return n
	}
}

// upload puts the workload's logs into a folder of any store.
func (w workload) upload(t *testing.T, folder string) {
	t.Helper()
	files := store.New()
	for file := 1; file <= w.files; file++ {
		storetest.Put(t, files, store.Join(folder, fmt.Sprint(file, ".log")), []byte(w.text(file, 1, w.lines)))
	}
}

// allTables returns SQL for the rows of all shards as one table.
func allTables(t *testing.T, db *mysqltest.Database) string {
	t.Helper()
	return "(SELECT * FROM " + strings.Join(db.Strings(t, "SHOW TABLES LIKE 'access_log%'"), " UNION ALL SELECT * FROM ") + ") AS log"
}
