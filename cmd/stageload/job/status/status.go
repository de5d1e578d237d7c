// Package status describes how far a job's inputs and tables are and how evenly its rows lie, and advises what to run next.
// It reads neither the stage nor a database.
package status

import (
	"slices"

	"stageload/stage"
)

// Result is how far the stage and its tables are.
type Result struct {
	Stage  string `json:"stage"`
	Format string `json:"format"`
	// IsServed says that the inputs are uploads.
	IsServed   bool         `json:"served,omitempty"`
	Staged     stage.Totals `json:"staged"`
	Rejects    int64        `json:"rejects"`
	Filtered   int64        `json:"filtered,omitempty"`
	Stderr     int64        `json:"stderr,omitempty"`
	Horizon    string       `json:"horizon,omitempty"` // the first day that is kept
	Unfinished int          `json:"unfinished_parts"`
	SetAside   []InputNote  `json:"set_aside"`
	// OpenRefresh says what the last refresh lacks, if it is not complete. Staged does not count its rows.
	OpenRefresh string  `json:"open_refresh,omitempty"`
	Tables      []Table `json:"tables"`
	Next        []Step  `json:"next"`
}

// Count returns how many tables are in any of some states.
func (r *Result) Count(states ...State) (n int) {
	for _, t := range r.Tables {
		if t.Server != nil && slices.Contains(states, t.State) {
			n++
		}
	}
	return n
}
