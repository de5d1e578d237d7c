package upkeep

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"

	"stageload/stage"
	"stageload/stage/chunk"
	"stageload/stage/specs"
)

// Restorer takes a part's frames once more, and stores the files that were lost. It cuts each
// shard's rows where the manifest does, so it does not matter where the frames end.
type Restorer struct {
	// Remaining are the losses that are not restored yet.
	Remaining []Loss

	ctx     context.Context
	folder  chunk.Folder
	tmpDir  string
	packer  *chunk.Packer
	hasher  *chunk.RowHasher // nil unless the rows have ids, for frames then bring no row hashes
	cursors []shardCursor
}

// shardCursor is how far one shard has come through its chunks.
type shardCursor struct {
	ahead []chunk.Chunk
	taken int64        // bytes of the first of those
	open  *chunk.Spool // nil unless that is lost
}

// NewRestorer starts to restore a part's losses. The caller must Close it.
func NewRestorer(ctx context.Context, st *stage.Stage, found Inspection, tmpDir string) (*Restorer, error) {
	batch := found.Part.Batch
	packer, err := batch.Compression.NewPacker()
	r := &Restorer{Remaining: slices.Clone(found.Losses), ctx: ctx, folder: st.ChunkFolder(found.Part.ID), tmpDir: tmpDir, packer: packer}
	if batch.Spec.Layout.HasID() {
		r.hasher = specs.NewRowHasher(batch.Spec)
	}
	r.cursors = append(r.cursors, shardCursor{ahead: found.Manifest.Rejects})
	for shard := range batch.Spec.Layout.Routing.Shards {
		r.cursors = append(r.cursors, shardCursor{ahead: found.Manifest.ShardChunks(shard)})
	}
	return r, err
}

// Add takes a shard's next rows.
func (r *Restorer) Add(frame *chunk.Frame) error {
	cursor, text, hashes := &r.cursors[1+frame.Shard], frame.Text, frame.RowHashes
	for len(text) > 0 && len(cursor.ahead) > 0 {
		c := cursor.ahead[0]
		slice := chunk.Frame{Shard: frame.Shard, Text: text[:min(int64(len(text)), c.Bytes-cursor.taken)]}
		slice.Rows = int64(bytes.Count(slice.Text, []byte{'\n'}))
		slice.RowHashes = hashes[:min(int64(len(hashes)), slice.Rows*chunk.RowHashSize)]
		text, hashes = text[len(slice.Text):], hashes[len(slice.RowHashes):]
		if len(slice.Text) == len(frame.Text) {
			slice.Packed = frame.Packed
		}
		cursor.taken += int64(len(slice.Text))
		if at := slices.IndexFunc(r.Remaining, func(l Loss) bool { return l.File == c.File }); at >= 0 {
			if err := r.gather(cursor, at, &slice); err != nil {
				return err
			}
		}
		if cursor.taken == c.Bytes {
			cursor.ahead, cursor.taken = cursor.ahead[1:], 0
		}
	}
	return nil
}

// gather adds rows to one of the remaining losses, and stores that once it is whole and right.
func (r *Restorer) gather(cursor *shardCursor, at int, slice *chunk.Frame) (err error) {
	loss := r.Remaining[at]
	if slice.Packed == nil {
		slice.Packed = r.packer.Append(nil, slice.Text)
	}
	if loss.OfRowHashes && r.hasher != nil {
		if slice.RowHashes, err = r.hasher.AppendAll(slice.RowHashes, slice.Text); err != nil {
			return err
		}
	}
	slice.Checksum = chunk.SumRowHashes(slice.RowHashes)
	if cursor.open == nil {
		if cursor.open, err = chunk.NewSpool(r.tmpDir, slice); err != nil {
			return err
		}
	}
	if err := cursor.open.Add(slice); err != nil || cursor.taken < loss.Bytes {
		return err
	}
	whole := cursor.open
	cursor.open = nil
	defer whole.Close()
	if whole.Sum() != loss.Hash || loss.OfRowHashes && whole.Checksum != loss.Checksum {
		return nil
	}
	if loss.OfRows {
		err = r.put(path.Base(loss.File), whole.Body)
	}
	if err == nil && loss.OfRowHashes {
		err = r.put(loss.RowHashesFile(), whole.RowHashesBody)
	}
	if err == nil {
		r.Remaining = slices.Delete(r.Remaining, at, at+1)
	}
	return err
}

func (r *Restorer) put(name string, body func() *io.SectionReader) error {
	err := r.folder.Files.Put(r.ctx, name, body())
	if errors.Is(err, fs.ErrNotExist) { // A running clean has removed the part's new, empty folder.
		err = r.folder.Files.Put(r.ctx, name, body())
	}
	return err
}

// Close abandons the files that are not whole.
func (r *Restorer) Close() {
	for _, cursor := range r.cursors {
		if cursor.open != nil {
			cursor.open.Close()
		}
	}
}
