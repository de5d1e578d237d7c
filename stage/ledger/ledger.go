// Package ledger keeps a stage's history: an entry for each batch that is planned, and a manifest for each part
// of a batch that is staged.
//
// Both are created only if absent, and never change. That is all the coordination that concurrent runs need.
// Old ones are folded into packs, which the [Ledger] hides.
package ledger

import (
	"context"
	"fmt"
	"iter"
	"math/rand/v2"
	"reflect"
	"sync/atomic"
	"time"

	"stageload/stage/internal/memo"
	"stageload/stage/internal/stagefs"
	"stageload/stage/specs"
)

// Ledger is a stage's batches, and the manifests of their parts. It is safe for concurrent use.
type Ledger struct {
	// Now is the clock that dates new batches. It may be replaced before the ledger is used.
	Now func() time.Time

	root      stagefs.Folder
	batches   memo.Memo[int, Batch]
	manifests memo.Memo[PartID, Manifest]
	packs     packCache
	lastSpec  atomic.Pointer[specs.Spec] // of the entry that was read last
	// finished is the batch up to which every part is known to have had a manifest.
	finished atomic.Int64
}

// Open returns the ledger in a stage's folder. It need not exist.
func Open(root stagefs.Folder) *Ledger {
	l := &Ledger{Now: time.Now, root: root}
	l.packs.blocks.NeverKeeps = true
	return l
}

// Folder returns the folder of the ledger's entries.
func (l *Ledger) Folder() stagefs.Folder { return l.root.Sub("ledger") }

func batchFile(number int) string { return fmt.Sprintf("%08d.json", number) }

func batchPath(number int) string { return "ledger/" + batchFile(number) }

// Append adds a batch to the ledger. It reports false if another run took its number first;
// the caller must then read the stage and plan again.
func (l *Ledger) Append(ctx context.Context, batch *Batch) (bool, error) {
	if batch.Number == 1 {
		if err := l.root.CheckCreate(ctx); err != nil {
			return false, err
		}
	}
	batch.Nonce = rand.Uint32()
	batch.Created = l.Now().UTC().Truncate(time.Second)
	return l.create(ctx, batch.Number, batchPath(batch.Number), batch)
}

// Batch returns an entry that the ledger is known to have had.
func (l *Ledger) Batch(ctx context.Context, number int) (*Batch, error) {
	batch, err := l.FindBatch(ctx, number)
	if batch == nil && err == nil {
		err = l.missing(number)
	}
	return batch, err
}

func (l *Ledger) missing(number int) error {
	return l.Folder().Damaged(batchFile(number), "it is missing, and no pack has it")
}

// FindBatch returns an entry, or nil if there is none yet.
func (l *Ledger) FindBatch(ctx context.Context, number int) (*Batch, error) {
	if batch := l.batches.Get(number); batch != nil {
		return batch, nil
	}
	entry, err := l.readOne(ctx, number, batchPath(number))
	if entry.data == nil || string(entry.data) == foldedFence {
		return nil, err
	}
	batch, err := parseBatch(entry, number)
	if err == nil {
		l.shareSpec(batch)
		l.batches.Put(number, batch, len(entry.data))
	}
	return batch, err
}

// shareSpec lets batches with the same spec hold one copy of its columns, which are most of an entry.
func (l *Ledger) shareSpec(batch *Batch) {
	if last := l.lastSpec.Load(); last != nil && reflect.DeepEqual(*last, batch.Spec) {
		batch.Spec = *last
	} else {
		l.lastSpec.Store(new(batch.Spec))
	}
}

func parseBatch(entry stored, number int) (*Batch, error) {
	batch, folder, name := new(Batch), entry.folder, entry.path
	if err := entry.decode(batch); err != nil {
		return nil, err
	}
	if batch.Number != number {
		return nil, folder.Damaged(name, fmt.Sprintf("it holds batch %d", batch.Number))
	}
	batch.upgradeRouting()
	if err := batch.Spec.Layout.Validate(); err != nil && !batch.Spec.IsUndecided() {
		return nil, folder.Damaged(name, err.Error())
	}
	if len(batch.Spec.Sources) != len(batch.Spec.Layout.Columns) {
		return nil, folder.Damaged(name, "its columns and their sources differ in number")
	}
	batch.migrate()
	return batch, nil
}

// Parts yields the ledger's parts in order, starting with from.
func (l *Ledger) Parts(ctx context.Context, from PartID) iter.Seq2[Part, error] {
	return func(yield func(Part, error) bool) {
		for at := from; ; at = (PartID{Batch: at.Batch + 1, Part: 1}) {
			batch, err := l.FindBatch(ctx, at.Batch)
			if err == nil && batch == nil && l.wasFinished(at.Batch) {
				err = l.missing(at.Batch)
			}
			if err != nil {
				yield(Part{}, err)
			}
			if batch == nil {
				return
			}
			for number := max(at.Part, 1); number <= len(batch.Parts); number++ {
				if !yield(batch.Part(number), nil) {
					return
				}
			}
		}
	}
}

// NoteFinished says that every part up to a batch has had a manifest, so that a missing one is damage.
func (l *Ledger) NoteFinished(batch int) { l.finished.Store(int64(batch)) }

// wasFinished reports whether a batch is known to have had all its manifests.
func (l *Ledger) wasFinished(batch int) bool { return int64(batch) <= l.finished.Load() }
