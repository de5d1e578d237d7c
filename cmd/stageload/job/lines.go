package job

import (
	"context"
	"io"

	"stageload/cmd/stageload/job/lines"
	"stageload/cmd/stageload/job/status"
	"stageload/transform/retrace"
)

// RawOptions choose among the rejects.
type RawOptions struct {
	Since Since
	// Header, unless it is 0, is which of several headers to write the lines of.
	Header int
	// Path, unless it is 0, is which of several sets of path values to write the lines of.
	Path int
}

// Rejects calls each with the stage's rejects and then, if the job has a database, with the refused
// rows. It returns the inputs that are set aside, since the stage has no rejects of those.
func Rejects(ctx context.Context, j *Job, each func(lines.Reject) error) (setAside []status.InputNote, err error) {
	viewer, err := j.openLines(ctx)
	if err == nil {
		err = viewer.Rejects(ctx, each)
	}
	if err != nil {
		return nil, err
	}
	return status.InputNotes(viewer.Files.Summary.SetAside()), nil
}

// SkippedLines calls each with the headers, titles and other lines that were not meant to give a row.
func SkippedLines(ctx context.Context, j *Job, each func(lines.Reject) error) error {
	viewer, err := j.openLines(ctx)
	if err != nil {
		return err
	}
	return viewer.Skipped(ctx, each)
}

// RawRejects writes what Rejects lists as a file that can be fixed and loaded. It too returns the inputs that are set aside.
func RawRejects(ctx context.Context, j *Job, options RawOptions, out io.Writer) (written int64, setAside []status.InputNote, err error) {
	viewer, err := j.openLines(ctx)
	if err != nil {
		return 0, nil, err
	}
	st, sum := viewer.Files.Stage, viewer.Files.Summary
	if viewer.Spec.IsUndecided() {
		return 0, status.InputNotes(sum.SetAside()), nil
	}
	if viewer.HidesText() {
		return 0, nil, Usagef("the job masks fields, and --raw prints lines whole, from their inputs; add --unmasked if you mean that")
	}
	request := retrace.RawRequest{Header: options.Header, Path: options.Path, Unmasked: j.Unmasked}
	if request.FirstBatch, err = options.Since.firstBatch(ctx, st, sum); err != nil {
		return 0, nil, err
	}
	written, err = viewer.WriteRaw(ctx, request, out)
	return written, status.InputNotes(sum.SetAside()), err
}

// Trace follows a line id to its input, its line and its table.
func Trace(ctx context.Context, j *Job, id uint64) (r Result, err error) {
	viewer, err := j.openLines(ctx)
	if err == nil {
		r.Trace, err = viewer.Trace(ctx, id)
	}
	return r, err
}

func (j *Job) openLines(ctx context.Context) (lines.Viewer, error) {
	s, err := j.openExisting(ctx)
	if err != nil {
		return lines.Viewer{}, err
	}
	files := &retrace.Files{Stage: s.stage, Summary: s.summary, Store: j.Transform.Store, Inputs: j.Transform.Inputs, EnvOf: j.Transform.EnvOf}
	return lines.Viewer{Files: files, Spec: s.spec, Databases: j.Load.Databases, Unmasked: j.Unmasked}, j.checkTargets(s.spec)
}
