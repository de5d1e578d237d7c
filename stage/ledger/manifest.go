package ledger

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"stageload/shards"
	"stageload/stage/chunk"
	"stageload/stage/internal/stagefs"
)

// ErrUnfinished marks a part that is planned and has no manifest yet.
var ErrUnfinished = errors.New("not staged yet")

// Manifest is the result of a part. A chunk counts only once a manifest lists it.
type Manifest struct {
	stagefs.Header
	PartID
	Columns     []shards.Column `json:"columns"`
	Inputs      []Outcome       `json:"inputs"`
	Chunks      []chunk.Chunk   `json:"chunks"`  // by shard, then in key order
	Rejects     []chunk.Chunk   `json:"rejects"` // in input order
	Assumptions Assumptions     `json:"assumptions,omitzero"`
	// Newest is the time of its latest row that is not dated in the future.
	Newest time.Time `json:"newest,omitzero"`
}

// Line returns the input and the line that one of the part's ids stands for.
func (m *Manifest) Line(id uint64) (url string, line int64) {
	file, line := shards.SplitID(id)
	return m.Input(file).URL, line
}

// ShardChunks returns the part's chunks of one shard.
func (m *Manifest) ShardChunks(shard int) []chunk.Chunk {
	byShard := func(c chunk.Chunk, shard int) int { return c.Shard - shard }
	start, _ := slices.BinarySearchFunc(m.Chunks, shard, byShard)
	end, _ := slices.BinarySearchFunc(m.Chunks, shard+1, byShard)
	return m.Chunks[start:end]
}

// Lists returns a test of whether a file belongs in the part's folder.
func (m *Manifest) Lists() func(name string) bool {
	listed := map[string]bool{}
	for _, c := range slices.Concat(m.Chunks, m.Rejects) {
		listed[c.File], listed[c.RowHashesFile()] = true, true
	}
	return func(name string) bool { return listed[name] }
}

// Input returns the part's input that has a file number.
func (m *Manifest) Input(file int) Outcome {
	if i, found := slices.BinarySearchFunc(m.Inputs, file, func(o Outcome, file int) int { return o.File - file }); found {
		return m.Inputs[i]
	}
	return Input{URL: fmt.Sprintf("file %d", file)}.Judged(Moved, "")
}

const manifestsFolder = "manifests"

// ManifestFolder returns the folder of a batch's manifests.
func (l *Ledger) ManifestFolder(batch int) stagefs.Folder {
	return l.root.Sub(manifestsFolder, fmt.Sprintf("%08d", batch))
}

func manifestFile(id PartID) string { return fmt.Sprintf("%05d.json", id.Part) }

func manifestPath(id PartID) string {
	return fmt.Sprintf("%s/%08d/%s", manifestsFolder, id.Batch, manifestFile(id))
}

func manifestPaths(parts []Part) []string {
	paths := make([]string, len(parts))
	for i, part := range parts {
		paths[i] = manifestPath(part.ID)
	}
	return paths
}

// Manifest returns a part's manifest, or nil while the part is unfinished.
func (l *Ledger) Manifest(ctx context.Context, part Part) (*Manifest, error) {
	if m := l.manifests.Get(part.ID); m != nil {
		return m, nil
	}
	file, err := l.readOne(ctx, part.ID.Batch, manifestPath(part.ID))
	if err != nil {
		return nil, err
	}
	return l.takeManifest(file, part)
}

// takeManifest parses and remembers a manifest, if there is one.
func (l *Ledger) takeManifest(file stored, part Part) (*Manifest, error) {
	if file.data == nil {
		return nil, nil
	}
	m, err := parseManifest(file, part)
	if err == nil {
		l.manifests.Put(part.ID, m, len(file.data))
	}
	return m, err
}

func parseManifest(file stored, part Part) (*Manifest, error) {
	m := new(Manifest)
	if err := file.decode(m); err != nil {
		return nil, err
	}
	m.migrate()
	if err := m.check(part); err != nil {
		return nil, file.folder.Damaged(file.path, err.Error())
	}
	return m, nil
}

