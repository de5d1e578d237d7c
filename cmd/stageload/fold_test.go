package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"stageload/loadinfile/mysqltest"
	"stageload/stage/store"
	tt "stageload/transform/transformtest"
)

// stageHistory stages a batch for each of some files, which have six rows and a reject.
func stageHistory(t *testing.T, first, last int, flags ...string) {
	for n := first; n <= last; n++ {
		name := fmt.Sprint("logs/", n, ".log")
		tt.Check(t, os.MkdirAll("logs", 0o700))
		text := tt.Lines(fmt.Sprint(n), 1, 3) + fmt.Sprintln("no row", n) + tt.Lines(fmt.Sprint(n), 4, 6)
		tt.Check(t, os.WriteFile(name, []byte(text), 0o600))
		call(t, slices.Concat([]string{"transform", name, "--format", "combined", "--max-rejects", "1"}, flags)...).want(t, 0)
	}
}

func TestAFoldedHistoryWorksAsBefore(t *testing.T) {
	const countMarkers = "SELECT COUNT(*) FROM stageload_chunks"
	onEachServer(t, map[string]func(scenario){"": func(p scenario) {
		t, db := p.T, p.db
		stageHistory(t, 1, 10)
		tt.Check(t, os.CopyFS("other", os.DirFS("staged")))
		stageHistory(t, 11, 40)
		call(t, "load", "--dsn", db.DSN).want(t, 0)
		rejects := call(t, "rejects").want(t, 0, "no row 40").stdout

		user := fmt.Sprintf("'%s'@'%%'", db.Name)
		p.sql("CREATE USER "+user+" IDENTIFIED BY 'pw'", "GRANT SELECT ON "+db.Name+".* TO "+user)
		reader := strings.Replace(db.DSN, "//root@", "//"+db.Name+":pw@", 1)
		if got := call(t, "clean", "--dsn", reader).want(t, 0, "40 loaded chunks", "32 batches", "40 files"); got.stderr != "" || db.Int(t, countMarkers) != 40 {
			t.Errorf("without DELETE, clean said %q and left %d markers", got.stderr, db.Int(t, countMarkers))
		}
		call(t, "clean", "--dsn", db.DSN, "--dry-run").want(t, 0)
		call(t, "clean", "--dsn", db.DSN).want(t, 0, "34 markers")
		if n := db.Int(t, countMarkers); n != 6 {
			t.Errorf("%d markers are left", n)
		}
		call(t, "rejects").want(t, 0, rejects)
		call(t, "verify", "--dsn", db.DSN).want(t, 0, "240 rows")
		call(t, "status", "--dsn", db.DSN).want(t, 0, "240 rows")

		// A copy of the stage that differs only in chunks whose markers are folded is still told apart.
		stageHistory(t, 12, 12, "--stage", "other")
		stageHistory(t, 11, 11, "--stage", "other")
		stageHistory(t, 13, 40, "--stage", "other")
		call(t, "load", "--dsn", db.DSN, "--stage", "other").want(t, 3, "another copy of the stage")

		// The table loses rows whose markers are folded, and the stage its bundles.
		p.sql("DELETE FROM access_log ORDER BY id DESC LIMIT 120")
		call(t, "run", "--clean", "logs/40.log", "--dsn", db.DSN).want(t, 3, "lacking 120 rows")
		tt.Check(t, os.RemoveAll("staged/bundles"))
		call(t, "rejects").want(t, 4, "--repair")
		call(t, "transform", "--repair", "--restore-cleaned").want(t, 0, "80 files")
		call(t, "load", "--reset", "--dsn", db.DSN).want(t, 0, "120 rows")

		addToFile(t, "logs/41.log", tt.Lines("41", 1, 2))
		call(t, "run", "--clean", "logs/41.log", "--dsn", db.DSN).want(t, 0, "41 loaded chunks")
		p.wantRows(242, "access_log")
		call(t, "rejects").want(t, 0, rejects)
		call(t, "verify", "--dsn", db.DSN).want(t, 0, "242 rows")
		if left, _ := filepath.Glob("staged/parts/*"); len(left) > 0 {
			t.Errorf("the stage still has %v", left)
		}
	}})
}

