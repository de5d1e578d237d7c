package retrace

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"stageload/shards"
	"stageload/stage"
	"stageload/stage/ledger"
	"stageload/stage/specs"
)

// Uploads may each be written in another way, and one file can hold the rejects of only those that are alike.

// writtenAlike reports whether one statement could read the lines of another.
func writtenAlike(a, b specs.InputFormat) bool {
	return slices.Equal(a.Dialect.Options(), b.Dialect.Options()) && slices.Equal(a.Fields, b.Fields) && a.Encoding == b.Encoding &&
		a.Statement.Charset == b.Statement.Charset && a.Statement.Set == b.Statement.Set
}

// chooseStatement returns the reading of the uploads whose rejects a request wants.
func (f *Files) chooseStatement(ctx context.Context, request RawRequest) (specs.InputFormat, error) {
	parts, err := f.firstOfEachStatement(ctx, request)
	switch {
	case err != nil || len(parts) == 0 && request.Header == 0:
		return f.Summary.Spec.InputFormat, err
	case request.Header > len(parts):
		return specs.InputFormat{}, fmt.Errorf("%w: the rejects have no statement %d; leave out --header to list them", stage.ErrRefused, request.Header)
	case request.Header > 0 || len(parts) == 1:
		return parts[max(request.Header-1, 0)].Batch.Spec.InputFormat, nil
	}
	choices := make([]string, len(parts))
	for i, part := range parts {
		choices[i] = fmt.Sprintf("--header %d for that of %s (file %d)", i+1, part.Inputs[0].URL, part.Inputs[0].File)
	}
	return specs.InputFormat{}, fmt.Errorf("%w: the rejects came with %d statements, and no one file can hold them all; print a file for each, with %s",
		stage.ErrRefused, len(parts), strings.Join(choices, "; "))
}

// firstOfEachStatement returns the first upload of each way of writing that has rejects or refused rows.
func (f *Files) firstOfEachStatement(ctx context.Context, request RawRequest) (firsts []ledger.Part, err error) {
	var files []int
	for _, rejects := range f.Summary.RejectsByFile {
		files = append(files, rejects.File)
	}
	for _, id := range request.Refused {
		file, _ := shards.SplitID(id)
		files = append(files, file)
	}
	slices.Sort(files)
	for _, file := range slices.DeleteFunc(slices.Compact(files), f.Summary.Removals.HasFile) {
		parts, err := f.Stage.PartsOfFile(ctx, f.Summary, file)
		if err != nil {
			return nil, err
		}
		for _, part := range parts {
			isAlike := func(first ledger.Part) bool {
				return writtenAlike(first.Batch.Spec.InputFormat, part.Batch.Spec.InputFormat)
			}
			if part.ID.Batch >= request.FirstBatch && !slices.ContainsFunc(firsts, isAlike) {
				firsts = append(firsts, part)
			}
		}
	}
	return firsts, nil
}
