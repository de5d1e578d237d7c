package loss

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

// FindForeignMarker returns the number of a chunk that was loaded and that the stage does not have, or 0.
// There is one if the stage is a copy that has gone its own way, or has lost the end of its ledger.
func FindForeignMarker(ctx context.Context, s *conn.Session, view *View, t *target.Table) (int64, error) {
	last := t.Progress.Last()
	if t.IsAheadOf(view.Summary.Refreshes.Current) {
		if now, err := view.Stage.Read(ctx); err != nil || t.IsAheadOf(now.Refreshes.Current) {
			return max(last.Number, 1), err
		}
	}
	if last.Number == 0 {
		return 0, nil
	}
	if _, found, err := view.markedChunk(ctx, t.Shard, last); !found {
		return last.Number, err
	}
	want, err := view.Stage.DigestThrough(ctx, view.Summary, t.Shard, last.Position)
	if errors.Is(err, ledger.ErrUnfinished) {
		return 0, nil // the table cannot pass as done before that part is staged again
	} else if err != nil {
		return 0, err
	}
	have := last.Notes().Digest
	if have == 0 {
		if have, err = markers.Digest(ctx, s, t.Claim, last.Number); err != nil {
			return 0, err
		}
	}
	if have == want {
		return 0, nil
	}
	return compareMarkers(ctx, s, view, t)
}

// compareMarkers is FindForeignMarker the long way.
func compareMarkers(ctx context.Context, s *conn.Session, view *View, t *target.Table) (int64, error) {
	recorded, err := markers.Read(ctx, s, t.Claim, 1, view.Stage, t.Shard)
	if err != nil || len(recorded) == 0 {
		return 0, err
	}
	for chunk, err := range view.Stage.Chunks(ctx, t.Shard, stage.Position{}) {
		switch {
		case err != nil:
			return 0, err
		case chunk.Number < recorded[0].Number:
			continue
		case !recorded[0].Names(chunk):
			return chunk.Number, nil
		}
		recorded = recorded[1:]
		if len(recorded) == 0 {
			return 0, nil
		}
	}
	return recorded[0].Number, nil
}

// CheckMarkers refuses a table that was loaded with chunks which the stage does not have.
func CheckMarkers(ctx context.Context, s *conn.Session, view *View, t *target.Table) error {
	foreign, err := FindForeignMarker(ctx, s, view, t)
	if err != nil || foreign == 0 {
		return err
	}
	return s.DB.Refuse(DescribeForeign(t, view, foreign))
}

// DescribeForeign explains a chunk that FindForeignMarker has found, with the remedies.
func DescribeForeign(t *target.Table, view *View, chunk int64) string {
	emptied := "the table"
	if len(t.Sides) > 0 {
		emptied += " and drop " + target.ListSome(t.Sides.Names())
	}
	return fmt.Sprintf("chunk %d of %s was loaded from another copy of the stage %s, or this one has lost its newest files; "+
		"use that copy, or %s. To keep only what this stage has, empty %s, and run load --reset",
		chunk, t.LiveName(), view.Stage.URL, stage.RecoverAdvice, emptied)
}
