package job

import (
	"context"
	"errors"

	"stageload/stage/ledger"
	"stageload/stage/specs"
	"stageload/transform"
)

// RegisterResult is what was planned for the workers.
type RegisterResult struct {
	Detected      string        `json:"detected_format,omitempty"`
	Wrapper       string        `json:"detected_wrapper,omitempty"`
	Header        []string      `json:"header_columns,omitempty"`
	Guesses       []string      `json:"guesses,omitempty"`
	Amendments    []string      `json:"amendments,omitempty"`
	UnusedFormats []string      `json:"unused_log_formats,omitempty"`
	Where         string        `json:"where,omitempty"`
	Masking       specs.Masking `json:"masking,omitzero"`
	Inputs        int           `json:"inputs"`
	Bytes         int64         `json:"bytes"`
	Parts         int           `json:"parts"`
	Pending       int           `json:"pending_parts"`
	Known         int           `json:"known_inputs"`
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
		Detected: batch.Detected, Wrapper: batch.Wrapper, Header: batch.Header, Where: batch.Where, Masking: batch.Masking,
		Guesses: batch.Guesses, Amendments: batch.Amendments, UnusedFormats: batch.UnusedFormats,
		Parts: len(batch.Planned), Pending: batch.Pending, Known: batch.Known,
		NotedInputs: notedInputs(batch, ledger.Waiting),
	}
	for _, part := range batch.Planned {
		r.Register.Inputs += len(part.Inputs)
		r.Register.Bytes += part.Size()
	}
	return r, err
}
