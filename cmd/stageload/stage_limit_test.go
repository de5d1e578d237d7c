package main

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"stageload/loadinfile/mysqltest"
	tt "stageload/transform/transformtest"
)

func TestRunKeepsTheStageWithinItsLimit(t *testing.T) {
	const limit = 200_000
	db := mysqltest.One(t).Database(t)
	inFolder(t, "a.log", tt.Lines("a", 1, 9000), "b.log", tt.Lines("b", 1, 100), "c.log", tt.Lines("c", 1, 3000))
	call(t, "transform", "b.log", "--shards=2").want(t, 0)
	done := make(chan struct{})
	var others sync.WaitGroup
	var most int64
	others.Go(func() {
		for {
			var held int64
			for _, path := range inStage("parts/*/*.tsv") {
				if info, err := os.Stat(path); err == nil {
					held += info.Size()
				}
			}
			select {
			case <-done:
				return
			case <-time.After(2 * time.Millisecond):
				most = max(most, held)
			}
		}
	})
	got := call(t, "run", "*.log", "--dsn", db.DSN, "--compression=none", "--max-stage-size=200kB")
	close(done)
	others.Wait()
	got.want(t, 0, "transform is paused", "12,000 rows + 0 rejects + 0 lines skipped, from 2 inputs", "loaded    12,100 rows", "indexed   2 tables")
	lines := db.Int(t, "SELECT COUNT(*) FROM "+allTables(t, db)+" WHERE url = CONCAT('/', ELT(id DIV 1000000000, 'b', 'a', 'c'), '/', id MOD 1000000000)")
	if lines != 12_100 || most > limit || strings.Contains(got.stderr, "WARN") {
		t.Errorf("%d rows have their file and line, and the stage held %d bytes\n%s", lines, most, got.stderr)
	}
	wantInStage(t, "parts/*", 0)
	call(t, "verify", "--dsn", db.DSN).want(t, 0)
	db.Exec(t, "DELETE FROM access_log_0 WHERE url LIKE '/a/500_'")
	call(t, "verify", "--dsn", db.DSN).want(t, 4, "a.log")
}

func TestCompressedPartsGoSideBySideThroughALimitedStage(t *testing.T) {
	db := mysqltest.One(t).Database(t)
	logs := workload{files: 30, lines: 500, indexes: 4 * 2}
	inFolder(t)
	for file := 1; file <= logs.files; file++ {
		tt.Check(t, os.WriteFile(fmt.Sprint(file, ".gz"), gzipped(logs.text(file, 1, logs.lines)), 0o600))
	}
	args := []string{"run", "--dsn", db.DSN, "--part-size=1", "--threads=4", "--compression=none", "--max-stage-size=1MB", "*.gz"}
	if got := call(t, append(args, crashFlags[:8]...)...).want(t, 0); strings.Contains(got.stderr, "WARN") {
		t.Error(got.stderr)
	}
	logs.wantIn(t, db)
	wantInStage(t, "parts/*", 0)
}
