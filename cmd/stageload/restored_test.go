package main

import (
	"os"
	"strings"
	"testing"

	tt "stageload/transform/transformtest"
)

func TestRestoredChunksGoByTheirFirstRule(t *testing.T) {
	skipIfShort(t)
	const run = "run 1.csv 2.csv 3.csv --config job.yaml --on-duplicate "
	loaded := func(p scenario) (restore func()) {
		p.people("k", "", "a,1 b,1", "b,2 c,2", "c,3 d,3")
		p.call("run 1.csv --config job.yaml", 0)
		restore = p.backUpAll()
		p.call("run 2.csv --config job.yaml --on-duplicate skip", 0)
		p.call(run+"replace", 0)
		return restore
	}
	onOneServer(t, map[string]func(scenario){
		"until a reset": func(p scenario) {
			loaded(p)()
			p.call(run+"replace", 0, "first loaded under")
			p.wantPeople("a,1 b,1 c,3 d,3")
			p.call("verify", 0)
			p.sql("TRUNCATE t")
			p.call(run+"replace --reset", 0, "another --on-duplicate")
			p.wantPeople("a,1 b,2 c,3 d,3")
		},
		"in a recovered stage": func(p scenario) {
			restore := loaded(p)
			p.loseStage()
			p.call("recover", 0)
			restore()
			p.call(run+"error", 0)
			p.wantPeople("a,1 b,1 c,3 d,3")
		},
	})
}

func TestARuleDoesNotTravelToAnotherDatabase(t *testing.T) {
	skipIfShort(t)
	const run = "run 1.csv --config job.yaml --on-duplicate "
	// tried loads a stage into a scratch database, and refuses it another rule in one that has rows.
	tried := func(p scenario) {
		p.people("k", "", "a,1 b,1 b,2", "a,0")
		scratch := p.db.Name + "_trial"
		p.sql("CREATE DATABASE " + scratch)
		defer p.sql("DROP DATABASE " + scratch)
		call(p.T, strings.Fields(run+"replace --chunk-size 4KB --dsn "+p.db.DSN+"_trial")...).want(p.T, 0)
		p.call("run 2.csv --config job.yaml --stage other --task 1", 0)
		p.call(run+"error", 3, "--on-duplicate replace", "--on-duplicate error", "--reset")
		p.wantPeople("a,0")
	}
	onOneServer(t, map[string]func(scenario){
		"unless it is given": func(p scenario) {
			tried(p)
			p.call(run+"replace", 0)
			p.wantPeople("a,1 b,2")
		},
		"a reset goes by another": func(p scenario) {
			tried(p)
			p.call(run+"skip --reset", 0)
			p.wantPeople("a,0 b,1")
		},
	})
}

func TestWithdrawalsOutliveTheStage(t *testing.T) {
	skipIfShort(t)
	onOneServer(t, map[string]func(scenario){
		"of an input that was set aside": func(p scenario) {
			p.call("run a.log", 0)
			p.write("joined.log", tt.Lines("a", 5, 100)+tt.Lines("n", 1, 2))
			p.call("run a.log joined.log", 4)
			p.call("withdraw joined.log", 0)
			p.loseStage()
			p.call("recover", 0)
			p.call("run a.log joined.log", 0)
			p.wantLines(100)
		},
		"an old copy names recover": func(p scenario) {
			p.call("run a.log --clean", 0)
			p.call("run b.log --clean", 0)
			tt.Check(p, os.CopyFS("old", os.DirFS(stageFolder)))
			p.call("withdraw b.log", 0)
			p.loseStage()
			tt.Check(p, os.Rename("old", stageFolder))
			for line, exit := range map[string]int{"run a.log b.log": 3, "verify": 3, "status": 0, "status --check": 4} {
				if o := p.call(line, exit, "stageload recover"); strings.Contains(o.stdout+o.stderr, "--accept-deleted") {
					p.Errorf("%s takes the withdrawn rows for lost ones:\n%s%s", line, o.stdout, o.stderr)
				}
			}
			p.call("recover", 0)
			p.call("verify", 0, "100 rows")
		},
	})
}
