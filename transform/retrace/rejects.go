package retrace

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"stageload/shards"
	"stageload/stage"
	"stageload/stage/ledger"
	"stageload/transform/encode"
	"stageload/transform/logformat"
	"stageload/transform/source"
)

// reject is a line that is not in the tables, as whole as it can be had.
type reject struct {
	url string
	// pathKey is equal for the rejects of inputs whose paths gave equal values.
	pathKey string
	record
	// missing says why it cannot go into a file to load, and is "" if it can.
	missing string
	// more counts the later lines that a missing one stands for.
	more int64
	// origin is that of its log. isEnd says that it goes on from a line which was split in the log before.
	origin int
	isEnd  bool
}

// mayBeCut reports whether the stage may have only the start of a line. The reason does not name
// the length if that start shows another fault, a CR or zeros.
func mayBeCut(kept stage.Reject) bool {
	return len(kept.Raw) == encode.KeptOfLongLine &&
		(kept.Reason == "" || kept.Reason == logformat.ErrLongLine.Error() || bytes.ContainsAny(kept.Raw, "\r\x00"))
}

// keptHeading follows a log's skipped lines as the stage keeps them, so that most rejects need no file.
type keptHeading struct {
	heading
	lastLine int64
	isUnsure bool // the stage lacks some of those lines, or their ends
}

func (h *keptHeading) add(records *logformat.Reader, kept stage.Reject) {
	ending := cmp.Or(records.LineEnd, "\n")
	records.SetState(h.state)
	// Blank lines are not kept, and count for --ignore-lines.
	for line, before := h.lastLine+1, "?"; line < kept.Line && before != h.state && records.IsFramed(); line++ {
		before = h.state
		h.follow(records, []byte(ending))
	}
	h.lastLine = kept.Line
	if text := slices.Concat(kept.Raw, []byte(ending)); kept.Reason == "" {
		h.isUnsure = h.isUnsure || mayBeCut(kept) && records.MayChange(text)
		h.follow(records, text)
	}
}

// rejectWalk is one pass over a stage's rejects.
type rejectWalk struct {
	files    *Files
	format   logformat.Format
	records  *logformat.Reader
	refused  map[int][]int64      // lines by file number
	headings map[int]*keptHeading // by origin
	// unended has, by origin, a rejected last line that had no newline. A later run may have taken it whole.
	unended  map[int]reject
	unmasked bool
}

// eachReject calls use with the rejects and refused rows that a request names, in input order.
func (f *Files) eachReject(ctx context.Context, format logformat.Format, request RawRequest, use func(reject) error) error {
	w := rejectWalk{
		files: f, format: format, records: format.NewReader(),
		refused: map[int][]int64{}, headings: map[int]*keptHeading{}, unended: map[int]reject{}, unmasked: request.Unmasked,
	}
	for _, id := range request.Refused {
		if file, line := shards.SplitID(id); !f.Summary.Removals.IsWithdrawn(id) {
			w.refused[file] = append(w.refused[file], line)
		}
	}
	halves := newHalves(w.records, use)
	start := request.FirstBatch
	if w.records.LacksHeader() { // which may be in any earlier batch
		start = f.Summary.FirstBatch
	}
	for len(w.refused) == 0 && f.Summary.RejectsExpired(start) {
		start++
	}
	for m, err := range f.Stage.FinishedManifests(ctx, start, f.Summary) {
		if err != nil {
			return err
		}
		batch, err := f.Stage.Ledger.Batch(ctx, m.Batch)
		if err != nil {
			return err
		}
		if f.Summary.Refreshes.Supersedes(m.Batch) || request.readLike != nil && !writtenAlike(*request.readLike, batch.Spec.InputFormat) {
			continue
		}
		byURL, err := w.readKept(ctx, batch, m)
		if err != nil {
			return err
		}
		for i := 0; i < len(m.Inputs) && m.Batch >= request.FirstBatch; i++ {
			halves.addLog(m.Inputs[i])
			if err := w.finishInput(ctx, m.Inputs[i], byURL[m.Inputs[i].URL], halves.add); err != nil {
				return err
			}
		}
	}
	for _, origin := range slices.Sorted(maps.Keys(w.unended)) {
		if err := halves.add(w.unended[origin]); err != nil {
			return err
		}
	}
	return halves.finish()
}

