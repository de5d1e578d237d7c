package retrace

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"stageload/shards"
	"stageload/stage"
	"stageload/stage/chunk"
	"stageload/stage/ledger"
	"stageload/stage/specs"
	"stageload/transform/encode"
	"stageload/transform/logformat"
	"stageload/transform/logformat/registry"
	"stageload/transform/shape/funcs"
)

// Fate is what became of a line.
type Fate string

// The fates.
const (
	Row        Fate = "row"
	Rejected   Fate = "rejected"
	Skipped    Fate = "skipped"
	Filtered   Fate = "filtered"
	Expired    Fate = "expired"
	Withdrawn  Fate = "withdrawn"
	Superseded Fate = "superseded"
	Unknown    Fate = "unknown" // neither its file nor its chunk is left
)

// Trace is what the stage and the inputs know of a line id.
type Trace struct {
	Input      string
	File       int
	Line       int64
	Fate       Fate
	Reason     string // for a fate other than Row
	Candidates []int  // the shards that may have its row; just one if that is known

	// Text is nil if the line cannot be found, and NoText then says why. FoundIn is "" if the text is the stage's copy.
	Text    []byte
	FoundIn string
	NoText  string
	// Masking is that of the line's batch. Text is not masked.
	Masking specs.Masking
}

const holdsNoData = "it holds no data"

// tracing is the work on one id.
type tracing struct {
	Trace
	files    *Files
	id       uint64
	part     ledger.Part
	manifest *ledger.Manifest
	chunks   []chunk.Chunk // whose ids lie around it
}

// Trace follows an id to its line. It refuses one that the stage has never given.
func (f *Files) Trace(ctx context.Context, id uint64) (Trace, error) {
	t := &tracing{files: f, id: id}
	if err := t.findPart(ctx); err != nil {
		return Trace{}, err
	}
	format, err := registry.New(t.part.Batch.Spec.InputFormat)
	if err != nil {
		return Trace{}, err
	}
	url, found, err := f.read(ctx, format, t.manifest.Input(t.File), []int64{t.Line})
	switch {
	case errors.Is(err, errGone):
		t.NoText = err.Error()
	case err != nil:
		return Trace{}, err
	default:
		found[0] = found[0].message(format.NewReader(), t.Line)
		t.FoundIn, t.Text = url, format.NewReader().Trim(found[0].text)
	}
	err = t.judge(ctx, found)
	if f.Summary.Removals.IsWithdrawn(id) {
		t.Fate, t.Reason = Withdrawn, "its input was taken back"
	}
	if f.Summary.Refreshes.Supersedes(t.part.ID.Batch) {
		t.Fate, t.Reason = Superseded, "a later refresh takes the place of its input, or its own was given up"
	}
	return t.Trace, err
}

func (t *tracing) findPart(ctx context.Context) error {
	sum, st := t.files.Summary, t.files.Stage
	t.File, t.Line = shards.SplitID(t.id)
	if task := (t.id - shards.ID(0, t.File, t.Line)) / shards.ID(1, 0, 0); task != uint64(sum.Spec.Task) {
		return fmt.Errorf("%w: the id %d is of task %d, and this stage is task %d; name that task's stage with --stage", stage.ErrRefused, t.id, task, sum.Spec.Task)
	}
	parts, err := st.PartsOfFile(ctx, sum, t.File)
	if err != nil {
		return err
	}
	why := fmt.Sprintf("it has staged no line as file %d", t.File)
	for _, part := range parts {
		m, err := st.Ledger.Manifest(ctx, part)
		if err != nil {
			return err
		}
		if m == nil {
			return fmt.Errorf("file %d (part %s) is %w; run transform to finish it", t.File, part.ID, ledger.ErrUnfinished)
		}
		o := m.Input(t.File)
		if !o.Taken() || o.Lines == 0 {
			continue
		}
		if first, last := o.LineRange(); first <= t.Line && t.Line <= last {
			t.part, t.manifest, t.Input = part, m, o.URL
			t.Masking = part.Batch.Spec.Masking
			t.chunks = slices.DeleteFunc(slices.Clone(m.Chunks), func(c chunk.Chunk) bool { return t.id < c.FirstID || t.id > c.LastID })
			return nil
		}
		why = fmt.Sprintf("file %d is %s, and line %d is not among those staged under that number", t.File, o.URL, t.Line)
	}
	return fmt.Errorf("%w: this stage never gave the id %d: %s; check the id and --stage", stage.ErrRefused, t.id, why)
}

