package job

import (
	"cmp"
	"context"
	"errors"
	"iter"

	"stageload/cmd/stageload/job/status"
	"stageload/loadinfile/inspect"
	"stageload/loadinfile/markers"
	"stageload/stage"
	"stageload/stage/specs"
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

// Rejects calls each with the stage's rejects and then, if the job has a database, with the refused
// rows. It returns the inputs that are set aside, since the stage has no rejects of those.
func Rejects(ctx context.Context, j *Job, each func(Reject) error) (setAside []status.InputNote, err error) {
	s, err := j.openExisting(ctx)
	if err != nil {
		return nil, err
	}
	if err := j.checkTargets(s.spec); err != nil {
		return nil, err
	}
	err = j.eachLine(ctx, s.spec, s.stage.Rejects(ctx, s.summary), each)
	if (err == nil || errors.Is(err, stage.ErrDamaged)) && !s.spec.IsUndecided() {
		refusedErr := inspect.Refused(ctx, s.spec, s.summary.Removals, j.Load.Databases, func(r markers.RefusedRow) error {
			return each(j.refusedReject(s.spec, r))
		})
		err = errors.Join(err, refusedErr)
	}
	if err != nil {
		return nil, err
	}
	return status.InputNotes(s.summary.SetAside()), nil
}

// SkippedLines calls each with the headers, titles and other lines that were not meant to give a row.
func SkippedLines(ctx context.Context, j *Job, each func(Reject) error) error {
	s, err := j.openExisting(ctx)
	if err != nil {
		return err
	}
	if err := j.checkTargets(s.spec); err != nil {
		return err
	}
	return j.eachLine(ctx, s.spec, s.stage.Skipped(ctx, s.summary), each)
}

func (j *Job) eachLine(ctx context.Context, spec specs.Spec, lines iter.Seq2[stage.Reject, error], each func(Reject) error) error {
	for r, err := range lines {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		r.Reason = cmp.Or(r.Reason, "passed over")
		if err := each(j.keptReject(spec, r)); err != nil {
			return err
		}
	}
	return nil
}
