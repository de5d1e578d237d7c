package main

import (
	"strings"
	"testing"
)

func TestTakeBackBesideDuplicatesWithinAnotherInput(t *testing.T) {
	loaded := func(p scenario, first string) {
		p.people("k", "", first, "b,1", "c,1")
		p.call("run 1.csv 2.csv 3.csv --on-duplicate skip --config job.yaml", 0)
	}
	onOneServer(t, map[string]func(scenario){
		"that span chunks": func(p scenario) {
			loaded(p, strings.Repeat("a,1 ", 1500)+"a,2")
			p.call("withdraw 2.csv", 0, "deleted   1 row")
			p.wantPeople("a,1 c,1")
		},
		"that was withdrawn before": func(p scenario) {
			loaded(p, "a,1 a,2")
			p.call("withdraw 1.csv", 0, "deleted   1 row")
			p.call("withdraw 2.csv", 0, "deleted   1 row")
			p.wantPeople("c,1")
		},
	})
}
