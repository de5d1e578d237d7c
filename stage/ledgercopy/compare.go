package ledgercopy

import (
	"context"
	"errors"
	"fmt"
	"iter"

	"stageload/stage"
	"stageload/stage/ledger"
	"stageload/stage/specs"
	"stageload/stage/upkeep"
)

// Plan is what it takes for a stage to have all the documents of a copy.
type Plan struct {
	// Spec and Batches are the stage's, once it has them.
	Spec    specs.Spec
	Batches int
	// Restored counts the documents that it lacks, or has in a damaged or other form.
	Restored int
	// Replaced is what it has in their place, or on top of such.
	Replaced Replaced

	stage   *stage.Stage
	damaged []Key
	records []string // the paths of records of lost or cleaned chunks that must go
	// cut is the first document at which the stage has gone its own way, or zero.
	cut Key
}

// comparison is a call of Compare under way.
type comparison struct {
	Plan
	next  func() (Document, error, bool)
	ahead Document // of the copy
	packs []ledger.Pack
	// unpacked is the last batch of the packs that must go, since they are damaged in part.
	unpacked int
}

// Compare holds a stage against the documents of a copy, which come in the order of their keys. It changes
// nothing. It calls meet, in order, with each manifest that the stage would have in the end.
func Compare(ctx context.Context, st *stage.Stage, documents iter.Seq2[Document, error], meet func(*ledger.Manifest)) (*Plan, error) {
	next, stop := iter.Pull2(documents)
	defer stop()
	packs, err := st.Ledger.Packs(ctx)
	if err != nil {
		return nil, err
	}
	c := &comparison{Plan: Plan{stage: st}, next: next, packs: packs}
	if err := c.compareRecords(ctx); err != nil {
		return nil, err
	}
	for {
		found, err := c.compareBatch(ctx, c.Batches+1, meet)
		if err != nil {
			return nil, err
		}
		if !found {
			break
		}
	}
	if c.ahead.Exists() {
		return nil, fmt.Errorf("%w: the copy of the ledger has %s, and lacks batch %d; rows were deleted from it, so restore the marker tables from a backup",
			stage.ErrRefused, c.ahead.Key, c.Batches+1)
	}
	if err := c.compareEnd(ctx); err != nil {
		return nil, err
	}
	return &c.Plan, c.findReplaced(ctx)
}

// take returns the copy's document of a key, if that is its next.
func (c *comparison) take(key Key) (d Document, err error) {
	if c.ahead.Key != key {
		return Document{}, nil
	}
	d = c.ahead
	c.ahead, err, _ = c.next()
	return d, err
}

func (c *comparison) compareRecords(ctx context.Context) (err error) {
	if c.records, err = upkeep.DamagedRecords(ctx, c.stage); err != nil {
		return err
	}
	ours, err := ReadLost(ctx, c.stage)
	if err != nil && !errors.Is(err, stage.ErrDamaged) {
		return err
	}
	for {
		c.ahead, err, _ = c.next()
		if err != nil || !c.ahead.Exists() || c.ahead.Key.Batch > 0 {
			return err
		}
		if !ours[c.ahead.Key].Exists() {
			c.Restored++
		}
	}
}

// compareBatch reports whether the stage would have a batch in the end.
func (c *comparison) compareBatch(ctx context.Context, number int, meet func(*ledger.Manifest)) (bool, error) {
	entry, err := c.settle(EntryKey(number), func() (Document, error) { return Find(ctx, c.stage, EntryKey(number)) })
	if !entry.Exists() {
		return false, err
	}
	c.Spec, c.Batches = entry.Entry().Spec, number
	for _, part := range entry.Entry().AllParts() {
		d, err := c.settle(ManifestKey(part.ID), func() (Document, error) { return findManifest(ctx, c.stage, part) })
		if err != nil {
			return false, err
		}
		if d.Exists() {
			meet(d.content.Manifest)
		}
	}
	return true, nil
}

// settle returns the document that the stage would have under a key: the copy's, or else its own.
func (c *comparison) settle(key Key, findOurs func() (Document, error)) (Document, error) {
	theirs, err := c.take(key)
	var ours Document
	isUnpacked := key.Batch <= c.unpacked && c.cut == Key{}
	if err == nil && c.cut == (Key{}) && !isUnpacked {
		ours, err = findOurs()
	}
	isDamaged := errors.Is(err, stage.ErrDamaged)
	switch {
	case err != nil && !isDamaged:
		return Document{}, err
	case isDamaged && theirs.Exists():
		c.damaged, c.unpacked = append(c.damaged, key), c.packEnd(key.Batch)
	case isDamaged || isUnpacked && !theirs.Exists() || ours.Exists() && theirs.Exists() && ours.Hash != theirs.Hash:
		c.cut = key
	case ours.Exists():
		return ours, nil
	}
	if theirs.Exists() {
		c.Restored++
	}
	return theirs, nil
}

// packEnd returns the last batch of the largest pack that has a batch, or 0.
func (c *comparison) packEnd(batch int) int {
	for _, p := range c.packs {
		if p.First <= batch && batch <= p.Last {
			return p.Last
		}
	}
	return 0
}

// compareEnd finds what would keep the ledger from ending where it now does.
func (c *comparison) compareEnd(ctx context.Context) error {
	next := EntryKey(c.Batches + 1)
	if c.cut == (Key{}) {
		later, err := c.stage.Ledger.Files(ctx, next.partID(), endOfLedger)
		if err != nil {
			return err
		}
		if added, _ := Find(ctx, c.stage, next); added.Exists() { // by a run that is under way
			return nil
		}
		if len(later) > 0 {
			c.cut = next
		}
	}
	if c.Batches > 0 && c.packEnd(c.Batches) == c.Batches { // The last entry must be loose.
		c.damaged = append(c.damaged, EntryKey(c.Batches))
	}
	return nil
}