// judge takes the cheapest evidence first: the kept lines, the line itself, and then the chunks.
func (t *tracing) judge(ctx context.Context, found []record) error {
	if len(found) > 0 && found[0].line != t.Line {
		t.Fate, t.Reason = Skipped, fmt.Sprintf("it is inside the record that starts on line %d, and so has no id of its own", found[0].line)
		return nil
	}
	if isKept, err := t.judgeByKeptLines(ctx); isKept || err != nil {
		return err
	}
	if env, isAtHand := t.env(); len(found) > 0 && isAtHand {
		input := slices.IndexFunc(t.part.Inputs, func(in ledger.Input) bool { return in.File == t.File })
		route, err := encode.RouteRecord(t.part, env, input, t.Line, found[0].state, found[0].text)
		switch {
		case err != nil:
			return err
		case route.Reject != "":
			t.Fate, t.Reason = Rejected, route.Reject
			return nil
		case route.IsFiltered:
			t.settleFiltered()
			return nil
		case route.IsStderr:
			t.Fate, t.Reason = Skipped, logformat.ErrStderr.Error()
			return nil
		case !route.IsRow:
			t.Fate, t.Reason = Skipped, holdsNoData
			return nil
		case t.files.Summary.Removals.IsExpired(route.Period), slices.ContainsFunc(t.chunks, func(c chunk.Chunk) bool { return c.Shard == route.Shard }):
			t.settleRow(route.Shard, t.files.Summary.Removals.IsExpired(route.Period))
			return nil
		}
	}
	return t.judgeByChunks(ctx)
}

// env returns what the part's functions read. Without that, its line might not give the row that it gave.
func (t *tracing) env() (_ *funcs.Env, isAtHand bool) {
	if t.files.EnvOf == nil {
		return nil, true
	}
	env, err := t.files.EnvOf(t.part.Batch.Spec)
	return env, err == nil
}

func (t *tracing) judgeByKeptLines(ctx context.Context) (bool, error) {
	for kept, err := range t.files.Stage.KeptLines(ctx, t.files.Summary, t.manifest, t.id) {
		if errors.Is(err, stage.ErrDamaged) { // as in a stage that was recovered
			break
		} else if err != nil {
			return false, err
		}
		if kept.URL != t.Input || kept.Line != t.Line {
			continue
		}
		t.Fate, t.Reason = Rejected, kept.Reason
		if kept.Reason == "" {
			t.Fate, t.Reason = Skipped, holdsNoData
		}
		if t.Text == nil && !mayBeCut(kept) && !t.Masking.HidesText() {
			t.Text, t.NoText = kept.Raw, ""
		}
		return true, nil
	}
	return false, nil
}

func (t *tracing) settleFiltered() {
	t.Fate, t.Reason = Filtered, "its batch had --where "+logformat.ShellWord(t.part.Batch.Spec.Where)
}

func (t *tracing) settleRow(shard int, isExpired bool) {
	t.Fate, t.Candidates = Row, []int{shard}
	if isExpired {
		t.Fate, t.Reason = Expired, "it is from before "+t.files.Summary.Removals.Horizon.String()+", where --keep starts"
	}
}

// judgeByChunks looks for the id among the rows, or row hashes, that the stage still has.
func (t *tracing) judgeByChunks(ctx context.Context) error {
	folder, hasher := t.files.Stage.ChunkFolder(t.part.ID), specs.NewRowHasher(t.part.Batch.Spec)
	var unread []chunk.Chunk
	for _, c := range t.chunks {
		isFirstOrLast := c.FirstID == t.id || c.LastID == t.id
		for hash, err := range folder.RowHashes(ctx, c, hasher) {
			if errors.Is(err, stage.ErrDamaged) { // as after clean
				unread = append(unread, c)
			} else if err != nil {
				return err
			}
			if isFirstOrLast || err == nil && hash.ID == t.id {
				t.settleIn(c)
				return nil
			}
		}
	}
	o := t.manifest.Input(t.File)
	switch {
	case len(unread) == 1 && o.Lines == o.Rows:
		t.settleIn(unread[0])
	case len(unread) == 0 && o.Lines == o.Rows+o.Expired:
		t.Fate, t.Reason = Expired, "it was too old for --keep when it was read"
	case len(unread) == 0 && o.Lines == o.Rows+o.Filtered:
		t.settleFiltered()
	case len(unread) == 0 && o.Filtered > 0:
		t.Fate, t.Reason = Skipped, "it gave no row, and may be one of the lines that were filtered"
	case len(unread) == 0 && o.Expired > 0:
		t.Fate, t.Reason = Skipped, "it gave no row, as it held no data, was rejected, or was too old for --keep"
	case len(unread) == 0:
		t.Fate, t.Reason = Skipped, "it gave no row"
	case !slices.ContainsFunc(unread, func(c chunk.Chunk) bool { return t.files.Summary.Removals.ExpiredRows(c) < c.Rows }):
		t.Fate, t.Reason = Expired, "so have all the rows that were staged with it"
	default:
		t.Fate, t.Reason = Unknown, "its chunk has been cleaned"
		for _, c := range unread {
			t.Candidates = append(t.Candidates, c.Shard)
		}
		t.Candidates = slices.Compact(t.Candidates)
	}
	return nil
}

func (t *tracing) settleIn(c chunk.Chunk) {
	expired := t.files.Summary.Removals.ExpiredRows(c)
	t.settleRow(c.Shard, expired == c.Rows)
	if expired > 0 && expired < c.Rows {
		t.Fate, t.Reason = Unknown, "it was a row, and some rows of its chunk have expired"
	}
}
