package withdrawal

import (
	"context"
	"errors"
	"fmt"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/markers"
	"stageload/loadinfile/target"
	"stageload/stage"
	"stageload/stage/ledger"
)

func countDuplicates(chunks ...target.MarkedChunk) (rows int64) {
	for _, c := range chunks {
		rows += c.Marker.AllDuplicates()
	}
	return rows
}

// acceptAdvice names the way past any refusal that is about duplicates.
func (f *Finder) acceptAdvice() string {
	return fmt.Sprintf("To delete the rows all the same, run stageload withdraw --file %d --accept-duplicates", f.Files[0])
}

func (f *Finder) refuseDuplicates(format string, args ...any) error {
	advice := f.acceptAdvice()
	correct := "load the right rows with --on-change add --on-duplicate replace or update"
	if f.Schema.Spec.InputFormat.IsServed {
		correct = "send the right rows with REPLACE"
	}
	if !f.isRecorded {
		advice = "Withdraw all the inputs concerned together, or " + correct + ". " + advice
	}
	return f.refuse("%s. Deleting would not bring back a row that gave way. %s", fmt.Sprintf(format, args...), advice)
}

// checkDuplicates refuses if a row that stays has given way to a withdrawn one, or a withdrawn one to it.
func (f *Finder) checkDuplicates(ctx context.Context, s *conn.Session) error {
	if f.AcceptDuplicates || len(f.loaded) == 0 {
		return nil
	}
	if err := f.checkOtherTasks(ctx, s); err != nil || countDuplicates(f.loaded...)+countDuplicates(f.later...) == 0 {
		return err
	}
	err := f.checkKeptDuplicates(ctx, s)
	if err == nil {
		err = f.checkOwnDuplicates(ctx, s)
	}
	if errors.Is(err, stage.ErrDamaged) && f.Table.StoresID(f.layout()) {
		return fmt.Errorf("%w. The row hashes would show whether other rows gave way to the withdrawn ones. %s", err, f.acceptAdvice())
	}
	return err
}

// checkOtherTasks refuses if another host's rows have met duplicates, since only its stage knows which.
func (f *Finder) checkOtherTasks(ctx context.Context, s *conn.Session) error {
	if len(f.Table.NaturalKeys(f.layout())) == 0 {
		return nil
	}
	task, isFound, err := markers.FindOtherDuplicates(ctx, s, f.Table.Claim.Table, f.Schema.Spec.Task)
	if isFound {
		return f.refuse("rows of task %d were skipped as duplicates or replaced others, perhaps these. Deleting would not bring back a row that gave way. %s",
			task, f.acceptAdvice())
	}
	return err
}

// checkKeptDuplicates refuses if withdrawn rows may have met rows that were loaded with them or later.
func (f *Finder) checkKeptDuplicates(ctx context.Context, s *conn.Session) error {
	if err := f.readStaged(ctx, s); err != nil {
		return err
	}
	// A corrected version may have replaced some rows while their deletion had to wait, which loses none.
	isCorrection := func(c, of *target.MarkedChunk) bool {
		return f.isRecorded && c.Marker.Skipped == 0 && c.Marker.CommitOrder > of.Marker.CommitOrder
	}
	for identity, shared := range f.staged.shared {
		for _, kept := range shared {
			if withdrawn := f.staged.identities[identity]; !isCorrection(kept.chunk, withdrawn.chunk) {
				return f.refuseDuplicates("%s and %s have the same key, and one was skipped, replaced or updated", withdrawn, kept)
			}
		}
	}
	for _, c := range f.later {
		if countDuplicates(c) > 0 && !isCorrection(&c, &f.loaded[0]) && !f.Table.HasExactKey(f.layout()) {
			return f.refuseDuplicates("later rows were skipped or replaced others, and the table's keys do not show which")
		}
	}
	return nil
}

// checkOwnDuplicates refuses if withdrawn rows may have met rows that the table had before. That is so if
// the markers of their chunks count more duplicates than the rows of their parts explain.
func (f *Finder) checkOwnDuplicates(ctx context.Context, s *conn.Session) error {
	if countDuplicates(f.loaded...) == 0 {
		return nil
	}
	refused, err := f.readRefused(ctx, s)
	if err != nil {
		return err
	}
	parts := map[ledger.PartID]bool{}
	for _, c := range f.loaded {
		parts[c.PartID] = true
	}
	replay := replay{Finder: f, refused: refused, seen: map[rival]bool{}}
	var unexplained int64
	for _, c := range f.marked {
		if !parts[c.PartID] {
			continue
		}
		switch repeats, hasWithdrawn, err := replay.add(ctx, c); {
		case errors.Is(err, stage.ErrDamaged) && !f.mayHold(c): // It then explains nothing.
		case err != nil:
			return err
		case hasWithdrawn:
			unexplained += countDuplicates(c) - repeats
		}
	}
	if unexplained > 0 {
		return f.refuseDuplicates("some were skipped for rows that it already had, or replaced or updated them (%d in all, the first perhaps among %s)", unexplained, f.loaded[0].Source())
	}
	return nil
}

// mayHold reports whether a chunk may have rows for the finder to take, which no removal has taken yet.
func (f *Finder) mayHold(c target.MarkedChunk) bool {
	return len(f.removals().FilesIn(c.Chunk)) > 0 && !c.IsAllRemoved(f.otherRemovals())
}

// rival is the same for two rows if one has given way to the other, and both stay or both go.
type rival struct {
	identity    uint64
	isWithdrawn bool
	// deletedFrom is set for a row that another withdrawal takes, since a later part may have found its key free.
	deletedFrom ledger.PartID
}

// replay finds the duplicates among the rows that chunks have sent.
type replay struct {
	*Finder
	refused map[uint64]bool
	seen    map[rival]bool
}

// add counts the rows of the next chunk that repeat an earlier one.
func (r replay) add(ctx context.Context, c target.MarkedChunk) (repeats int64, hasWithdrawn bool, err error) {
	for h, err := range r.Stage.RowHashes(ctx, c.TableChunk) {
		if err != nil {
			return 0, false, err
		}
		if r.refused[h.ID] || r.wasLeftOut(c, fileOf(h.ID)) {
			continue
		}
		row := rival{identity: r.staged.versionOf(h).identity, isWithdrawn: r.removals().IsWithdrawn(h.ID)}
		if !row.isWithdrawn && r.Summary.Removals.IsWithdrawn(h.ID) {
			row.deletedFrom = c.PartID
		}
		if r.seen[row] {
			repeats++
		}
		r.seen[row], hasWithdrawn = true, hasWithdrawn || row.isWithdrawn
	}
	return repeats, hasWithdrawn, nil
}