func TestRunCleansWhatItHasLoaded(t *testing.T) {
	db := mysqltest.One(t).Database(t)
	inFolder(t, "a.log", tt.Lines("a", 1, 50))
	wantChunks := func(want string) {
		t.Helper()
		if chunks, _ := filepath.Glob("staged/parts/*/*"); want == "" && len(chunks) > 0 || want != "" && (len(chunks) != 1 || !strings.Contains(chunks[0], want)) {
			t.Errorf("the stage has %q, want %q", chunks, want)
		}
	}
	run := []string{"run", "--clean", "a.log", "--dsn", db.DSN, "--shards", "2", "--shard-by", "url"}
	call(t, append(run, "--only", "access_log_0")...).want(t, 0, "1 loaded chunk")
	wantChunks("shard-1")
	call(t, append(run, "--max-stage-size", "1MB")...).want(t, 0, "1 loaded chunk")
	wantChunks("")

	db.Exec(t, "ALTER TABLE access_log_1 ADD CHECK (url NOT LIKE '/b/%')")
	addToFile(t, "a.log", tt.Lines("b", 1, 50))
	call(t, run...).want(t, 4, "1 loaded chunk")
	wantChunks("shard-1")
}

func TestAStageFoldsInAnyStore(t *testing.T) {
	for name, folder := range remoteFolders {
		t.Run(name, func(t *testing.T) {
			db, url := mysqltest.One(t).Database(t), folder(t)
			inFolder(t)
			t.Setenv("STAGELOAD_STAGE", url)
			stageHistory(t, 1, 17)
			call(t, "run", "--clean", "logs/17.log", "--dsn", db.DSN).want(t, 0, "16 batches", "17 files")
			for sub, want := range map[string]int{"ledger": 2, "manifests": 1, "parts": 0, "packs": 1, "bundles": 1} {
				if files, _ := store.New().List(t.Context(), store.Join(url, sub)); len(files) != want {
					t.Errorf("%s has %d entries, want %d", sub, len(files), want)
				}
			}
			call(t, "rejects").want(t, 0, "no row 1\n", "no row 17")
			call(t, "verify", "--dsn", db.DSN).want(t, 0, "102 rows")
		})
	}
}

func TestAReleasedStageFolds(t *testing.T) {
	inReleasedJob(t, "web")
	db := releasedDatabase(t, mysqltest.One(t))
	for line := 176; line <= 183; line++ {
		addToFile(t, "in/access.log", tt.Lines("web", line, line))
		call(t, "run", "--clean", "in/access.log*", "--dsn", db.DSN).want(t, 0)
	}
	if entry := string(fileBytes(t, "staged/ledger/00000001.json")); !strings.HasPrefix(entry, `{"version": 2`) {
		t.Errorf("the first release would read this as a ledger of one batch: %.40s", entry)
	}
	checkpoints, _ := filepath.Glob("staged/checkpoint-*")
	for _, name := range checkpoints {
		tt.Check(t, os.Remove(name))
	}
	wantWebLines(t, db, 183)
	call(t, "rejects").want(t, 0, "access.log:61: ", "junk")
	call(t, "verify", "--dsn", db.DSN).want(t, 0, "183 rows")

	tt.Check(t, os.RemoveAll("staged/packs"))
	call(t, "status").want(t, 4, "stageload recover")
	call(t, "recover", "--dsn", db.DSN).want(t, 0)
	call(t, "run", "--clean", "in/access.log*", "--dsn", db.DSN).want(t, 0, "nothing new")
	call(t, "verify", "--dsn", db.DSN).want(t, 0, "183 rows")
}
