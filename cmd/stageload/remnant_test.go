package main

import (
	"fmt"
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

func TestARestoreKeepsTheIntactInputsOfAChunk(t *testing.T) {
	skipIfShort(t)
	const run = "run *.csv --config job.yaml --on-change replace --clean"
	// exports loads 1.csv before a backup, and the others in one part after it. It also returns how many rows all have.
	exports := func(p scenario, count int) (restore func(), want int64) {
		texts := make([]string, count)
		for i := range texts {
			texts[i] = fmt.Sprintf("a%08d,111111111 b%08d,111111111", i, i)
		}
		p.people("k", "", texts[0])
		p.call(run, 0)
		restore = p.backUpAll()
		first, err := os.Stat("1.csv")
		tt.Check(p, err)
		p.people("k", "", texts...)
		tt.Check(p, os.Chtimes("1.csv", first.ModTime(), first.ModTime()))
		p.call(run, 0)
		return restore, int64(2 * count)
	}
	replaced := func(count int) func(scenario) {
		return func(p scenario) {
			restore, want := exports(p, count)
			p.write("2.csv", "k,v,w\na00000001,7,new\n")
			p.call(run, 0)
			restore()
			p.call("status --check", 1, "as after a restore")
			p.call(run, 0, "rebuilt")
			p.wantRows(want-1, "t")
			p.wantRows(1, "t WHERE v = 7")
			p.call("verify", 0)
			p.call("withdraw 3.csv", 0, "deleted   2 rows")
			p.call("verify", 0)
		}
	}
	gone := func(count int, verified string) func(scenario) {
		return func(p scenario) {
			restore, want := exports(p, count)
			tt.Check(p, os.Remove("2.csv"))
			restore()
			p.call(run, 4, "2.csv is gone", "withdraw --lost")
			o := p.call("withdraw --lost", 0, "withdrawn 2 rows of t: among 2.csv", fmt.Sprintf("kept      %d rows whose inputs are intact", want-4))
			if strings.Contains(o.stdout, "3.csv") {
				p.Errorf("it gives up an intact input:\n%s", o.stdout)
			}
			p.call(run, 0)
			p.wantRows(want-2, "t")
			p.call("verify", 0, verified)
			p.call("status --check", 0)
			p.sql("TRUNCATE t")
			p.call(run+" --reset", 0)
			p.wantRows(want-2, "t")
		}
	}
	// logs loses the second of many logs that were loaded in one part, and the database's last backup is older.
	logs := func(p scenario, flags string, count, lines int) {
		p.call("run a.log --clean "+flags, 0)
		restore := p.backUpAll()
		for i := range count {
			p.write(fmt.Sprintf("m%02d.log", i), tt.Lines(fmt.Sprint("m", i), 1000+i*lines, 1000+(i+1)*lines-1))
		}
		p.call("run m*.log --clean", 0)
		tt.Check(p, os.Remove("m01.log"))
		restore()
	}
	onOneServer(t, map[string]func(scenario){
		"an export is replaced":      replaced(3),
		"one of many, in two chunks": replaced(130),
		"an export is gone":          gone(3, "4 rows"),
		"one of many exports, gone":  gone(20, "withdrawn in part"),
		"one of many logs is gone": func(p scenario) {
			logs(p, "--shards 2 --shard-by client", 20, 10)
			p.call("withdraw --lost", 0, "kept      190 rows")
			p.call("run m*.log", 0)
			p.loseStage()
			p.call("recover", 0)
			p.call("run m*.log", 0)
			p.wantRows(290, "(SELECT id FROM access_log_0 UNION ALL SELECT id FROM access_log_1) AS both_shards")
			p.call("verify", 0)
		},
		"one of many logs is withdrawn": func(p scenario) {
			logs(p, "", 20, 10)
			p.call("withdraw m01.log", 0)
			p.call("run m*.log", 0)
			p.call("withdraw m05.log", 0, "deleted   10 rows")
			p.wantRows(280, p.dataTable())
			p.call("verify", 0)
		},
		"sorted into several chunks, with no row hashes": func(p scenario) {
			logs(p, "--primary-key client,id", 100, 1)
			p.call("withdraw --lost", 0, "intact    m00.log")
			p.call("run m*.log", 0)
			p.call("withdraw m00.log", 0)
			p.write("copy.log", tt.Lines("m0", 1000, 1000))
			p.call("run copy.log --identity path", 0)
			p.wantRows(1, p.dataTable()+" WHERE url LIKE '/m0/%'")
			p.call("verify", 0)
		},
	})
}
