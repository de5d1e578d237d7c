// Package stagetest makes small stages on disk for tests, from rows and without transform.
package stagetest

import (
	"fmt"
	"slices"
	"strconv"
	"testing"

	"stageload/shards"
	"stageload/shards/rule"
	"stageload/stage"
	"stageload/stage/chunk"
	"stageload/stage/ledger"
	"stageload/stage/specs"
	"stageload/stage/store"
)

// Shards is how many tables a fixture has.
const Shards = 2

// Fixture is a stage whose rows have an id and a text. Each row is a chunk of its own.
type Fixture struct {
	Stage *stage.Stage
	t     testing.TB
}

// New returns an empty stage.
func New(t testing.TB) *Fixture { return Open(t, store.New(), t.TempDir()) }

// Reopen returns the same stage, as a new process would find it.
func (f *Fixture) Reopen() *Fixture { return Open(f.t, f.Stage.Root.Store, f.Stage.URL) }

// Open returns the stage at a URL in some store.
func Open(t testing.TB, files store.Store, url string) *Fixture {
	st, err := stage.Open(files, url)
	Check(t, err)
	return &Fixture{Stage: st, t: t}
}

// Check ends the test on an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Summary reads the stage.
func (f *Fixture) Summary() *stage.Summary {
	sum, err := f.Stage.Read(f.t.Context())
	Check(f.t, err)
	return sum
}

// NextBatch returns a batch of one part that would come next, without appending it.
func (f *Fixture) NextBatch() *ledger.Batch {
	sum := f.Summary()
	number := sum.Batches + 1
	layout := shards.Layout{
		Table: "t", Columns: []shards.Column{shards.IDColumn, {Name: "text", Type: shards.PlainText}}, PrimaryKey: []string{"id"},
		Routing: shards.Routing{Shards: Shards, By: "text", Rule: rule.CRC32},
	}
	return &ledger.Batch{
		Number: number, PartsBefore: sum.Parts, ChunkSize: 1, Compression: chunk.Zstd,
		Spec:  specs.Spec{ID: "test", Layout: layout, Sources: []specs.Source{{}, {Field: "text"}}},
		Parts: [][]ledger.Input{{{File: number, URL: fmt.Sprintf("/logs/%d.log", number)}}},
	}
}

// Plan appends a batch, and returns its part.
func (f *Fixture) Plan() ledger.Part {
	batch := f.NextBatch()
	won, err := f.Stage.Ledger.Append(f.t.Context(), batch)
	if !won {
		f.t.Fatalf("batch %d was not appended: %v", batch.Number, err)
	}
	return batch.Part(1)
}

// Frames returns a frame for each line, with the lines going to the shards in turn. A line that
// starts with ! is a reject, and one that starts with # is skipped.
func (f *Fixture) Frames(part ledger.Part, lines ...string) (frames []*chunk.Frame) {
	packer, err := part.Batch.Compression.NewPacker()
	Check(f.t, err)
	hasher := specs.NewRowHasher(part.Batch.Spec)
	for i, line := range lines {
		id := shards.ID(0, part.Inputs[0].File, int64(i+1))
		frame := &chunk.Frame{Shard: chunk.RejectShard, Rows: 1, FirstID: id, LastID: id}
		switch line[0] {
		case '!':
			frame.Text = chunk.AppendReject(nil, id, "no row", []byte(line))
		case '#':
			frame.Text = chunk.AppendSkipped(nil, id, []byte(line))
		default:
			frame.Shard = i % Shards
			frame.Text = append(strconv.AppendUint(nil, id, 10), '\t')
			frame.Text = append(chunk.AppendField(frame.Text, []byte(line)), '\n')
		}
		hasher.Add(frame, id, frame.Text)
		frame.Packed = packer.Append(nil, frame.Text)
		frames = append(frames, frame)
	}
	return frames
}

// Finish stages a part's lines. It returns nil if the part was finished already.
func (f *Fixture) Finish(part ledger.Part, lines ...string) *ledger.Manifest {
	w := f.Stage.NewPartWriter(f.t.Context(), part, f.t.TempDir())
	defer w.Close()
	outcome := part.Inputs[0].Judged(ledger.Staged, "")
	for i, frame := range f.Frames(part, lines...) {
		Check(f.t, w.Add(frame))
		outcome.Lines++
		if frame.Shard != chunk.RejectShard {
			outcome.Rows++
		} else if lines[i][0] == '!' {
			outcome.Rejects++
		}
	}
	m, err := w.Finish(f.t.Context(), []ledger.Outcome{outcome})
	Check(f.t, err)
	return m
}

// Add plans a batch and stages its lines.
func (f *Fixture) Add(lines ...string) *ledger.Manifest { return f.Finish(f.Plan(), lines...) }

// Chunks returns all of a shard's chunks.
func (f *Fixture) Chunks(shard int) (all []stage.TableChunk) {
	for c, err := range f.Stage.Chunks(f.t.Context(), shard, stage.Position{}) {
		Check(f.t, err)
		all = append(all, c)
	}
	return all
}

// Path returns where a chunk's file is.
func (f *Fixture) Path(c stage.TableChunk) string { return f.Stage.ChunkFolder(c.PartID).URL(c.Chunk) }

// Texts returns the texts of a shard's rows, up to the first error.
func (f *Fixture) Texts(shard int) (texts []string, err error) {
	for values, err := range f.Stage.Rows(f.t.Context(), shard) {
		if err != nil {
			return texts, err
		}
		texts = append(texts, string(values[1]))
	}
	return texts, nil
}

// WantTexts fails the test unless a shard has just these rows.
func (f *Fixture) WantTexts(shard int, want ...string) {
	f.t.Helper()
	if got, err := f.Texts(shard); err != nil || !slices.Equal(got, want) {
		f.t.Errorf("shard %d has %q, %v; want %q", shard, got, err, want)
	}
}