// check compares a manifest with its ledger entry, and sees that it adds up.
func (m *Manifest) check(part Part) error {
	planned := func(o Outcome, in Input) bool {
		in.From.State = o.From.State // which a recovered entry or manifest lacks
		ours, errOurs := json.Marshal(o.Input)
		theirs, errTheirs := json.Marshal(in)
		return errOurs == nil && errTheirs == nil && bytes.Equal(ours, theirs)
	}
	if m.PartID != part.ID || !slices.EqualFunc(m.Inputs, part.Inputs, planned) {
		return errors.New("its inputs are not those in the ledger")
	}
	var rows int64
	for _, input := range m.Inputs {
		rows += input.Rows
		if !input.Sample.IsWhole() {
			return fmt.Errorf("the sample of %s is cut short", input.URL)
		}
	}
	for _, c := range m.Chunks {
		if c.Shard < 0 || c.Shard >= part.Batch.Spec.Layout.Routing.Shards {
			return fmt.Errorf("it names shard %d, which the stage does not have", c.Shard)
		}
		rows -= c.Rows
	}
	if rows != 0 {
		return errors.New("its chunks do not add up to its inputs' rows")
	}
	return nil
}

// Manifests returns the manifest of each part of a batch, with nil for the unfinished.
func (l *Ledger) Manifests(ctx context.Context, batch *Batch) ([]*Manifest, error) {
	manifests := make([]*Manifest, len(batch.Parts))
	var unread []Part
	for i, part := range batch.AllParts() {
		manifests[i] = l.manifests.Get(part.ID)
		if manifests[i] == nil {
			unread = append(unread, part)
		}
	}
	if len(unread) == 0 {
		return manifests, nil
	}
	files, err := l.readStored(ctx, batch.Number, manifestPaths(unread))
	for i := 0; i < len(unread) && err == nil; i++ {
		manifests[unread[i].ID.Part-1], err = l.takeManifest(files[i], unread[i])
	}
	if err != nil {
		return nil, err
	}
	return manifests, nil
}

func (l *Ledger) missingManifest(id PartID) error {
	return fmt.Errorf("%w: %s is missing; %s. If no load has seen that part, delete %s, then run transform to stage it again",
		stagefs.ErrDamaged, l.root.FileURL(manifestPath(id)), stagefs.RecoverAdvice, l.root.FileURL(stagefs.CheckpointFile))
}

// NeedManifest is Manifest for a reader that cannot go on without it.
func (l *Ledger) NeedManifest(ctx context.Context, part Part) (*Manifest, error) {
	finished := l.wasFinished(part.ID.Batch)
	m, err := l.Manifest(ctx, part)
	switch {
	case m != nil || err != nil:
		return m, err
	case finished:
		return nil, l.missingManifest(part.ID)
	case part.Inputs[0].IsUpload():
		return nil, fmt.Errorf("%s (part %s) is %w; if serve has stopped, start it again, which leaves that upload out",
			part.Inputs[0].URL, part.ID, ErrUnfinished)
	default:
		return nil, fmt.Errorf("%s (part %s) is %w; run transform to finish it, then load again",
			part.Inputs[0].URL, part.ID, ErrUnfinished)
	}
}

// Publish finishes a part with m, unless another run has finished it. It returns the part's
// manifest, which is m only if this call won.
func (l *Ledger) Publish(ctx context.Context, part Part, m *Manifest) (*Manifest, error) {
	won, err := l.create(ctx, part.ID.Batch, manifestPath(part.ID), m)
	if err != nil {
		return nil, err
	}
	if !won {
		return l.Manifest(ctx, part)
	}
	const bytesPerChunk, otherBytes = 400, 4 << 10
	l.manifests.Put(part.ID, m, otherBytes+bytesPerChunk*len(m.Chunks))
	return m, nil
}
