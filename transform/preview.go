package transform

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"stageload/shards"
	"stageload/stage"
	"stageload/stage/chunk"
	"stageload/stage/ledger"
	"stageload/stage/specs"
	"stageload/stage/store"
	"stageload/transform/encode"
	"stageload/transform/filename"
	"stageload/transform/logformat"
	"stageload/transform/logformat/parquettext"
	"stageload/transform/logformat/registry"
	"stageload/transform/pathfield"
	"stageload/transform/source/find"
)

// previewBytes is how much of an input's text a preview takes.
const previewBytes = 8 << 20

// Preview is what a run would make of the inputs, judged by a sample.
type Preview struct {
	Spec   specs.Spec
	Inputs int   // that are new or changed
	Bytes  int64 // of those
	Known  int
	// Horizon is the stage's, before which lines are left out, or 0.
	Horizon shards.Day
	// Tables estimates what those inputs give each table, taken whole.
	Tables []stage.Totals

	Sampled  ledger.Counts
	Rows     [][][]byte // the sample's; a nil value is NULL
	Causes   []string   // of its first rejects
	SetAside []ledger.Outcome
}

// Preview puts the start of an input, a new or changed one if there is any, through the pipeline, and stages nothing. If some
// inputs are compressed and some not, it takes one of each.
func (j *Job) Preview(ctx context.Context, sum *stage.Summary) (*Preview, error) {
	r := j.newRun()
	files, err := r.findInputs(ctx)
	if err != nil {
		return nil, err
	}
	spec, err := r.decide(ctx, sum, files)
	if err != nil {
		return nil, err
	}
	if spec.IsUndecided() {
		return nil, errors.Join(errors.New("no input has any text to take a sample of; name one that has some lines"), r.explainSetAside())
	}
	if spec.ID != sum.Spec.ID {
		sum = new(stage.Summary)
	}
	r.loadHistory(sum, spec)
	fresh := slices.DeleteFunc(slices.Clone(files), r.history.Knows)
	if j.Refresh.IsWanted {
		if fresh, err = r.previewRefresh(ctx, sum, spec, files); err != nil {
			return nil, err
		}
	}
	if err := r.refuseLakeTables(ctx, spec, fresh); err != nil {
		return nil, err
	}
	p := &Preview{Spec: spec, Horizon: sum.NextHorizon(spec, j.Horizon), Inputs: len(fresh), Known: len(files) - len(fresh), Tables: make([]stage.Totals, spec.Layout.Routing.Shards)}
	if len(fresh) > 0 {
		files = fresh
	}
	for _, compressed := range []bool{false, true} {
		alike := func(f store.File) bool { return filename.IsCompressed(f.URL) == compressed }
		yield, err := p.sampleFirst(ctx, r, files, alike)
		if err != nil {
			return nil, err
		}
		for i, file := range fresh {
			if file.URL == filename.Stdin { // only the sample is known of it
				file.Size = yield.read
			}
			if alike(file) {
				p.estimate(yield, file.Size, sum.LastFile+i)
			}
		}
	}
	p.SetAside = r.noted(ledger.SetAside)
	return p, nil
}

func (r *run) explainSetAside() error {
	var errs []error
	for _, o := range r.noted(ledger.SetAside) {
		errs = append(errs, fmt.Errorf("%s is %w: %s", o.URL, ErrSetAside, o.Note))
	}
	return errors.Join(errs...)
}

// yield is what some bytes of input gave each table.
type yield struct {
	read   int64
	tables []stage.Totals
}

// estimate adds a file, which has so many others before it, in proportion to a yield.
func (p *Preview) estimate(y yield, size int64, before int) {
	p.Bytes += size
	for shard, t := range y.tables {
		scale := float64(size) / float64(y.read)
		shard = p.Spec.Layout.Routing.ForFile(shard, before+1)
		p.Tables[shard].Add(stage.Totals{Rows: int64(float64(t.Rows)*scale + 0.5), Bytes: int64(float64(t.Bytes) * scale)})
	}
}

// sampleFirst samples the first file of a kind that has any text.
func (p *Preview) sampleFirst(ctx context.Context, r *run, files []store.File, alike func(store.File) bool) (yield, error) {
	for _, file := range files {
		if !alike(file) {
			continue
		}
		text, read, err := r.sample(ctx, file, specs.InputFormat{Encoding: p.Spec.InputFormat.Encoding}, previewBytes)
		if err != nil {
			return yield{}, err
		}
		switch {
		case len(text) == 0:
		case parquettext.IsHeader(text) && file.URL != filename.Stdin:
			if y, err := p.encodeFirstPiece(ctx, r, file); err != nil || y.read > 0 {
				return y, err
			}
		default:
			y, err := p.encodeSample(ctx, r, file, text)
			y.read = read
			return y, err
		}
	}
	return yield{}, nil
}

