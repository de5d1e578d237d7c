package loadinfile

import (
	"context"
	"errors"
	"maps"
	"slices"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/loss"
	"stageload/loadinfile/markers"
	"stageload/loadinfile/target"
	"stageload/stage"
	"stageload/stage/ledger"
	"stageload/stage/specs"
	"stageload/stage/upkeep"
)

// lostRecord returns what the stage is to record of a chunk that is given up.
func lostRecord(c target.LostChunk) upkeep.LostChunk {
	return upkeep.LostChunk{Shard: c.Shard, PartID: c.PartID, Index: c.Index, Hash: c.Hash, Rows: c.AbsentRows(), Loader: c.Marker.NotesText}
}

// Withdrawal is what WithdrawLost has done, or in a dry run would have.
type Withdrawal struct {
	Chunks []loss.GivenUpChunk
	// Reloadable counts the lost chunks that were not given up, since load --reset can load them again.
	Reloadable int
	// Salvageable counts the rows that were not given up, since a run can take them from their inputs. It
	// NeedsReset if a marker counts some of them as loaded.
	Salvageable int64
	NeedsReset  bool
	// Inseparable are the intact inputs that have rows among those given up.
	Inseparable []string
}

// unloadableChunk is one that a table lacks, and whose file is cleaned, missing or damaged.
type unloadableChunk struct {
	target.LostChunk
	table *target.Table
}

// WithdrawLost gives up the rows that the tables lack, and that neither the stage nor a salvage can give.
// It changes only the stage, and needs only SELECT.
func WithdrawLost(ctx context.Context, st *stage.Stage, spec specs.Spec, databases []*conn.Database, salvage upkeep.Salvage, dryRun bool) (Withdrawal, error) {
	view, err := loss.NewView(ctx, st, databases)
	if err != nil {
		return Withdrawal{}, err
	}
	w := &lostWithdrawal{view: view, unloadable: map[ledger.PartID][]unloadableChunk{}}
	if err := target.EachTable(ctx, spec, databases, func(schema *target.Schema, t *target.Table) error { return w.addTable(ctx, schema, t) }); err != nil {
		return w.done, err
	}
	for _, part := range slices.SortedFunc(maps.Keys(w.unloadable), ledger.PartID.Compare) {
		if err := w.decide(ctx, w.unloadable[part], salvage); err != nil {
			return w.done, err
		}
	}
	w.done.Inseparable = slices.Compact(slices.Sorted(slices.Values(w.done.Inseparable)))
	if dryRun {
		return w.done, nil
	}
	return w.done, w.apply(ctx)
}

// lostWithdrawal is a WithdrawLost under way.
type lostWithdrawal struct {
	view       *loss.View
	unloadable map[ledger.PartID][]unloadableChunk
	records    []upkeep.LostChunk
	done       Withdrawal
}

func (w *lostWithdrawal) addTable(ctx context.Context, schema *target.Schema, t *target.Table) error {
	lacking, err := lackingChunks(ctx, schema, w.view, t)
	if err != nil {
		return err
	}
	for _, c := range lacking {
		switch err := w.view.ReadWhole(ctx, c.TableChunk); {
		case errors.Is(err, stage.ErrDamaged):
			w.unloadable[c.PartID] = append(w.unloadable[c.PartID], unloadableChunk{c, t})
		case err != nil:
			return err
		case c.Marker.Number > 0:
			w.done.Reloadable++
		}
	}
	return nil
}

// decide finds out what to give up of one part's chunks.
func (w *lostWithdrawal) decide(ctx context.Context, chunks []unloadableChunk, salvage upkeep.Salvage) (err error) {
	found := upkeep.Inspection{Manifest: chunks[0].Manifest, Removals: w.view.Removals()}
	if found.Part, err = w.view.Stage.PartOf(ctx, w.view.Summary, found.Manifest); err != nil {
		return err
	}
	for _, c := range chunks {
		found.Losses = append(found.Losses, upkeep.Loss{TableChunk: c.TableChunk, OfRows: true})
	}
	salvaged, err := salvage(ctx, found)
	if err != nil {
		return err
	}
	for _, c := range chunks {
		remnant := salvaged.Remnants[c.File]
		if remnant == nil {
			w.giveUpWhole(c)
			w.addInseparable(c, salvaged.Intact)
			continue
		}
		remnant.Close()
		if remnant.Kept.Rows == 0 && remnant.GivenUp > 0 {
			w.giveUpWhole(c)
		} else {
			w.giveUpGone(c, remnant)
		}
	}
	return nil
}

func (w *lostWithdrawal) giveUpWhole(c unloadableChunk) {
	w.records = append(w.records, lostRecord(c.LostChunk))
	w.done.Chunks = append(w.done.Chunks, loss.DescribeGivenUp(c.table, c.TableChunk, c.AbsentRows()))
}

// giveUpGone gives up what a chunk's remnant lacks, unless that is on record.
func (w *lostWithdrawal) giveUpGone(c unloadableChunk, remnant *stage.Remnant) {
	w.done.Salvageable += min(remnant.Kept.Rows, c.AbsentRows())
	w.done.NeedsReset = w.done.NeedsReset || c.Marker.Number > 0
	recorded := w.view.GivenUp.GoneFiles(c.TableChunk)
	if slices.ContainsFunc(remnant.Gone, func(file int) bool { return !slices.Contains(recorded, file) }) {
		w.records = append(w.records, upkeep.LostChunk{
			Shard: c.Shard, PartID: c.PartID, Index: c.Index, Hash: c.Hash, Rows: remnant.GivenUp, Gone: remnant.Gone,
			Remnant: upkeep.Outline{Subtotals: remnant.Kept.Subtotals, FirstKey: remnant.Kept.FirstKey, LastKey: remnant.Kept.LastKey},
		})
		w.done.Chunks = append(w.done.Chunks, loss.DescribeGone(c.table, c.TableChunk, remnant.GivenUp, remnant.Gone))
	}
}

func (w *lostWithdrawal) addInseparable(c unloadableChunk, intact []int) {
	for _, l := range loss.DescribeGone(c.table, c.TableChunk, 0, intact).Places {
		w.done.Inseparable = append(w.done.Inseparable, l.Input)
	}
}

// apply also deletes the damaged files, since a run makes only missing ones again.
func (w *lostWithdrawal) apply(ctx context.Context) error {
	if err := upkeep.RecordLost(ctx, w.view.Stage, w.records); err != nil {
		return err
	}
	for _, chunks := range w.unloadable {
		for _, c := range chunks {
			if err := upkeep.RemoveDamaged(ctx, w.view.Stage, c.TableChunk); err != nil {
				return err
			}
		}
	}
	return nil
}

// lackingChunks returns those that a table has lost or has yet to load, and that are not given up.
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
	for chunk, err := range view.Stage.LoadableChunks(ctx, view.Summary, t.Shard, t.Progress.Through.Position) {
		if errors.Is(err, ledger.ErrUnfinished) {
			break
		} else if err != nil {
			return nil, err
		}
		if t.Progress.Has(chunk.Number) || view.Summary.Refreshes.Supersedes(chunk.Batch) || chunk.IsAllRemoved(view.Removals()) {
			continue
		}
		if skipped, err := view.IsSkipped(ctx, chunk); err != nil {
			return nil, err
		} else if !skipped {
			lacking = append(lacking, target.LostChunk{MarkedChunk: target.MarkedChunk{TableChunk: chunk}, Absent: chunk.Breakdown(view.Removals()).KeptPeriods()})
		}
	}
	return lacking, nil
}
