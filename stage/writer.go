package stage

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"stageload/stage/chunk"
	"stageload/stage/ledger"
	"stageload/stage/store"
)

// uploads is how many sealed chunks go to the store at a time.
const uploads = 4

// PartWriter gathers frames into a part's chunks, and finishes the part.
type PartWriter struct {
	// These are for the manifest.
	Assumptions ledger.Assumptions
	Newest      time.Time

	ledger  *ledger.Ledger
	folder  chunk.Folder
	part    ledger.Part
	tmpDir  string
	outputs []output // the rejects', then one for each shard

	uploads *errgroup.Group
	ctx     context.Context // of the uploads; it ends when one fails
	cancel  context.CancelFunc
}

// output is one shard's chunks so far.
type output struct {
	sealed []chunk.Chunk
	open   *chunk.Spool
}

// NewPartWriter starts an attempt at a part. The caller must Close it.
func (s *Stage) NewPartWriter(ctx context.Context, part ledger.Part, tmpDir string) *PartWriter {
	w := &PartWriter{ledger: s.Ledger, folder: s.ChunkFolder(part.ID), part: part, tmpDir: tmpDir}
	w.outputs = make([]output, 1+part.Batch.Spec.Layout.Routing.Shards)
	ctx, w.cancel = context.WithCancel(ctx)
	w.uploads, w.ctx = errgroup.WithContext(ctx)
	w.uploads.SetLimit(uploads)
	return w
}

// Add appends a frame to its shard's chunk, sealing that first if it would grow too large.
func (w *PartWriter) Add(frame *chunk.Frame) error {
	if err := context.Cause(w.ctx); err != nil {
		return err
	}
	output := &w.outputs[1+frame.Shard]
	if output.open != nil && output.open.Bytes+int64(len(frame.Text)) > w.part.Batch.ChunkSize {
		w.seal(output)
	}
	if output.open == nil {
		var err error
		if output.open, err = chunk.NewSpool(w.tmpDir, frame); err != nil {
			return err
		}
		output.open.FirstKey = w.key(frame.Shard, frame.Text)
	}
	return output.open.Add(frame)
}

// seal names an output's open chunk and starts its upload.
func (w *PartWriter) seal(output *output) {
	spool := output.open
	spool.Seal()
	spool.LastKey = w.key(spool.Shard, spool.LastRow())
	spool.File = w.fileName(spool.Chunk, len(output.sealed)+1)
	output.sealed, output.open = append(output.sealed, spool.Chunk), nil
	w.uploads.Go(func() error {
		defer spool.Close()
		if err := w.folder.Put(w.ctx, spool.Chunk, spool.Body()); err != nil {
			return err
		}
		if hashes := spool.RowHashesBody(); hashes != nil {
			return w.folder.Files.Put(w.ctx, spool.RowHashesFile(), hashes)
		}
		return nil
	})
}

// key returns the primary key of the first row in some of a shard's text.
func (w *PartWriter) key(shard int, text []byte) []string {
	if shard == chunk.RejectShard {
		return nil
	}
	row, _, _ := bytes.Cut(text, []byte{'\n'})
	return chunk.KeyOf(w.part.Batch.Spec.Layout, row)
}

func (w *PartWriter) fileName(c chunk.Chunk, index int) string {
	batch := w.part.Batch
	if c.Shard == chunk.RejectShard {
		return fmt.Sprintf("rejects.%06d.%s.txt%s", index, c.Hash, batch.Compression.Suffix())
	}
	return fmt.Sprintf("shard-%s.%06d.%s.tsv%s",
		batch.Spec.Layout.Suffix(c.Shard), index, c.Hash, batch.Compression.Suffix())
}

// Seal starts to store the last chunks. No frame may follow.
func (w *PartWriter) Seal() {
	for i := range w.outputs {
		if w.outputs[i].open != nil {
			w.seal(&w.outputs[i])
		}
	}
}

// Finish stores the last chunks and then the manifest, which it returns. It returns nil if
// another run finished the part first.
func (w *PartWriter) Finish(ctx context.Context, outcomes []ledger.Outcome) (*ledger.Manifest, error) {
	w.Seal()
	if err := w.uploads.Wait(); err != nil {
		return nil, err
	}
	m := &ledger.Manifest{
		PartID:      w.part.ID,
		Columns:     w.part.Batch.Spec.Layout.Columns,
		Inputs:      outcomes,
		Assumptions: w.Assumptions,
		Newest:      w.Newest,
		Chunks:      []chunk.Chunk{},
		Rejects:     append([]chunk.Chunk{}, w.outputs[0].sealed...),
	}
	for _, output := range w.outputs[1:] {
		m.Chunks = append(m.Chunks, output.sealed...)
	}
	// Once the part has a manifest, a clean may be writing its row hashes to temporary files here.
	earlier, _ := w.folder.Files.List(ctx)
	final, err := w.ledger.Publish(ctx, w.part, m)
	if final == nil {
		return nil, err
	}
	if final != m {
		w.sweep(ctx, final, slices.DeleteFunc(earlier, func(f store.File) bool { return strings.HasPrefix(f.Name, ".") }))
		return nil, nil
	}
	w.sweep(ctx, m, earlier)
	return m, nil
}

// sweep deletes the files of other attempts at the part, which its manifest does not list. They
// only take space, so it ignores errors.
func (w *PartWriter) sweep(ctx context.Context, m *ledger.Manifest, files []store.File) {
	listed := m.Lists()
	for _, file := range files {
		if !listed(file.Name) {
			_ = w.folder.Files.Remove(ctx, file.Name)
		}
	}
}

// Close abandons whatever is not finished.
func (w *PartWriter) Close() {
	w.cancel()
	_ = w.uploads.Wait()
	for _, output := range w.outputs {
		if output.open != nil {
			output.open.Close()
		}
	}
}