// encodeSample is encode for the start of a file's text.
func (p *Preview) encodeSample(ctx context.Context, r *run, file store.File, text []byte) (yield, error) {
	spec := p.Spec
	spec.InputFormat.Encoding = "" // the sample is decoded
	if len(text) == previewBytes {
		format, err := registry.New(spec.InputFormat)
		if err != nil {
			return yield{}, err
		}
		text = wholeRecords(format.NewReader(), text)
	}
	// The sample is read as standard input, so that its last line is judged as a run would judge it.
	trial := r.newTrial(spec, Job{Stdin: bytes.NewReader(text), Inputs: find.Query{Patterns: []string{filename.Stdin}}})
	stdin, err := trial.job.Store.Stat(ctx, filename.Stdin)
	if err != nil {
		return yield{}, err
	}
	return p.encode(ctx, r, file, trial, spec, ledger.Input{File: 1, URL: stdin.URL, Version: stdin.Version})
}

// encodeFirstPiece is encode for a Parquet file, whose rows are read from the file itself so that they have their numbers.
func (p *Preview) encodeFirstPiece(ctx context.Context, r *run, file store.File) (yield, error) {
	trial := r.newTrial(p.Spec, Job{})
	defer trial.kept.Close()
	in := ledger.Input{File: 1, URL: file.URL, Version: file.Version, Piece: ledger.Piece{Number: 1, Bytes: previewBytes}}
	return p.encode(ctx, r, file, trial, p.Spec, in)
}

// newTrial returns a run of a job that has no history, and takes any number of rejects.
func (r *run) newTrial(spec specs.Spec, job Job) *run {
	job.Store, job.TmpDir, job.MaxRejects, job.Memory = r.job.Store, r.job.TmpDir, ledger.RejectLimit{Percent: 100}, 4*previewBytes
	trial := job.newRun()
	trial.env = r.env
	trial.loadHistory(new(stage.Summary), spec)
	return trial
}

// encode has a trial read an input that stands for a file, and adds its rows and first rejects to the preview.
func (p *Preview) encode(ctx context.Context, r *run, file store.File, trial *run, spec specs.Spec, in ledger.Input) (_ yield, err error) {
	if in.PathValues, err = pathfield.NewReader(spec.InputFormat.Path).Values(file.URL); err != nil {
		r.note(ledger.Input{URL: file.URL, Version: file.Version}.Judged(ledger.SetAside, err.Error()))
		return yield{}, nil
	}
	a := trial.attempts().Alone(spec, in, p.Horizon)
	tables, rows := make([]stage.Totals, len(p.Tables)), make([][][][]byte, len(p.Tables))
	_, err = a.Write(ctx, &trial.sortSpace, func(frame *chunk.Frame) error {
		if frame.Shard == chunk.RejectShard {
			return nil
		}
		tables[frame.Shard].Add(stage.Totals{Rows: frame.Rows, Bytes: int64(len(frame.Text))})
		for row := range bytes.Lines(bytes.Clone(frame.Text)) {
			rows[frame.Shard] = append(rows[frame.Shard], chunk.ParseRow(row))
		}
		return nil
	})
	if err != nil {
		return yield{}, err
	}
	outcome := a.Outcomes()[0]
	if outcome.Verdict == ledger.SetAside {
		outcome.URL = file.URL
		r.note(outcome)
		return yield{}, nil
	}
	p.Sampled.Add(outcome.Counts)
	p.addRows(slices.Concat(rows...))
	for _, cause := range a.Causes(0) {
		if len(p.Causes) < encode.MaxCauses {
			p.Causes = append(p.Causes, fmt.Sprintf("%s:%d: %s", file.URL, cause.Line, cause.Reason))
		}
	}
	return yield{read: outcome.Bytes, tables: tables}, nil
}

// addRows adds the rows of one file, in the order of its lines if they have ids.
func (p *Preview) addRows(rows [][][]byte) {
	if p.Spec.Layout.Columns[0].LineID { // ids of one file have equal lengths
		slices.SortFunc(rows, func(a, b [][]byte) int { return bytes.Compare(a[0], b[0]) })
	}
	p.Rows = append(p.Rows, rows...)
}

// wholeRecords returns the start of an input without a record that is cut off.
func wholeRecords(records *logformat.Reader, text []byte) []byte {
	for end := 0; ; {
		record, ended := records.Next(text[end:])
		if !ended {
			return text[:end]
		}
		_, _ = records.Parse(record) // a header may say where later records end
		end += len(record)
	}
}
