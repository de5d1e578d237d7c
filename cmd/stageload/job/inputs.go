package job

import (
	"stageload/cmd/stageload/job/status"
	"stageload/stage/ledger"
	"stageload/transform"
)

// NotedInputs are the inputs that a run did not take whole.
type NotedInputs struct {
	SetAside []status.InputNote `json:"set_aside"`
	Skipped  []status.InputNote `json:"skipped"`
	Waiting  []status.InputNote `json:"waiting"`
}

func notedInputs(result transform.Result, waiting ...ledger.Verdict) NotedInputs {
	return NotedInputs{
		SetAside: status.InputNotes(result.Having(ledger.SetAside)),
		Skipped:  status.InputNotes(result.Having(ledger.Copy, ledger.GivenUp)),
		Waiting:  status.InputNotes(result.Having(waiting...)),
	}
}
