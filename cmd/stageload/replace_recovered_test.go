package main

import (
	"fmt"
	"strings"
	"testing"
)

func TestReplaceAnExportAfterRecover(t *testing.T) {
	const run = "run 1.csv 2.csv --on-change replace --config job.yaml"
	recovered := func(p scenario, first string) {
		p.people("k", "", first, "x,1")
		p.call(run, 0)
		p.loseStage()
		p.call("recover", 0)
	}
	onOneServer(t, map[string]func(scenario){
		"with a kill among the deletions": func(p scenario) {
			var rows []string
			for k := range 1500 {
				rows = append(rows, fmt.Sprint(k, ",1"))
			}
			recovered(p, strings.Join(rows, " "))
			p.people("k", "", "7,2 b,2")
			slow := start(p.T, append(strings.Fields(run), "--max-rate", "1KB", "--dsn", p.db.DSN)...)
			slow.until(p.T, "the first deletion", func() bool { return p.db.Int(p.T, "SELECT COUNT(*) FROM t") < 1501 })
			slow.kill()
			p.call(run, 0, "deleted   500 rows")
			p.wantPeople("7,2 b,2 x,1")
			p.call("verify", 0, "3 rows")
			p.call("status --check", 0)
		},
		"beside another program's row": func(p scenario) {
			recovered(p, "a,1 b,1")
			p.sql("INSERT INTO t VALUES ('mine', 1)")
			p.people("k", "", "a,2 c,2")
			p.call(run, 4, "it cannot replace file 1", "--on-change add --on-duplicate replace")
			p.wantPeople("a,1 b,1 mine,1 x,1")
			p.call(run+" --on-change add --on-duplicate replace", 0)
			p.wantPeople("a,2 b,1 c,2 mine,1 x,1")
		},
		"whose old version is found": func(p scenario) {
			recovered(p, "a,1 b,1")
			p.sql("INSERT INTO t VALUES ('mine', 1)")
			p.write("old.csv", string(fileBytes(p.T, "1.csv")))
			p.people("k", "", "a,2 c,2")
			p.call(run, 4, "transform --repair --restore-cleaned")
			p.call("transform --repair --restore-cleaned old.csv", 0)
			p.call(run, 0, "deleted   2 rows")
			p.wantPeople("a,2 c,2 mine,1 x,1")
		},
		"that a run has seen since": func(p scenario) {
			recovered(p, "a,1 b,1")
			p.sql("INSERT INTO t VALUES ('mine', 1)")
			p.call(run, 0, "rebuilt")
			p.people("k", "", "a,2 c,2")
			p.call(run, 0, "deleted   2 rows")
			p.wantPeople("a,2 c,2 mine,1 x,1")
		},
		"and then a restore": func(p scenario) {
			p.people("k", "", "a,1 b,1", "x,1")
			p.call(run, 0)
			restore := p.backUpAll()
			p.people("k", "", "a,2 c,2")
			p.call(run, 0)
			p.loseStage()
			p.call("recover", 0)
			p.call("verify", 0, "3 rows")
			restore()
			restore = p.backUpAll()
			p.call(run, 0, "deleted   2 rows")
			p.wantPeople("a,2 c,2 x,1")
			p.call("withdraw 2.csv", 0, "deleted   1 row")

			restore()
			p.sql("INSERT INTO t VALUES ('mine', 1)")
			p.call(run, 4, "load --accept-deleted")
			p.sql("DELETE FROM t WHERE k != 'mine'")
			p.call("load --accept-deleted", 0)
			p.call(run, 0)
			p.wantPeople("a,2 c,2 mine,1")
		},
		"when all were overwritten": func(p scenario) {
			recovered(p, "a,1 b,1")
			p.people("k", "", "a,2", "y,2")
			p.call(run, 4, "withdraw --file N --file M")
			p.call("withdraw --file 1 --file 2", 0, "deleted   3 rows")
			p.call(run, 0)
			p.wantPeople("a,2 y,2")
			p.call("verify", 0, "2 rows")
		},
	})
}
