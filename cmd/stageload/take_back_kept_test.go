package main

import (
	"os"
	"testing"

	tt "stageload/transform/transformtest"
)

func TestTakeBackLeavesTheSameRowOfAnEarlierInput(t *testing.T) {
	onOneServer(t, map[string]func(scenario){
		"in spite of duplicates": func(p scenario) {
			p.people("k", "", "a,1", "c,2 a,1")
			p.call("run 1.csv --config job.yaml", 0)
			p.call("run 2.csv --config job.yaml --on-duplicate skip", 0)
			p.call("withdraw 2.csv", 3, "--accept-duplicates")
			p.call("withdraw 2.csv --accept-duplicates", 0, "deleted   1 row")
			p.call("load", 0)
			p.wantPeople("a,1")
			p.call("verify", 0)
		},
	})
}

func TestTakeBackBesideAGoneInput(t *testing.T) {
	const run = "run *.csv --config job.yaml --on-duplicate skip --clean"
	// The chunk of 2.csv and 3.csv is loaded again without 2.csv, which has the row of 1.csv.
	takeBack := func(inputs, want string) func(scenario) {
		return func(p scenario) {
			p.people("k", "", "a,1")
			p.call(run, 0)
			restore := p.backUpAll()
			p.write("2.csv", "k,v,w\nb,2,new\na,1,new\n")
			p.write("3.csv", "k,v,w\nc,3,new\n")
			p.call(run, 0)
			tt.Check(p, os.Remove("2.csv"))
			restore()
			p.call("withdraw --lost", 0)
			p.call(run, 0)
			p.wantPeople("a,1 c,3")
			p.call("withdraw "+inputs, 0)
			p.wantPeople(want)
			p.call("verify", 0)
		}
	}
	onOneServer(t, map[string]func(scenario){
		"the gone one":          takeBack("--file 2", "a,1 c,3"),
		"the one with its row":  takeBack("1.csv", "c,3"),
		"all that its part has": takeBack("--file 2 --file 3", "a,1"),
	})
}

func TestAddDoesNotRepeatTheRowsBeforeAWithdrawnTail(t *testing.T) {
	const run = "run 1.csv --config job.yaml --on-change add --max-rejects 0"
	onOneServer(t, map[string]func(scenario){
		"of a data file": func(p scenario) {
			p.people("id", "", "a,1 b,1")
			p.call(run, 0)
			p.people("id", "", "a,1 b,1 far-too-long,1")
			p.call(run, 4)
			p.call("withdraw 1.csv", 0)
			p.people("id", "", "a,1 b,1 far-too-long,1 c,1")
			p.call(run+" --max-rejects 5", 4, "--identity content")
			p.wantPeople("a,1 b,1")
			p.call(run+" --identity content", 0)
			p.wantPeople("a,1 b,1 c,1")
		},
	})
}
