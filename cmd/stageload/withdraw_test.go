package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"stageload/loadinfile/mysqltest"
	tt "stageload/transform/transformtest"
)

func TestWithdrawLostChunks(t *testing.T) {
	accounted := func(p scenario, rows int64, place string) {
		p.Helper()
		p.wantRows(rows, "access_log")
		p.call("verify", 0, fmt.Sprintf("verified  %d rows", rows), "of access_log: among "+place)
		p.call("status", 0, fmt.Sprintf("loaded    %d of", rows), "1 done", "of access_log: among "+place)
		p.call("clean", 0)
		wantInStage(p.T, "parts/*/*.tsv.zst", 0)
		p.call("transform --repair", 0, "rebuilt   0 files")
		p.call("load --reset", 0, "nothing new")
		p.call("withdraw --lost", 0, "no chunk")
	}
	onEachServer(t, map[string]func(scenario){"a database from before a clean": func(p scenario) {
		p.call("run a.log", 0)
		restore := p.backUp("access_log", "stageload_chunks")
		p.call("run b.log", 0)
		p.call("clean", 0)
		restore()
		tt.Check(p, os.Rename("b.log", "away"))
		p.write("c.log", tt.Lines("c", 1, 10))
		p.call("run c.log", 4, "b.log lines 1 to", "--restore-cleaned", "withdraw --lost")
		p.call("transform --repair --restore-cleaned", 4, "b.log is gone")
		p.call("withdraw --lost --dry-run", 0, "would withdraw", "among b.log lines 1 to")
		wantInStage(p.T, "lost", 0)
		call(p.T, "withdraw", "--lost", "--dsn", mysqltest.One(p.T).Database(p.T).DSN).want(p.T, 3, "no table there")
		p.call("withdraw --lost", 0, "withdrawn", "among b.log lines 1 to")
		p.call("status", 0, "1 waiting", "among b.log")
		p.call("load", 0, "loaded    10 rows")
		accounted(p, 110, "b.log lines 1 to")

		p.call("transform --repair --restore-cleaned away", 0)
		p.call("load --reset", 0, "loaded    100 rows")
		if o := p.call("verify", 0, "210 rows"); strings.Contains(o.stdout, "withdrawn") {
			p.Error(o.stdout)
		}
	}})
	onOneServer(t, map[string]func(scenario){
		"a table restored alone": func(p scenario) {
			p.call("run a.log", 0)
			restore := p.backUp("access_log")
			p.call("run b.log", 0)
			p.call("clean", 0)
			p.write("c.log", tt.Lines("c", 201, 210))
			p.call("run c.log", 0)
			restore()
			p.call("withdraw --lost", 0, "no chunk", "100 rows whose inputs are intact; stageload run --reset")
			tt.Check(p, os.Remove("b.log"))
			p.call("withdraw --lost", 0, "among b.log", "kept      1 chunk")
			p.call("load", 3, "lacking 10 rows")
			p.call("load --reset", 0, "loaded    10 rows")
			accounted(p, 110, "b.log lines 1 to")
		},
		"a damaged chunk": func(p scenario) {
			p.write("a.log", tt.Lines("a", 1, 10))
			p.call("transform a.log b.log --part-size 1", 0)
			chunks, _ := filepath.Glob(stageFolder + "/parts/*-00001/*.tsv.zst")
			tt.Check(p, os.Truncate(chunks[0], 20))
			p.call("load", 4, "transform --repair", "withdraw --lost")
			tt.Check(p, os.Remove("a.log"))
			p.call("withdraw --lost", 0, "withdrawn 10 rows")
			p.call("load", 0)
			accounted(p, 100, "a.log lines 1 to 10")
		},
		"what an earlier version's reset skipped": func(p scenario) {
			p.call("run a.log", 0)
			p.call("clean", 0)
			last := p.db.Int(p.T, "SELECT MAX(chunk) FROM stageload_chunks")
			p.call("run b.log", 0)
			p.sql("DELETE FROM access_log WHERE url LIKE '/a/%'", fmt.Sprint("DELETE FROM stageload_chunks WHERE chunk < ", last))
			p.sql("UPDATE stageload_chunks SET loader = 'host:1:x', unbroken_rows = unbroken_rows - 100",
				fmt.Sprint("UPDATE stageload_chunks SET turn = 0, row_count = 0 WHERE chunk = ", last))
			p.call("load", 3, "lacking 100 rows", "a.log lines 1 to")
			p.call("verify", 4, "100 rows not loaded", "withdraw --lost")
			tt.Check(p, os.Remove("a.log"))
			p.call("withdraw --lost", 0, "among a.log")
			accounted(p, 100, "a.log lines 1 to")
		},
	})
}
