package job

import (
	"cmp"
	"context"
	"slices"
	"time"

	"stageload/loadinfile"
	"stageload/loadinfile/loss"
	"stageload/loadinfile/markers"
	"stageload/stage"
)

// StatusResult is how far the stage and its tables are.
type StatusResult struct {
	Stage      string        `json:"stage"`
	Format     string        `json:"format"`
	Staged     stage.Totals  `json:"staged"`
	Rejects    int64         `json:"rejects"`
	Horizon    string        `json:"horizon,omitempty"` // the first day that is kept
	Unfinished int           `json:"unfinished_parts"`
	SetAside   []InputNote   `json:"set_aside"`
	Tables     []TableStatus `json:"tables"`
	Next       []Step        `json:"next"`
}

// TableStatus is one table's part of a status. Its ServerStatus is nil if the job has no database.
type TableStatus struct {
	Table  string       `json:"table"`
	Staged stage.Totals `json:"staged"`
	*ServerStatus

	Shard int `json:"-"`
}

// ServerStatus is the part of a table's status that its database knows.
type ServerStatus struct {
	Database       string            `json:"database"`
	State          TableState        `json:"state"`
	Loaded         stage.Totals      `json:"loaded"`
	Skipped        int64             `json:"duplicates_skipped"`
	Replaced       int64             `json:"duplicates_replaced"`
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
	// Expired says that retention has taken all the rows that were loaded.
	Expired bool `json:"expired"`

	// Unloaded, LastCommit and Announced are those of loadinfile.TableStatus, for monitoring.
	Unloaded   int64     `json:"-"`
	LastCommit time.Time `json:"-"`
	Announced  time.Time `json:"-"`

	// Cleaned says that it needs a chunk that clean has deleted, and so has lost rows that were loaded.
	Cleaned bool `json:"-"`
}

// Count returns how many tables are in any of some states.
func (r *StatusResult) Count(states ...TableState) (n int) {
	for _, t := range r.Tables {
		if t.ServerStatus != nil && slices.Contains(states, t.State) {
			n++
		}
	}
	return n
}

// Status tells what is loaded, running, failed and set aside, and what to run next. Without a
// database it tells what the stage alone knows.
func Status(ctx context.Context, j *Job) (Result, error) {
	s, err := j.openExisting(ctx, (*stage.Stage).SkipInputs)
	r := Result{Misread: s.misread}
	if err != nil {
		return r, err
	}
	r.Status, err = j.status(ctx, s)
	return r, err
}

func (j *Job) status(ctx context.Context, s openedStage) (*StatusResult, error) {
	if err := j.checkTargets(s.spec); err != nil {
		return nil, err
	}
	databases := j.Load.Databases
	if s.spec.IsUndecided() {
		databases = nil // It has no tables yet.
	}
	loaded, err := loadinfile.Status(ctx, s.stage, s.spec, databases)
	if err != nil {
		return nil, err
	}
	// The stage is read again, since a run beside this one may have staged and loaded more.
	sum, err := s.stage.Read(ctx)
	if err != nil {
		return nil, err
	}
	if sum.Spec.ID != s.summary.Spec.ID {
		sum = s.summary
	}
	sum = sum.Following(s.summary.Removals.Horizon)
	status := &StatusResult{
		Stage: s.stage.URL, Format: s.spec.InputFormat.Format, Staged: sum.Staged(), Rejects: sum.KeptRejects(),
		Unfinished: len(sum.Pending), SetAside: inputNotes(sum.SetAside()),
	}
	if horizon := sum.Removals.Horizon; horizon > 0 {
		status.Horizon = horizon.String()
	}
	for shard, staged := range sum.Tables {
		status.Tables = append(status.Tables, TableStatus{Table: s.spec.Layout.Label(shard), Staged: staged, Shard: shard})
	}
	for _, t := range loaded {
		status.Tables[t.Shard].ServerStatus = newServerStatus(t)
	}
	status.Next = status.NextSteps()
	return status, nil
}

// TableState is a table's status in one word.
type TableState string

// The states of a table.
const (
	StateDone      TableState = "done"
	StateLoading   TableState = "loading"
	StateIndexing  TableState = "indexing"
	StateWaiting   TableState = "waiting"   // for a load of its chunks, or to delete withdrawn rows
	StateUnindexed TableState = "unindexed" // for a load to build its indexes
	StateExpiring  TableState = "expiring"  // it waits for a load to drop partitions
	StateFailed    TableState = "failed"
	StateEmptied   TableState = "emptied"
	StateShort     TableState = "incomplete" // it has lost its newest rows
	StateDiverged  TableState = "diverged"   // from the stage
	StateTaken     TableState = "taken"      // by another stage
)

func stateOf(t loadinfile.TableStatus) TableState {
	behind, unindexed := t.Unloaded > 0 || t.AwaitsDeletion, len(t.MissingIndexes)+len(t.Sides) > 0
	switch {
	case t.Lost && t.Empty:
		return StateEmptied
	case t.Lost:
		return StateShort
	case t.Diverged:
		return StateDiverged
	case t.Refusal != "":
		return StateTaken
	case t.Running && behind:
		return StateLoading
	case t.Running && unindexed:
		return StateIndexing
	case len(t.Failures) > 0:
		return StateFailed
	case behind:
		return StateWaiting
	case unindexed:
		return StateUnindexed
	case t.Expiring:
		return StateExpiring
	default:
		return StateDone
	}
}

func newServerStatus(t loadinfile.TableStatus) *ServerStatus {
	r := &ServerStatus{
		Database: t.Database.String(), State: stateOf(t), Loaded: t.Loaded, Error: t.Refusal,
		Skipped: t.Duplicates.Skipped, Replaced: t.Duplicates.Replaced, Refused: t.Refused, Removed: t.Removed,
		AwaitsDeletion: t.AwaitsDeletion,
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
