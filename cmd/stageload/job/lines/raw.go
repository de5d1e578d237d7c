package lines

import (
	"context"
	"errors"
	"fmt"
	"io"

	"stageload/loadinfile/inspect"
	"stageload/loadinfile/markers"
	"stageload/transform/retrace"
)

// ErrLeftOut says that WriteRaw has written all the rejects but some.
var ErrLeftOut = errors.New("left out")

// mostLeftOut is how many such lines an error names.
const mostLeftOut = 10

// WriteRaw writes the rejects and, if there is a database, the lines of the refused rows, as a file that can be fixed and loaded.
func (v Viewer) WriteRaw(ctx context.Context, request retrace.RawRequest, out io.Writer) (written int64, err error) {
	err = inspect.Refused(ctx, v.Spec, v.Files.Summary.Removals, v.Databases, func(r markers.RefusedRow) error {
		request.Refused = append(request.Refused, r.ID)
		return nil
	})
	if err != nil {
		return 0, err
	}
	result, err := v.Files.WriteRaw(ctx, request, out)
	return result.Written, errors.Join(err, leftOutError(result.LeftOut))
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
