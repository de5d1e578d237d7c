package status

import "stageload/stage/ledger"

// InputNote says why an input was not staged whole.
type InputNote struct {
	Input  string   `json:"input"`
	Reason string   `json:"reason"`
	Causes []string `json:"causes,omitempty"`
}

// InputNotes returns a note for each outcome. It is never nil, so that JSON shows a list.
func InputNotes(outcomes []ledger.Outcome) []InputNote {
	notes := make([]InputNote, len(outcomes))
	for i, o := range outcomes {
		notes[i] = InputNote{Input: o.URL, Reason: o.Note, Causes: o.Causes}
	}
	return notes
}