// readKept returns a part's rejects by input. Those for which the stage is not enough have no text.
func (w *rejectWalk) readKept(ctx context.Context, batch *ledger.Batch, m *ledger.Manifest) (map[string][]reject, error) {
	hasNoText := batch.Spec.Masking.HidesText()
	headings, hasHeaders := map[string]*keptHeading{}, w.format.NewReader().LacksHeader()
	for _, o := range m.Inputs {
		headings[o.URL] = new(keptHeading)
		if hasHeaders {
			headings[o.URL] = cmp.Or(w.headings[o.To.Origin], headings[o.URL])
			w.headings[o.To.Origin] = headings[o.URL]
			headings[o.URL].isUnsure = headings[o.URL].isUnsure || batch.IsFormat1() || hasNoText
		}
	}
	byURL := map[string][]reject{}
	for kept, err := range w.files.Stage.KeptLines(ctx, w.files.Summary, m, 0) {
		if errors.Is(err, stage.ErrDamaged) {
			return w.lostRejects(m, headings), nil
		} else if err != nil {
			return nil, err
		}
		h := headings[kept.URL]
		h.add(w.records, kept)
		r := reject{url: kept.URL, record: record{line: kept.Line, heading: h.heading}}
		switch {
		case kept.Reason == "":
			continue
		case kept.Reason == encode.ErrLateLine.Error():
			r.missing = "its start is a row already, which it would repeat; change that row by hand"
		case hasNoText && !w.unmasked:
			r.missing = "the job masked fields when it was staged; add --unmasked to read it from its input"
		case hasNoText || mayBeCut(kept) || h.isUnsure || w.records.LacksHeader():
		case kept.Reason == encode.ErrNotInCharset.Error():
			r.text = markFaults(kept.Raw)
		default:
			r.text = kept.Raw
		}
		byURL[kept.URL] = append(byURL[kept.URL], r)
	}
	return byURL, nil
}

// lostRejects stands in for the rejects of a part whose files are gone, as they are after recover.
func (w *rejectWalk) lostRejects(m *ledger.Manifest, headings map[string]*keptHeading) map[string][]reject {
	byURL := map[string][]reject{}
	for _, o := range m.Inputs {
		headings[o.URL].isUnsure = true
		if first, _ := o.LineRange(); o.Taken() && o.Rejects > 0 && !w.files.Summary.Removals.HasFile(o.File) {
			why := fmt.Sprintf("the stage has lost the %d rejects from here on; stageload transform --repair INPUT makes them again", o.Rejects)
			byURL[o.URL] = []reject{{url: o.URL, record: record{line: first}, missing: why, more: o.Rejects - 1}}
		}
	}
	return byURL
}

// markFaults keeps a line with undecodable bytes a reject until it is fixed.
func markFaults(text []byte) []byte {
	if bytes.Contains(text, []byte(logformat.Undecodable)) {
		return text
	}
	return bytes.ReplaceAll(text, []byte("\uFFFD"), []byte(logformat.Undecodable))
}

// finishInput adds an input's refused rows to its rejects, and reads from its file what the stage lacks.
func (w *rejectWalk) finishInput(ctx context.Context, o ledger.Outcome, rejects []reject, use func(reject) error) error {
	first, last := o.LineRange()
	for _, line := range w.refused[o.File] {
		if o.Taken() && first <= line && line <= last {
			rejects = append(rejects, reject{url: o.URL, record: record{line: line}})
		}
	}
	slices.SortFunc(rejects, func(a, b reject) int { return cmp.Compare(a.line, b.line) })
	lacking := map[int64]*reject{}
	for i, r := range rejects {
		rejects[i].origin, rejects[i].isEnd = o.To.Origin, slices.Contains(o.Orphans, r.line)
		rejects[i].pathKey = ledger.PathValuesKey(o.PathValues)
		if r.text == nil && r.missing == "" {
			lacking[r.line] = &rejects[i]
		}
	}
	if err := w.readLacking(ctx, o, lacking); err != nil {
		return err
	}
	for _, r := range w.settleUnended(o, rejects) {
		if err := cmp.Or(ctx.Err(), use(r)); err != nil {
			return err
		}
	}
	return nil
}

// settleUnended holds back an input's unended last line, and gives up the one before unless the input has taken it again.
func (w *rejectWalk) settleUnended(o ledger.Outcome, rejects []reject) []reject {
	if !o.Taken() || o.Lines == 0 {
		return rejects
	}
	if before, ok := w.unended[o.To.Origin]; ok {
		delete(w.unended, o.To.Origin)
		if first, _ := o.LineRange(); first > before.line {
			rejects = slices.Insert(rejects, 0, before)
		}
	}
	if last := len(rejects) - 1; last >= 0 && rejects[last].line > o.To.Lines && !o.To.Last.IsRow {
		w.unended[o.To.Origin] = rejects[last]
		return rejects[:last]
	}
	return rejects
}

func (w *rejectWalk) readLacking(ctx context.Context, o ledger.Outcome, lacking map[int64]*reject) error {
	if len(lacking) == 0 {
		return nil
	}
	lines := slices.Sorted(maps.Keys(lacking))
	_, found, err := w.files.read(ctx, w.format, o, lines)
	if errors.Is(err, errGone) {
		for _, r := range lacking {
			r.missing = "the stage does not have all of it and its header, and " + err.Error()
		}
		return nil
	}
	for i, record := range found {
		record.text = w.records.Trim(record.text)
		if source.MarksFaults(w.format.Encoding) {
			record.text = markFaults(record.text)
		}
		lacking[lines[i]].record = record
	}
	return err
}
