package main

import (
	"crypto/rand"
	"fmt"
	"strings"
	"testing"

	"stageload/stage"
	"stageload/stage/store"
	"stageload/stage/upkeep"
	tt "stageload/transform/transformtest"
)

func TestTheCopyOfALargeDocumentSurvivesRivalsAndKills(t *testing.T) {
	onOneServer(t, map[string]func(scenario){"in several fragments": func(p scenario) {
		p.write("a.log", tt.Lines("a", 1, 12))
		for i := range 12 { // more parts than the first look at the copy's tail covers
			p.write(fmt.Sprint("more", i, ".log"), tt.Lines(fmt.Sprint("m", i), 13+i, 13+i))
		}
		p.call("transform a.log more*.log --part-size 1", 0)
		st, err := stage.Open(store.New(), stageFolder)
		tt.Check(p, err)
		lost := make([]upkeep.LostChunk, 4000) // of no chunk that the stage has
		for i := range lost {
			lost[i].Hash = rand.Text()
		}
		tt.Check(p, upkeep.RecordLost(p.Context(), st, lost))
		rivals := []*process{start(p.T, "load", "--dsn", p.db.DSN), start(p.T, "load", "--dsn", p.db.DSN)}
		for _, rival := range rivals {
			rival.wait().want(p.T, 0)
		}
		if p.db.Int(p.T, "SELECT MAX(fragment) FROM stageload_ledger") < 2 {
			p.Fatal("no document has a second fragment")
		}
		p.loseStage()
		killed := start(p.T, "recover", "--dsn", p.db.DSN)
		killed.until(p.T, "a manifest is back", func() bool { return len(inStage("manifests/*/0*")) > 0 || killed.hasEnded() })
		killed.kill()
		p.call("recover", 0, "1 batch")
		wantInStage(p.T, "lost/*.json", 1)
		p.call("run a.log more*.log", 0, "nothing new")
		p.wantLines(24)
		p.call("verify", 0, "24 rows")
	}})
}

func TestTheCopyOfARunIsSmall(t *testing.T) {
	onOneServer(t, map[string]func(scenario){"at 100 shards": func(p scenario) {
		var lines strings.Builder
		for i := range 3000 {
			fmt.Fprintf(&lines, "10.0.%d.%d - - [05/Mar/2024:10:00:00 +0000] \"GET /%d HTTP/1.1\" 200 1 \"-\" \"t/1\"\n", i/250, i%250, i)
		}
		p.write("a.log", lines.String())
		call(p.T, "run", "a.log", "--shards", "100", "--shard-by", "client", "--only", "access_log_00", "--dsn", p.db.DSN).want(p.T, 0)
		size := p.db.Int(p.T, "SELECT SUM(LENGTH(body)) FROM stageload_ledger")
		p.Logf("%d bytes", size)
		if size > 7800 {
			p.Errorf("the copy takes %d bytes", size)
		}
	}})
}
