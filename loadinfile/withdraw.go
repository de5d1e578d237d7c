package loadinfile

import (
	"context"
	"errors"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/loss"
	"stageload/loadinfile/markers"
	"stageload/loadinfile/target"
	"stageload/stage"
	"stageload/stage/upkeep"
)

func record(c target.LostChunk) upkeep.LostChunk {
	return upkeep.LostChunk{Shard: c.Shard, PartID: c.PartID, Index: c.Index, Hash: c.Hash, Rows: c.AbsentRows(), Loader: c.Marker.NotesText}
}

// Withdrawal is what WithdrawLost has done, or in a dry run would have.
type Withdrawal struct {
	Chunks []loss.WithdrawnChunk
	// Reloadable counts the lost chunks that were not given up, since load --reset can load them again.
	Reloadable int
}

// WithdrawLost gives up the chunks that their tables lack and that are cleaned, missing or damaged.
// It changes only the stage, and needs only SELECT.
func WithdrawLost(ctx context.Context, st *stage.Stage, spec stage.Spec, databases []*conn.Database, dryRun bool) (done Withdrawal, err error) {
	view, err := loss.NewView(ctx, st, databases)
	if err != nil {
		return done, err
	}
	var records []upkeep.LostChunk
	var unloadable []stage.TableChunk
	err = target.EachTable(ctx, spec, databases, func(schema *target.Schema, t *target.Table) error {
		lacking, err := lackingChunks(ctx, schema, view, t)
		if err != nil {
			return err
		}
		for _, c := range lacking {
			switch err := view.ReadWhole(ctx, c.TableChunk); {
			case errors.Is(err, stage.ErrDamaged):
				records, unloadable = append(records, record(c)), append(unloadable, c.TableChunk)
				done.Chunks = append(done.Chunks, loss.DescribeWithdrawn(t, c.TableChunk, c.AbsentRows()))
			case err != nil:
				return err
			case c.Marker.Number > 0:
				done.Reloadable++
			}
		}
		return nil
	})
	if err != nil || dryRun {
		return done, err
	}
	if err := upkeep.RecordLost(ctx, st, records); err != nil {
		return done, err
	}
	for _, chunk := range unloadable {
		if err := upkeep.RemoveDamaged(ctx, st, chunk); err != nil {
			return done, err
		}
	}
	return done, nil
}

// lackingChunks returns those that a table has lost or has yet to load, and that are not withdrawn.
func lackingChunks(ctx context.Context, schema *target.Schema, view *loss.View, t *target.Table) ([]target.LostChunk, error) {
	if err := schema.CheckClaimed(); err != nil {
		return nil, err
	}
	if t.ClaimState(schema.Spec.ID) == target.Taken {
		return nil, target.RefuseTaken(schema.DB, t, schema.Spec.Task)
	}
	if t.ClaimState(schema.Spec.ID) != target.Ours {
		t.Progress = markers.Progress{}
	}
	if err := loss.CheckMarkers(ctx, schema.Session, view, t); err != nil {
		return nil, err
	}
	lacking, err := loss.NewSearch(schema.Session, view, schema.Spec, t).All(ctx)
	if err != nil {
		return nil, err
	}
	for chunk, err := range view.Stage.Chunks(ctx, t.Shard, t.Progress.Through.Position) {
		if errors.Is(err, stage.ErrUnfinished) {
			break
		} else if err != nil {
			return nil, err
		}
		if t.Progress.Has(chunk.Number) || view.Removals().RemovesAll(chunk) {
			continue
		}
		if skipped, err := view.IsSkipped(ctx, chunk); err != nil {
			return nil, err
		} else if !skipped {
			lacking = append(lacking, target.LostChunk{MarkedChunk: target.MarkedChunk{TableChunk: chunk}, Absent: view.Removals().Remains(chunk).KeptPeriods()})
		}
	}
	return lacking, nil
}

// addWithdrawn lists the chunks that a table does without, and takes them out of what counts as loaded.
func addWithdrawn(ctx context.Context, schema *target.Schema, view *loss.View, t *target.Table, status *TableStatus) error {
	if len(view.Withdrawn[t.Shard]) == 0 {
		return nil
	}
	markers, err := loss.MarkersByChunk(ctx, schema.Session, view, t)
	if err != nil {
		return err
	}
	for chunk, err := range view.Stage.Chunks(ctx, t.Shard, stage.Position{}) {
		if errors.Is(err, stage.ErrUnfinished) {
			break
		} else if err != nil {
			return err
		}
		m := markers[chunk.Number]
		rows, err := view.WithdrawnRows(ctx, target.MarkedChunk{TableChunk: chunk, Marker: m})
		if err != nil {
			return err
		}
		if rows == 0 {
			continue
		}
		status.Withdrawn = append(status.Withdrawn, loss.DescribeWithdrawn(t, chunk, rows))
		expired := view.Removals().ExpiredRows(chunk.Chunk)
		switch {
		case m.Number == 0:
			status.Unloaded--
		case m.IsEmpty(): // Its expired rows were never among those loaded.
			status.discount(m, 0)
			status.Loaded.Rows, status.Removed.Expired = status.Loaded.Rows+expired, status.Removed.Expired-expired
		default:
			status.discount(m, min(rows, m.Rows-expired))
		}
	}
	return nil
}
