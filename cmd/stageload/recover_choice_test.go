package main

import "testing"

func TestRecoverTakesNoStageOfAnotherJob(t *testing.T) {
	onOneServer(t, map[string]func(scenario){
		"another host's, under the same path": func(p scenario) {
			p.call("run b.log --task 1", 0)
			p.call("recover", 0)
			p.loseStage()
			p.call("recover", 3, "--task 1 --table access_log", "go on with stageload run")
			p.call("recover --table access_log", 3, "--task 1")
			p.call("recover --task 1", 0)
		},
		"another table's": func(p scenario) {
			p.call("run b.log --table other", 0)
			p.loseStage()
			p.call("recover --stage new --task 0", 3, "--task 0 --table other")
			p.call("recover", 0)
		},
	})
}
