package status

import (
	"cmp"
	"time"

	"stageload/loadinfile/inspect"
	"stageload/loadinfile/loss"
	"stageload/loadinfile/markers"
	"stageload/stage"
)

// Table is one table's part of a status. Its Server is nil if the job has no database.
type Table struct {
	Table  string       `json:"table"`
	Staged stage.Totals `json:"staged"`
	*Server

	Shard int `json:"-"`
}

// Server is the part of a table's status that its database knows.
type Server struct {
	Database       string            `json:"database"`
	State          State             `json:"state"`
	Loaded         stage.Totals      `json:"loaded"`
	Skipped        int64             `json:"duplicates_skipped"`
	Replaced       int64             `json:"duplicates_replaced"`
	Updated        int64             `json:"duplicates_updated"`
	Refused        int64             `json:"set_apart"`
	Failed         stage.Totals      `json:"failed"`
	Failures       []markers.Failure `json:"failures"`
	MissingIndexes []string          `json:"missing_indexes"`
	Sides          []string          `json:"side_tables,omitempty"`
	Error          string            `json:"error,omitempty"` // the first

	// Removed are the rows of loaded chunks that are not among those Loaded.
	Removed loss.RemovedRows    `json:"removed"`
	GivenUp []loss.GivenUpChunk `json:"withdrawn"`
	// AwaitsDeletion says that it may still have rows of withdrawn inputs.
	AwaitsDeletion bool `json:"awaits_deletion"`
	// AwaitsSwap says that readers have yet to see the current refresh. Loaded is then what its shadow has.
	AwaitsSwap bool `json:"awaits_swap,omitempty"`
	// Expired says that retention has taken all the rows that were loaded.
	Expired bool `json:"expired"`

	// Unloaded, LastCommit and Announced are those of inspect.TableStatus, for monitoring.
	Unloaded   int64     `json:"-"`
	LastCommit time.Time `json:"-"`
	Announced  time.Time `json:"-"`

	// Cleaned says that it needs a chunk that clean has deleted, and so has lost rows that were loaded.
	Cleaned bool `json:"-"`
}

// NewServer describes what the loader has found in a table's database.
func NewServer(t inspect.TableStatus) *Server {
	r := &Server{
		Database: t.Database.String(), State: stateOf(t), Loaded: t.Loaded, Error: t.Refusal,
		Skipped: t.Duplicates.Skipped, Replaced: t.Duplicates.Replaced, Updated: t.Duplicates.Updated, Refused: t.Refused, Removed: t.Removed,
		AwaitsDeletion: t.AwaitsDeletion, AwaitsSwap: t.AwaitsSwap,
		MissingIndexes: []string{}, Sides: t.Sides, Failures: append([]markers.Failure{}, t.Failures...), Cleaned: t.Cleaned,
		Unloaded: t.Unloaded, LastCommit: t.LastCommit, Announced: t.Announced,
		GivenUp: append([]loss.GivenUpChunk{}, t.GivenUp...), Expired: t.Empty && !t.Lost && len(t.GivenUp) == 0,
	}
	for _, index := range t.MissingIndexes {
		r.MissingIndexes = append(r.MissingIndexes, index.String())
	}
	for _, f := range t.Failures {
		if f.Chunk > 0 {
			r.Failed.Add(stage.Totals{Chunks: 1, Rows: f.Rows})
		}
		r.Error = cmp.Or(r.Error, f.Message)
	}
	return r
}
