package job

import (
	"context"
	"errors"
	"fmt"
	"io"

	"stageload/cmd/stageload/job/status"
	"stageload/loadinfile/inspect"
	"stageload/loadinfile/markers"
	"stageload/transform/retrace"
)

// ErrLeftOut says that RawRejects has written all the rejects but some.
var ErrLeftOut = errors.New("left out")

// mostLeftOut is how many such lines an error names.
const mostLeftOut = 10

// RawOptions choose among the rejects.
type RawOptions struct {
	Since Since
	// Header, unless it is 0, is which of several headers to write the lines of.
	Header int
	// Path, unless it is 0, is which of several sets of path values to write the lines of.
	Path int
}

// RawRejects writes the rejects and, if the job has a database, the lines of the refused rows, as a
// file that can be fixed and loaded. Like Rejects, it returns the inputs that are set aside.
func RawRejects(ctx context.Context, j *Job, options RawOptions, out io.Writer) (written int64, setAside []status.InputNote, err error) {
	s, err := j.openExisting(ctx)
	if err != nil {
		return 0, nil, err
	}
	if err := j.checkTargets(s.spec); err != nil || s.spec.IsUndecided() {
		return 0, status.InputNotes(s.summary.SetAside()), err
	}
	if j.hidesOlder(s.spec) {
		return 0, nil, Usagef("the job masks fields, and --raw prints lines whole, from their inputs; add --unmasked if you mean that")
	}
	request := retrace.RawRequest{Header: options.Header, Path: options.Path, Unmasked: j.Unmasked}
	if request.FirstBatch, err = options.Since.firstBatch(ctx, s.stage, s.summary); err != nil {
		return 0, nil, err
	}
	err = inspect.Refused(ctx, s.spec, s.summary.Removals, j.Load.Databases, func(r markers.RefusedRow) error {
		request.Refused = append(request.Refused, r.ID)
		return nil
	})
	if err != nil {
		return 0, nil, err
	}
	result, err := j.inputFiles(s).WriteRaw(ctx, request, out)
	return result.Written, status.InputNotes(s.summary.SetAside()), errors.Join(err, leftOutError(result.LeftOut))
}

func leftOutError(lines []retrace.LeftOut) error {
	var errs []error
	for _, line := range lines[:min(len(lines), mostLeftOut)] {
		errs = append(errs, fmt.Errorf("%s:%d is %w: %s", line.Input, line.Line, ErrLeftOut, line.Why))
	}
	var total int64
	for _, line := range lines {
		total += line.Count
	}
	if total > 0 {
		errs = append(errs, fmt.Errorf("the file is whole but for the lines that are %w, %d in all. If an input has moved, "+
			"name its new place as an argument; stageload rejects shows what the stage has of each", ErrLeftOut, total))
	}
	return errors.Join(errs...)
}
