package main

import (
	"os"
	"testing"

	tt "stageload/transform/transformtest"
)

func TestTheLossOfARemnantIsNoticed(t *testing.T) {
	skipIfShort(t)
	// lose loads a chunk without an input that is gone, and then restores the table alone.
	lose := func(p scenario, first, all, gone, table string, lost string, want int64) {
		p.call(first+" --clean", 0)
		restore := p.backUpAll()
		p.call(all+" --clean", 0)
		tt.Check(p, os.Remove(gone))
		restore()
		restore = p.backUp(table)
		p.call("withdraw --lost", 0)
		p.call(all, 0)
		p.call(all, 0)
		restore()
		p.call(all, 3, "lacking "+lost)
		p.call(all+" --reset", 0)
		p.wantRows(want, table)
		p.call("verify", 0)
	}
	onOneServer(t, map[string]func(scenario){
		"by ids": func(p scenario) {
			p.write("m1.log", tt.Lines("m1", 1001, 1005))
			p.write("m2.log", tt.Lines("m2", 2001, 2010))
			lose(p, "run a.log", "run m*.log", "m1.log", "access_log", "10 rows", 110)
		},
		"by count": func(p scenario) {
			p.people("k", "", "m,1", "a,2", "b,3 z,3")
			lose(p, "run 1.csv --config job.yaml", "run *.csv --config job.yaml", "2.csv", "t", "2 rows", 3)
		},
	})
}
