package refresh

import (
	"stageload/stage"
	"stageload/stage/ledger"
)

// Result is what a run has done about refreshes.
type Result struct {
	// IsSettled says that the run has left no refresh open, and IsComplete that it has completed one, of so many inputs and rows.
	IsSettled  bool  `json:"settled"`
	IsComplete bool  `json:"completed"`
	Inputs     int   `json:"inputs"`
	Rows       int64 `json:"rows"`
	// IsUnchanged says that the new inputs hold just what the current refresh does.
	IsUnchanged bool `json:"unchanged"`
	// GivenUp are the files of an open refresh that it gave up, and Dropped the new files that it left out.
	GivenUp []string `json:"given_up,omitempty"`
	Dropped []string `json:"dropped,omitempty"`
}

// Add takes in a step that was recorded while some refresh, or none, was open.
func (r *Result) Add(step ledger.RefreshStep, open *stage.Refresh, dropped Export) {
	r.IsUnchanged = r.IsUnchanged || len(step.Repeats) > 0
	r.Dropped = append(r.Dropped, dropped.URLs()...)
	if step.GivesUp {
		r.GivenUp = Export(open.Files).URLs()
	}
	if step.Completes {
		r.IsComplete, r.Inputs, r.Rows = true, len(open.Files), open.Staged().Rows
	}
}
