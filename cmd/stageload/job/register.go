package job

import (
	"context"
	"errors"

	"stageload/stage/ledger"
	"stageload/transform"
)

// RegisterResult is what was planned for the workers.
type RegisterResult struct {
	transform.Decisions
	Inputs  int   `json:"inputs"`
	Bytes   int64 `json:"bytes"`
	Parts   int   `json:"parts"`
	Pending int   `json:"pending_parts"`
	Known   int   `json:"known_inputs"`
	NotedInputs
}

// Register records the new inputs as a batch of parts for workers to stage. It stages nothing.
func Register(ctx context.Context, j *Job) (Result, error) {
	s, err := j.open(ctx)
	r := Result{Misread: s.newlyMisread}
	if err != nil {
		return r, err
	}
	j = new(*j) // a table's columns are for this call alone
	if err := j.adoptTable(ctx, s.summary); err != nil {
		return r, err
	}
	batch, err := j.Transform.Register(ctx)
	if err != nil && !errors.Is(err, transform.ErrSetAside) {
		return r, err
	}
	r.Register = &RegisterResult{
		Decisions: batch.Decisions, Parts: len(batch.Planned), Pending: batch.Pending, Known: batch.Known,
		NotedInputs: notedInputs(batch, ledger.Waiting),
	}
	for _, part := range batch.Planned {
		r.Register.Inputs += len(part.Inputs)
		r.Register.Bytes += part.Size()
	}
	return r, err
}
