package main

import (
	"os"
	"strings"
	"testing"
	"time"

	tt "stageload/transform/transformtest"
)

func TestRunRebuildsWithoutARemovedInputThatIsGone(t *testing.T) {
	skipIfShort(t)
	// withdrawn stages three logs in one part, and loses the middle one and the stage before the tables have them.
	withdrawn := func(p scenario, flags string) {
		p.write("bad.log", tt.Lines("bad", 1001, 1100))
		p.write("c.log", tt.Lines("c", 201, 300))
		p.call("run a.log --shards 2 --shard-by client "+flags, 0)
		p.call("run b.log bad.log c.log --only access_log_0", 0)
		p.call("withdraw bad.log", 0)
		tt.Check(p, os.Remove("bad.log"))
		p.loseStage()
		p.call("recover", 0)
	}
	loads := func(flags string) func(scenario) {
		return func(p scenario) {
			withdrawn(p, flags)
			p.call("run a.log b.log c.log --clean", 0, "rebuilt")
			p.wantLines(300)
			p.call("verify", 0, "300 rows")
			p.call("status --check", 0)
		}
	}
	onOneServer(t, map[string]func(scenario){
		"withdrawn":                  loads(""),
		"withdrawn, sorted by a key": loads("--primary-key client,id"),
		"but not from other lines": func(p scenario) {
			withdrawn(p, "")
			was, err := os.Stat("c.log")
			tt.Check(p, err)
			p.write("c.log", strings.ReplaceAll(tt.Lines("c", 201, 300), "/c/29", "/C/29"))
			tt.Check(p, os.Chtimes("c.log", was.ModTime(), was.ModTime()))
			p.call("run a.log", 4, "cannot be made again")
			p.wantRows(0, "access_log_1 WHERE url LIKE BINARY '/C/%'")
		},
		"expired": func(p scenario) {
			p.write("c.log", tt.Lines("c", 1001, 1100))
			p.write("a.log", onDay(march7, tt.Lines("a", 1, 100)))
			p.write("b.log", onDay(march7, tt.Lines("b", 101, 200))+tt.Lines("b", 2001, 2010))
			now := time.Date(2024, 3, 8, 12, 0, 0, 0, time.UTC)
			run := func(line string) outcome {
				return callAt(p.T, now, append(strings.Fields(line), "--chunk-size", "4KB", "--dsn", dsnAt(p.db.DSN, now))...)
			}
			run("run a.log --partition-by day --shards 2 --shard-by client").want(p.T, 0)
			run("run c.log b.log --only access_log_0 --keep 3d").want(p.T, 0)
			run("run a.log --only access_log_0 --keep 1d").want(p.T, 0)
			tt.Check(p, os.Remove("c.log"))
			p.loseStage()
			p.call("recover", 0)
			run("run a.log b.log").want(p.T, 0, "rebuilt")
			p.wantLines(200)
			p.call("verify", 0, "200 rows")
		},
	})
}
