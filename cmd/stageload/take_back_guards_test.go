package main

import (
	"testing"

	"stageload/loadinfile/mysqltest"
)

func TestTakeBackBesideDuplicates(t *testing.T) {
	const skipping = " --config job.yaml --on-duplicate skip"
	// The row a of 2.csv is skipped for that of 1.csv, and then a version of 1.csv without it is staged.
	replaceBlindly := func(p scenario) {
		p.write("1.csv", "k,v,w\nb,3,new\n")
		p.call("transform 1.csv --config job.yaml --on-change replace", 0)
		p.call("load --on-duplicate skip", 3, "a row that gave way", "withdraw --file 1 --accept-duplicates")
		p.call("withdraw --file 1", 3, "a row that gave way")
		p.wantPeople("a,1 b,1 c,2")
		p.call("withdraw --file 1 --accept-duplicates", 0, "deleted   2 rows")
		p.call("load --on-duplicate skip", 0)
		p.wantPeople("b,3 c,2")
	}
	onOneServer(t, map[string]func(scenario){
		"by key": func(p scenario) {
			p.people("k", "", "a,1 b,1", "a,2 c,2")
			p.call("run 1.csv"+skipping, 0)
			p.call("run 2.csv"+skipping, 0)
			replaceBlindly(p)
		},
		"in one chunk": func(p scenario) {
			p.people("k", "", "a,1 b,1", "a,2 c,2")
			p.call("run 1.csv 2.csv"+skipping, 0)
			replaceBlindly(p)
		},
		"by id": func(p scenario) {
			p.people("id", "", "a,1 b,1", "a,2 c,2")
			p.call("run 1.csv --config job.yaml", 0)
			p.sql("ALTER TABLE t ADD UNIQUE (k)")
			p.call("run 2.csv"+skipping, 0)
			replaceBlindly(p)
		},
		"of another host": func(p scenario) {
			p.people("k", "", "a,1 b,1", "a,1 c,2")
			p.call("run 1.csv"+skipping, 0)
			p.call("run 2.csv --stage other --task 1"+skipping, 0)
			p.call("withdraw 1.csv", 3, "rows of task 1 were skipped")
			p.wantPeople("a,1 b,1 c,2")
			p.call("withdraw 1.csv --accept-duplicates", 0, "deleted   2 rows")
		},
	})
}

func TestWithdrawnRowsStayOut(t *testing.T) {
	restoredAlone := func(p scenario) (restore func()) {
		p.call("run a.log", 0)
		restore = p.backUp("access_log")
		p.call("withdraw a.log", 0)
		return restore
	}
	onOneServer(t, map[string]func(scenario){
		"in the middle of a reset": func(p scenario) {
			p.write("a.log", ofDays("a", 5, 8))
			p.call("run a.log --partition-by day --clean", 0)
			p.sql("ALTER TABLE access_log TRUNCATE PARTITION p20240308")
			p.call("load --reset", 4)
			p.call("withdraw a.log", 0)
			p.wantRows(0, "access_log")
			p.call("load", 0)
			p.call("verify", 0)
		},
		"of a restored table that is reset": func(p scenario) {
			restore := restoredAlone(p)
			p.call("run b.log", 0)
			restore()
			p.call("load --reset", 0, "deleted   100 rows")
			p.call("status", 0, "loaded    100 of")
			p.call("verify", 0, "100 rows")
		},
		"of a restored table, when withdrawn again": func(p scenario) {
			restoredAlone(p)()
			p.call("withdraw a.log", 0, "withdrawn before", "deleted   100 rows")
			p.call("verify", 0)
		},
		"after a wrong database": func(p scenario) {
			p.call("run a.log", 0)
			p.loseStage()
			p.call("recover", 0)
			wrong := mysqltest.One(p.T).Database(p.T).DSN
			call(p.T, "withdraw", "a.log", "--dsn", wrong).want(p.T, 3, "check --dsn")
			call(p.T, "transform", "b.log", "--stage", "unloaded").want(p.T, 0)
			call(p.T, "withdraw", "b.log", "--stage", "unloaded", "--dsn", wrong).want(p.T, 0, "has no table there")
		},
		"of an emptied table whose stage is lost": func(p scenario) {
			restoredAlone(p)
			p.loseStage()
			p.call("run a.log", 3, "has withdrawn inputs", "stageload recover", "--reset")
			p.call("recover", 0)
			p.call("run a.log", 0)
			p.wantRows(0, "access_log")
			p.loseStage()
			p.call("run a.log --reset", 0, "loaded    100 rows")
		},
	})
}
