package transform

import (
	"bufio"
	"bytes"
	"context"
	"slices"

	"stageload/stage"
	"stageload/stage/ledger"
	"stageload/stage/specs"
	"stageload/transform/filename"
	"stageload/transform/logformat"
	"stageload/transform/logformat/registry"
	"stageload/transform/source"
)

// planAmended drafts the next batch, and returns the spec to record with it. A stage never loses a format, so it
// gains those of the job only once they read a line. Until then a mistyped one can be corrected.
func (r *run) planAmended(ctx context.Context, sum *stage.Summary, spec specs.Spec, list *listing) (specs.Spec, draft, error) {
	todo, err := r.plan(ctx, spec, list)
	recorded, formats := sum.Spec.InputFormat.FurtherLogFormats, spec.InputFormat.FurtherLogFormats
	if err != nil || !sum.HasTakenLines() || len(formats) == len(recorded) {
		return spec, todo, err
	}
	r.result.UnusedFormats = nil
	if slices.ContainsFunc(slices.Concat(todo.Parts...), func(in ledger.Input) bool { return r.mayReadOtherwise(ctx, in, sum.Spec, spec) }) {
		return spec, todo, nil
	}
	asked := r.job.Settings.LogFormats
	defer func() { r.job.Settings.LogFormats = asked }()
	r.job.Settings.LogFormats = nil
	fewer, err := r.decide(ctx, sum, list.all)
	if err != nil {
		return spec, todo, context.Cause(ctx) // the job's columns or filter name their fields
	}
	r.result.UnusedFormats = formats[len(recorded):]
	r.loadHistory(sum, fewer)
	todo, err = r.plan(ctx, fewer, list)
	return fewer, todo, err
}

// noteAmendments adds to the result how a recorded spec differs from the one before it.
func (r *run) noteAmendments(was, spec specs.Spec) {
	if spec.ID != was.ID {
		return
	}
	r.result.Amendments = slices.Concat(r.result.Amendments, was.Amendments(spec), was.Alterations(spec))
	for _, c := range spec.Layout.Columns[min(len(was.Layout.Columns), len(spec.Layout.Columns)):] {
		r.result.Amendments = append(r.result.Amendments, "a new column "+c.Name)
	}
}

// mayReadOtherwise reports whether a spec's formats give one of an input's new lines other values than an
// earlier spec's. They may if it cannot be read ahead.
func (r *run) mayReadOtherwise(ctx context.Context, in ledger.Input, was, spec specs.Spec) bool {
	if in.Piece.Number > 1 {
		return false // the first piece stands for the file
	}
	inputFormat := spec.InputFormat
	inputFormat.FurtherLogFormats = was.InputFormat.FurtherLogFormats
	before, errBefore := registry.New(inputFormat)
	format, err := registry.New(spec.InputFormat)
	if errBefore != nil || err != nil || in.URL == filename.Stdin {
		return true
	}
	cursor, err := source.Reopen(ctx, r.job.Store, in, format.NewReader(), func(int64) {})
	if err != nil {
		return true
	}
	defer cursor.Close()
	if _, _, err := cursor.Resume(in.From); err != nil {
		return true
	}
	lines, differs := bufio.NewScanner(cursor), newComparer(before, format)
	lines.Buffer(nil, logformat.MaxLine)
	for lines.Scan() {
		if differs(lines.Bytes()) {
			return true
		}
	}
	return lines.Err() != nil
}

// newComparer returns a function that reports whether a format reads a line otherwise than it did with fewer members.
func newComparer(before, format logformat.Format) func(line []byte) bool {
	earlier, records := before.NewReader(), format.NewReader()
	positions := make([]int, len(format.Columns))
	for i, c := range format.Columns {
		positions[i] = logformat.IndexOfColumn(before.Columns, c.Name)
	}
	return func(line []byte) bool {
		values, err := records.Parse(line)
		if err != nil {
			return false
		}
		old, err := earlier.Parse(line)
		if err != nil {
			return true
		}
		for i, value := range values {
			if at := positions[i]; at < 0 && value != nil || at >= 0 && !bytes.Equal(value, old[at]) {
				return true
			}
		}
		return false
	}
}
