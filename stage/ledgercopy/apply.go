package ledgercopy

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"path"
	"slices"

	"stageload/stage"
	"stageload/stage/chunk"
	"stageload/stage/upkeep"
)

// foldEvery is how many batches are restored between two folds, which bounds the files and the memory.
const foldEvery = 1024

// ChangesStage reports whether Apply has any file to write or to move.
func (p *Plan) ChangesStage() bool {
	return p.Restored+len(p.damaged)+len(p.records) > 0 || p.cut != Key{}
}

// Apply carries out the plan, with the documents that it was made from. The chunks up to the loaded
// ones, given by shard, then count as cleaned. It spools in tmpDir.
//
// It moves files away from the newest down, and writes them from the oldest up. So after a kill a
// new comparison finds what is left to do.
func (p *Plan) Apply(ctx context.Context, documents iter.Seq2[Document, error], loaded map[int]stage.Position, tmpDir string) error {
	if p.ChangesStage() {
		if err := p.stage.BeginRecovery(ctx); err != nil {
			return err
		}
		if err := p.moveAway(ctx, tmpDir); err != nil {
			return err
		}
		if err := restore(ctx, p.stage.Reopen(), documents, tmpDir); err != nil {
			return err
		}
	}
	st := p.stage.Reopen()
	if isRecovered, err := st.WasRecovered(ctx); !isRecovered {
		return err
	}
	if err := upkeep.RecordCleaned(ctx, st, p.Spec.Layout.Routing.Shards, loaded); err != nil {
		return err
	}
	return fold(ctx, st, tmpDir)
}

// moveAway clears the stage of what is damaged, and of its own way.
func (p *Plan) moveAway(ctx context.Context, tmpDir string) error {
	paths := slices.Clone(p.records)
	if p.cut != (Key{}) {
		chunks, err := p.stage.ChunkFilesFrom(ctx, p.cut.partID())
		if err != nil {
			return err
		}
		files, err := p.stage.Ledger.Files(ctx, p.cut.partID(), endOfLedger)
		if err != nil {
			return err
		}
		paths = slices.Concat(paths, chunks, files)
	}
	for _, key := range p.damaged {
		files, err := p.stage.Ledger.Files(ctx, key.partID(), key.partID())
		if err != nil {
			return err
		}
		paths = append(paths, files...)
	}
	if len(paths) == 0 {
		return nil
	}
	folder := "replaced/" + p.stage.Ledger.Now().UTC().Format("20060102T150405Z-") + rand.Text()[:6]
	p.Replaced.Folder = p.stage.Root.FileURL(folder)
	for _, from := range paths {
		if err := move(ctx, p.stage, from, folder+"/"+from, tmpDir); err != nil {
			return fmt.Errorf("move %s out of the way: %w", from, err)
		}
	}
	return nil
}

// move copies and deletes, since not every store can rename.
func move(ctx context.Context, st *stage.Stage, from, to, tmpDir string) error {
	file, err := st.Root.Open(ctx, from)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	spool, err := chunk.NewSpoolFile(tmpDir)
	if err != nil {
		return err
	}
	defer spool.Close()
	size, err := io.Copy(spool, file)
	if err != nil {
		return err
	}
	if err := st.Root.Put(ctx, to, io.NewSectionReader(spool, 0, size)); err != nil {
		return err
	}
	if err := st.Root.Remove(ctx, from); err != nil {
		return err
	}
	st.Root.Sub(path.Dir(from)).RemoveIfEmpty(ctx)
	return nil
}

// restore writes the documents that a stage lacks.
func restore(ctx context.Context, st *stage.Stage, documents iter.Seq2[Document, error], tmpDir string) error {
	lost, err := ReadLost(ctx, st)
	if err != nil {
		return err
	}
	for d, err := range documents {
		switch c := d.content; {
		case err != nil:
		case c.Entry != nil:
			err = st.Ledger.RestoreBatch(ctx, c.Entry)
		case c.Manifest != nil:
			err = st.Ledger.RestoreManifest(ctx, c.Manifest)
		case !lost[d.Key].Exists():
			err = upkeep.RecordLost(ctx, st, c.Lost)
		}
		if err != nil {
			return err
		}
		if d.Entry() == nil || d.Key.Batch%foldEvery != 1 {
			continue
		}
		// The stage reads as damaged for as long as it has a gap further on.
		if err := fold(ctx, st, tmpDir); err != nil && !errors.Is(err, stage.ErrDamaged) {
			return err
		}
	}
	return nil
}

func fold(ctx context.Context, st *stage.Stage, tmpDir string) error {
	if _, err := st.FoldLedger(ctx, tmpDir); err != nil {
		return err
	}
	return st.WriteCheckpoint(ctx, tmpDir)
}
