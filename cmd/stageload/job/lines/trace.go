package lines

import (
	"context"

	"stageload/loadinfile/inspect"
	"stageload/transform/retrace"
)

// Trace is where a row came from, and what became of it.
type Trace struct {
	ID     uint64       `json:"id,string"`
	Input  string       `json:"input"`
	File   int          `json:"file"`
	Line   int64        `json:"line"`
	Fate   retrace.Fate `json:"fate"`
	Reason string       `json:"reason,omitempty"`
	Table  string       `json:"table,omitempty"`
	// Database is set once the row has been seen there, or refused.
	Database string `json:"database,omitempty"`
	// Text is nil if the line cannot be found, and NoText then says why.
	Text    *string `json:"text,omitempty"`
	FoundIn string  `json:"found_in,omitempty"`
	NoText  string  `json:"no_text,omitempty"`
	// IsMasked says that the line was found, and is not shown.
	IsMasked bool `json:"masked,omitempty"`
}

// The fates that only a database can tell.
const (
	fateRefused retrace.Fate = "refused"
	fateAbsent  retrace.Fate = "absent"
)

// Trace follows a line id to its input, its line and its table.
func (v Viewer) Trace(ctx context.Context, id uint64) (*Trace, error) {
	t, err := v.Files.Trace(ctx, id)
	if err != nil {
		return nil, err
	}
	r := &Trace{ID: id, Input: t.Input, File: t.File, Line: t.Line, Fate: t.Fate, Reason: t.Reason, FoundIn: t.FoundIn, NoText: t.NoText}
	if t.Text != nil {
		r.Text = new(string(t.Text))
	}
	if len(t.Candidates) == 1 {
		r.Table = v.Spec.Layout.Label(t.Candidates[0])
	}
	switch {
	case t.Fate != retrace.Row && t.Fate != retrace.Unknown:
	case len(v.Databases) > 0:
		err = v.askTables(ctx, r, t.Candidates)
	case t.Fate == retrace.Unknown:
		r.Reason += "; add --dsn to ask the tables"
	}
	v.hideMasked(r, t.Masking)
	return r, err
}

func (v Viewer) askTables(ctx context.Context, r *Trace, among []int) error {
	found, err := inspect.FindRow(ctx, v.Spec, v.Databases, among, r.ID, r.Fate == retrace.Unknown)
	switch {
	case err != nil:
		return err
	case found.Database != nil:
		r.Fate, r.Reason, r.Table, r.Database = retrace.Row, found.Refusal, v.Spec.Layout.Label(found.Shard), found.Database.String()
		if found.Refusal != "" {
			r.Fate = fateRefused
		}
	case found.IsMissing && r.Fate == retrace.Row:
		r.Fate, r.Reason = fateAbsent, "it was staged as a row, and is not loaded yet, or was a duplicate, or has been deleted; see stageload status"
	case found.IsMissing:
		r.Fate, r.Reason = fateAbsent, "no table has it, and the stage no longer knows whether it gave a row"
	}
	return nil
}
