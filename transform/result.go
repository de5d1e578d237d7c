package transform

import (
	"slices"

	"stageload/shards"
	"stageload/stage/ledger"
	"stageload/stage/specs"
	"stageload/transform/refresh"
)

// Result is what a run did.
type Result struct {
	ledger.Counts
	Inputs int    `json:"inputs"`       // staged by this run
	Known  int    `json:"known_inputs"` // staged by others
	Chunks int64  `json:"chunks"`       // written by this run
	Spread Spread `json:"-"`
	Decisions
	// Replaced are the inputs that have taken the place of their earlier versions.
	Replaced []Replacement  `json:"replaced,omitempty"`
	Refresh  refresh.Result `json:"refresh,omitzero"`
	// Upload is the outcome of the job's upload, or under Known that of the earlier one which it repeats.
	Upload ledger.Outcome `json:"-"`
	// Noted are the files that are copies, or not staged whole.
	Noted []ledger.Outcome `json:"-"`
	// Planned are the parts that Register added, and Pending counts all that then wait for a worker.
	Planned []ledger.Part `json:"-"`
	Pending int           `json:"-"`
}

// Decisions are what a run has settled about how lines become rows.
type Decisions struct {
	// Detected is the format, if this run chose it.
	Detected string `json:"detected_format,omitempty"`
	// Wrapper is what is around each line, if this run found it.
	Wrapper string `json:"detected_wrapper,omitempty"`
	// Header are the columns, if this run took their names from a header.
	Header []string `json:"header_columns,omitempty"`
	// Guesses say how columns are read, if this run took that from a sample.
	Guesses []string `json:"guesses,omitempty"`
	// Amendments say what this run changed for the stage's new lines.
	Amendments []string `json:"amendments,omitempty"`
	// UnusedFormats are the job's further formats that have read no line, and so are not recorded.
	UnusedFormats []string `json:"unused_log_formats,omitempty"`
	// Where is the filter in force.
	Where string `json:"where,omitempty"`
	// Masking is what the run's rows mask.
	Masking specs.Masking `json:"masking,omitzero"`
}

// Having returns the noted files that have one of some verdicts.
func (r Result) Having(verdicts ...ledger.Verdict) []ledger.Outcome {
	return slices.DeleteFunc(slices.Clone(r.Noted), func(o ledger.Outcome) bool { return !slices.Contains(verdicts, o.Verdict) })
}

// Spread is how many rows a run has staged for each shard.
type Spread struct {
	Layout shards.Layout
	Rows   []int64
}

func (s *Spread) add(layout shards.Layout, m *ledger.Manifest) {
	s.Layout = layout
	if len(s.Rows) != layout.Routing.Shards {
		s.Rows = make([]int64, layout.Routing.Shards)
	}
	for _, chunk := range m.Chunks {
		s.Rows[chunk.Shard] += chunk.Rows
	}
}
