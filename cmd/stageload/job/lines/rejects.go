package lines

import (
	"cmp"
	"context"
	"errors"
	"iter"

	"stageload/loadinfile/inspect"
	"stageload/loadinfile/markers"
	"stageload/stage"
)

// Reject is a line that gave no row, or a row that the server refused.
type Reject struct {
	Input  string `json:"input"`
	Line   int64  `json:"line"`
	Reason string `json:"reason"`
	Text   string `json:"text"`
	NoText string `json:"no_text,omitempty"` // why Text is empty
	Table  string `json:"table,omitempty"`   // that refused it
}

// Rejects calls each with the stage's rejects and then, if there is a database, with the refused rows.
func (v Viewer) Rejects(ctx context.Context, each func(Reject) error) error {
	err := v.eachLine(ctx, v.Files.Stage.Rejects(ctx, v.Files.Summary), each)
	if (err == nil || errors.Is(err, stage.ErrDamaged)) && !v.Spec.IsUndecided() {
		refusedErr := inspect.Refused(ctx, v.Spec, v.Files.Summary.Removals, v.Databases, func(r markers.RefusedRow) error {
			return each(v.refusedReject(r))
		})
		err = errors.Join(err, refusedErr)
	}
	return err
}

// Skipped calls each with the headers, titles and other lines that were not meant to give a row.
func (v Viewer) Skipped(ctx context.Context, each func(Reject) error) error {
	return v.eachLine(ctx, v.Files.Stage.Skipped(ctx, v.Files.Summary), each)
}

func (v Viewer) eachLine(ctx context.Context, lines iter.Seq2[stage.Reject, error], each func(Reject) error) error {
	for r, err := range lines {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		r.Reason = cmp.Or(r.Reason, "passed over")
		if err := each(v.keptReject(r)); err != nil {
			return err
		}
	}
	return nil
}
