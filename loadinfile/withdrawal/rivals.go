package withdrawal

import (
	"context"
	"errors"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/target"
	"stageload/stage"
)

func countDuplicates(chunks ...target.MarkedChunk) (rows int64) {
	for _, c := range chunks {
		rows += c.Marker.Skipped + c.Marker.Replaced
	}
	return rows
}

const loadCorrection = "Deleting would not bring back the row that gave way; load the right rows with --on-duplicate replace instead"

// checkDuplicates refuses if a row that stays has given way to a withdrawn one, or a withdrawn one to it.
func (v *Survey) checkDuplicates(ctx context.Context, s *conn.Session) error {
	own, later := countDuplicates(v.loaded...), countDuplicates(v.later...)
	if own+later == 0 {
		return nil
	}
	if err := v.readStaged(ctx, s); err != nil {
		return err
	}
	for identity, kept := range v.staged.shared {
		return v.refuse("%s and %s have the same key, and one was skipped or replaced. %s, or withdraw both", v.staged.identities[identity], kept, loadCorrection)
	}
	if later > 0 && !v.Table.HasExactKey(v.layout()) {
		return v.refuse("%d later rows were skipped or replaced others, and the table's keys do not show which. %s", later, loadCorrection)
	}
	return v.checkOwnDuplicates(ctx, s)
}

// checkOwnDuplicates refuses if withdrawn rows may have met rows that the table had before. That is so if
// the markers of their chunks count more duplicates than the rows of their parts explain.
func (v *Survey) checkOwnDuplicates(ctx context.Context, s *conn.Session) error {
	if countDuplicates(v.loaded...) == 0 {
		return nil
	}
	refused, err := v.readRefused(ctx, s)
	if err != nil {
		return err
	}
	parts := map[stage.PartID]bool{}
	for _, c := range v.loaded {
		parts[c.PartID] = true
	}
	replay := replay{Survey: v, refused: refused, seen: map[rival]bool{}}
	var unexplained int64
	for _, c := range v.marked {
		if !parts[c.PartID] {
			continue
		}
		switch repeats, hasWithdrawn, err := replay.add(ctx, c); {
		case errors.Is(err, stage.ErrDamaged) && !v.mayHold(c): // It then explains nothing.
		case err != nil:
			return err
		case hasWithdrawn:
			unexplained += countDuplicates(c) - repeats
		}
	}
	if unexplained > 0 {
		return v.refuse("%d rows from %s on were skipped for rows that it already had, or replaced them. %s", unexplained, v.loaded[0].Source(), loadCorrection)
	}
	return nil
}

// mayHold reports whether a chunk may have rows for the survey to take, which no removal has taken yet.
func (v *Survey) mayHold(c target.MarkedChunk) bool {
	return len(v.removals().FilesIn(c.Chunk)) > 0 && !v.otherRemovals().RemovesAll(c.TableChunk)
}

// rival is the same for two rows if one has given way to the other, and both stay or both go.
type rival struct {
	identity    uint64
	isWithdrawn bool
	// deletedFrom is set for a row that another withdrawal takes, since a later part may have found its key free.
	deletedFrom stage.PartID
}

// replay finds the duplicates among the rows that chunks have sent.
type replay struct {
	*Survey
	refused map[uint64]bool
	seen    map[rival]bool
}

// add counts the rows of the next chunk that repeat an earlier one.
func (r replay) add(ctx context.Context, c target.MarkedChunk) (repeats int64, hasWithdrawn bool, err error) {
	for h, err := range r.Stage.RowHashes(ctx, c.TableChunk) {
		if err != nil {
			return 0, false, err
		}
		if r.refused[h.ID] || r.wasLeftOut(c.TableChunk, fileOf(h.ID)) {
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
