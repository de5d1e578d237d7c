package ledgercopy

import (
	"context"
	"errors"
	"fmt"
	"iter"

	"stageload/stage"
	"stageload/stage/upkeep"
)

// Plan is what it takes for a stage to have all the documents of a copy.
type Plan struct {
	// Spec and Batches are the stage's, once it has them.
	Spec    stage.Spec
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
	packs []stage.Pack
	// unpacked is the last batch of the packs that must go, since they are damaged in part.
	unpacked int
}

// Compare holds a stage against the documents of a copy, which come in the order of their keys. It changes
// nothing. It calls meet, in order, with each manifest that the stage would have in the end.
func Compare(ctx context.Context, st *stage.Stage, documents iter.Seq2[Document, error], meet func(*stage.Manifest)) (*Plan, error) {
	next, stop := iter.Pull2(documents)
	defer stop()
	packs, err := st.Ledger.Packs(ctx)
	if err != nil {
		return nil, err
	}
	s := &comparison{Plan: Plan{stage: st}, next: next, packs: packs}
	if err := s.compareRecords(ctx); err != nil {
		return nil, err
	}
	for {
		found, err := s.compareBatch(ctx, s.Batches+1, meet)
		if err != nil {
			return nil, err
		}
		if !found {
			break
		}
	}
	if s.ahead.Exists() {
		return nil, fmt.Errorf("%w: the copy of the ledger has %s, and lacks batch %d; rows were deleted from it, so restore the marker tables from a backup",
			stage.ErrRefused, s.ahead.Key, s.Batches+1)
	}
	if err := s.compareEnd(ctx); err != nil {
		return nil, err
	}
	return &s.Plan, s.findReplaced(ctx)
}

// take returns the copy's document of a key, if that is its next.
func (s *comparison) take(key Key) (d Document, err error) {
	if s.ahead.Key != key {
		return Document{}, nil
	}
	d = s.ahead
	s.ahead, err, _ = s.next()
	return d, err
}

func (s *comparison) compareRecords(ctx context.Context) (err error) {
	if s.records, err = upkeep.DamagedRecords(ctx, s.stage); err != nil {
		return err
	}
	ours, err := ReadLost(ctx, s.stage)
	if err != nil && !errors.Is(err, stage.ErrDamaged) {
		return err
	}
	for {
		s.ahead, err, _ = s.next()
		if err != nil || !s.ahead.Exists() || s.ahead.Key.Batch > 0 {
			return err
		}
		if !ours[s.ahead.Key].Exists() {
			s.Restored++
		}
	}
}

// compareBatch reports whether the stage would have a batch in the end.
func (s *comparison) compareBatch(ctx context.Context, number int, meet func(*stage.Manifest)) (bool, error) {
	entry, err := s.settle(EntryKey(number), func() (Document, error) { return Find(ctx, s.stage, EntryKey(number)) })
	if !entry.Exists() {
		return false, err
	}
	s.Spec, s.Batches = entry.Entry().Spec, number
	for _, part := range entry.Entry().AllParts() {
		d, err := s.settle(ManifestKey(part.ID), func() (Document, error) { return findManifest(ctx, s.stage, part) })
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
func (s *comparison) settle(key Key, findOurs func() (Document, error)) (Document, error) {
	theirs, err := s.take(key)
	var ours Document
	isUnpacked := key.Batch <= s.unpacked && s.cut == Key{}
	if err == nil && s.cut == (Key{}) && !isUnpacked {
		ours, err = findOurs()
	}
	isDamaged := errors.Is(err, stage.ErrDamaged)
	switch {
	case err != nil && !isDamaged:
		return Document{}, err
	case isDamaged && theirs.Exists():
		s.damaged, s.unpacked = append(s.damaged, key), s.packEnd(key.Batch)
	case isDamaged || isUnpacked && !theirs.Exists() || ours.Exists() && theirs.Exists() && ours.Hash != theirs.Hash:
		s.cut = key
	case ours.Exists():
		return ours, nil
	}
	if theirs.Exists() {
		s.Restored++
	}
	return theirs, nil
}

// packEnd returns the last batch of the largest pack that has a batch, or 0.
func (s *comparison) packEnd(batch int) int {
	for _, p := range s.packs {
		if p.First <= batch && batch <= p.Last {
			return p.Last
		}
	}
	return 0
}

// compareEnd finds what would keep the ledger from ending where it now does.
func (s *comparison) compareEnd(ctx context.Context) error {
	next := EntryKey(s.Batches + 1)
	if s.cut == (Key{}) {
		later, err := s.stage.Ledger.Files(ctx, next.partID(), endOfLedger)
		if err != nil {
			return err
		}
		if added, _ := Find(ctx, s.stage, next); added.Exists() { // by a run that is under way
			return nil
		}
		if len(later) > 0 {
			s.cut = next
		}
	}
	if s.Batches > 0 && s.packEnd(s.Batches) == s.Batches { // The last entry must be loose.
		s.damaged = append(s.damaged, EntryKey(s.Batches))
	}
	return nil
}
