// Package inspect reads what the databases have of a stage: how far each table is, which rows the servers have
// refused, and where a row is. It takes no locks, and changes nothing.
package inspect

import (
	"context"
	"errors"
	"slices"
	"time"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/loss"
	"stageload/loadinfile/markers"
	"stageload/loadinfile/recovery"
	"stageload/loadinfile/target"
	"stageload/shards"
	"stageload/stage"
	"stageload/stage/ledger"
	"stageload/stage/specs"
)

// TableStatus is how far a table is loaded.
type TableStatus struct {
	Shard    int
	Database *conn.Database
	Loaded   stage.Totals
	// Duplicates and Refused are among the rows of Loaded.
	Duplicates markers.Duplicates
	Refused    int64
	// Removed are not among them.
	Removed        loss.RemovedRows
	MissingIndexes []shards.Index
	// Sides are the side tables whose rows are loaded and yet to be swapped in.
	Sides []string
	// AwaitsSwap says that readers have yet to see the current refresh. Loaded is then what its shadow has.
	AwaitsSwap bool
	// AwaitsFinish says that it is swapped in, and that the old table or the names of constraints are left to see to.
	AwaitsFinish bool
	// Expiring says that the table awaits the drop of expired partitions.
	Expiring bool
	// Announced is when the database learned the horizon of a table that is Expiring. It is zero if it has not.
	Announced time.Time
	// Running says that a loader holds the table.
	Running bool
	// LastCommit is when a table that is Running got its newest marker, by the server's clock. It is zero for others.
	LastCommit time.Time
	// Failures are the last attempts at the chunks and indexes that are still missing, if those failed.
	Failures []markers.Failure
	// Unloaded counts the chunks that are yet to be loaded.
	Unloaded int64
	// GivenUp are the chunks that the table does without. They are not among those Loaded.
	GivenUp []loss.GivenUpChunk
	// AwaitsDeletion says that it may still have rows of withdrawn inputs.
	AwaitsDeletion bool
	// Refusal is why the next load will not do.
	Refusal string
	// Lost says that the table lacks rows which its markers count, and Diverged that it has markers of
	// chunks which the stage does not have.
	Lost, Diverged bool
	// Empty says that the table has markers and no rows. Unless it is Lost, retention has taken them.
	Empty bool
	// Cleaned says that a chunk which the table needs must be restored first.
	Cleaned bool
}

// discount takes some of a marker's rows out of those that are loaded.
func (s *TableStatus) discount(m markers.Marker, rows int64) {
	if rows == m.Rows {
		s.Loaded.Add(stage.Totals{Chunks: -1, Bytes: -m.Bytes})
	}
	s.Loaded.Rows -= rows
}

// Status describes each of a stage's tables, database by database. It takes no locks, and needs only SELECT.
func Status(ctx context.Context, st *stage.Stage, spec specs.Spec, databases []*conn.Database) (all []TableStatus, err error) {
	err = target.DespiteSwaps(func() error {
		all = nil
		view, err := loss.NewView(ctx, st, databases)
		if err != nil {
			return err
		}
		return target.EachTable(ctx, spec, databases, func(schema *target.Schema, t *target.Table) error {
			var status TableStatus
			err := readStatus(ctx, schema, view, t, &status)
			all = append(all, status)
			return err
		})
	})
	return all, err
}

func readStatus(ctx context.Context, schema *target.Schema, view *loss.View, t *target.Table, status *TableStatus) error {
	status.Shard, status.Database = t.Shard, schema.DB
	status.MissingIndexes, status.Unloaded = t.LackingIndexes(schema.Spec.Layout), view.Summary.Contents(t.Shard).Chunks
	if err := schema.CheckSeesRefreshes(ctx, view.Summary, t); err != nil {
		return err
	}
	current := view.Summary.Refreshes.Current
	status.AwaitsSwap, status.AwaitsFinish = t.AwaitsSwap(current), t.Refresh.Step == markers.Swapped
	if t.ClaimState(schema.Spec.ID) == target.Taken {
		status.Refusal = target.RefuseTaken(schema.DB, t, schema.Spec.Task).Error()
	}
	if t.Claim.StageID != schema.Spec.ID || !schema.Has(markers.ChunksTable) || !schema.Has(markers.FailuresTable) {
		return nil
	}
	if t.AwaitsShadow(current) {
		return addLosses(ctx, schema, view, t, status)
	}
	if err := addPendingWork(ctx, schema.Session, view.Summary.Removals, t, status); err != nil {
		return err
	}
	if err := addCounts(ctx, schema.Session, view, t, status); err != nil {
		return err
	}
	if err := addLosses(ctx, schema, view, t, status); err != nil || status.Diverged {
		return err
	}
	if err := addGivenUp(ctx, schema, view, t, status); err != nil {
		return err
	}
	if err := addRunning(ctx, schema.Session, t, status); err != nil {
		return err
	}
	return addFailures(ctx, schema.Session, view, t, status)
}

// addPendingWork notes the swaps, deletions and drops that a table awaits.
func addPendingWork(ctx context.Context, s *conn.Session, removals ledger.Removals, t *target.Table, status *TableStatus) (err error) {
	status.Sides, status.AwaitsDeletion = t.Sides.Names(), t.AwaitsDeletion(removals)
	status.Expiring = t.AwaitsExpiry(removals.Horizon)
	if status.Expiring && t.Horizons.Announced >= removals.Horizon {
		status.Announced, err = markers.AnnouncedAt(ctx, s, t.Name, t.Horizons.Announced)
	}
	return err
}

// addCounts counts what a table has by its markers, less the rows that are removed.
func addCounts(ctx context.Context, s *conn.Session, view *loss.View, t *target.Table, status *TableStatus) error {
	total, err := markers.TotalOutcome(ctx, s, t.Claim)
	if err != nil {
		return err
	}
	status.Loaded, status.Duplicates, status.Refused = t.Progress.Loaded.Minus(t.Refresh.Replaced), total.Duplicates, total.Refused
	status.Unloaded -= status.Loaded.Chunks
	if status.Removed, err = view.CountRemoved(ctx, s, t); err != nil {
		return err
	}
	status.Loaded.Rows -= status.Removed.Total()
	return discountRefused(ctx, s, view, t, status)
}

func addRunning(ctx context.Context, s *conn.Session, t *target.Table, status *TableStatus) (err error) {
	if status.Running, err = s.Locks().IsTableLocked(ctx, t.Name); err != nil || !status.Running {
		return err
	}
	status.LastCommit, err = markers.LoadedAt(ctx, s, t.Claim, t.Progress.Newest.Number)
	return err
}

// addFailures lists the failed attempts at work that is still to be done.
func addFailures(ctx context.Context, s *conn.Session, view *loss.View, t *target.Table, status *TableStatus) error {
	failures, err := markers.OpenFailures(ctx, s, t.Claim, &t.Progress)
	if err != nil {
		return err
	}
	removed, err := removedChunks(ctx, view, t, failures)
	status.Failures = slices.DeleteFunc(failures, func(f markers.Failure) bool {
		isGivenUp := slices.ContainsFunc(status.GivenUp, func(c loss.GivenUpChunk) bool { return c.Chunk == f.Chunk })
		return isGivenUp || removed[f.Chunk] || f.Chunk == 0 && len(status.MissingIndexes)+len(t.Sides) == 0
	})
	return err
}

// discountRefused counts the refused rows of withdrawn inputs as withdrawn, and no longer as refused.
func discountRefused(ctx context.Context, s *conn.Session, view *loss.View, t *target.Table, status *TableStatus) error {
	removals := view.Removals()
	if status.Refused == 0 || len(removals.Files) == 0 {
		return nil
	}
	return markers.EachRefusedRow(ctx, s, t.Claim, func(r markers.RefusedRow) error {
		if removals.IsWithdrawn(r.ID) {
			status.Refused--
			status.Loaded.Rows--
			status.Removed.Withdrawn++
		}
		return nil
	})
}

// removedChunks returns the numbers of the unloaded chunks, up to the last that has failed, of which no row is left to load.
func removedChunks(ctx context.Context, view *loss.View, t *target.Table, failures []markers.Failure) (map[int64]bool, error) {
	removed := map[int64]bool{}
	if len(failures) == 0 {
		return removed, nil
	}
	for chunk, err := range view.Stage.Chunks(ctx, t.Shard, t.Progress.Through.Position) {
		if errors.Is(err, ledger.ErrUnfinished) || chunk.Number > failures[len(failures)-1].Chunk {
			break
		} else if err != nil {
			return nil, err
		}
		removed[chunk.Number] = chunk.IsAllRemoved(view.Removals())
	}
	return removed, nil
}

// addLosses holds a table's markers against the stage and against its rows, as the next load will.
func addLosses(ctx context.Context, schema *target.Schema, view *loss.View, t *target.Table, status *TableStatus) error {
	foreign, err := loss.FindForeignMarker(ctx, schema.Session, view, t)
	if err != nil && !errors.Is(err, ledger.ErrUnfinished) {
		return err
	}
	if err != nil {
		return nil //nolint:nilerr // the part that is not staged has a line of its own in the status
	}
	if foreign > 0 {
		status.Diverged, status.Refusal, status.Loaded = true, loss.DescribeForeign(t, view, foreign), stage.Totals{}
		return nil
	}
	lost, err := loss.NewSearch(schema.Session, view, schema.Spec, t).Newest(ctx)
	if err != nil {
		return err
	}
	marked := t.Progress.Loaded.Minus(t.Refresh.Replaced)
	status.Lost, status.Empty = len(lost) > 0, marked.Rows > status.Refused+status.Removed.Total() && !t.HasRows && !status.AwaitsSwap
	if !status.Lost {
		if status.Cleaned, err = view.IsNextCleaned(ctx, t); !status.Cleaned {
			return err
		}
		now, err := markers.ReadProgress(ctx, schema.Session, t.Claim) // A run may have loaded and cleaned it meanwhile.
		status.Cleaned = now.Loaded == t.Progress.Loaded
		return err
	}
	if err := target.CheckStillClaimed(ctx, schema, t); err != nil {
		return err
	}
	if err := recovery.CheckCurrent(ctx, view.Stage, schema); errors.As(err, new(recovery.StaleError)) {
		status.Lost, status.Diverged, status.Refusal = false, true, err.Error()
		return nil
	} else if err != nil {
		return err
	}
	for _, c := range lost {
		status.discount(c.Marker, min(c.AbsentRows(), c.Marker.Rows))
	}
	status.Cleaned, err = view.LacksAny(ctx, lost)
	status.Refusal = loss.Describe(lost) + ". " + loss.Advise(status.Cleaned)
	return err
}

// addGivenUp lists the chunks that a table does without, and takes them out of what counts as loaded.
func addGivenUp(ctx context.Context, schema *target.Schema, view *loss.View, t *target.Table, status *TableStatus) error {
	if len(view.GivenUp[t.Shard]) == 0 {
		return nil
	}
	recorded, err := loss.MarkersByChunk(ctx, schema.Session, view, t)
	if err != nil {
		return err
	}
	for chunk, err := range view.Stage.LoadableChunks(ctx, view.Summary, t.Shard, stage.Position{}) {
		if errors.Is(err, ledger.ErrUnfinished) {
			break
		} else if err != nil {
			return err
		}
		if chunk.Number <= t.Refresh.Replaced.Chunks {
			continue
		}
		m := recorded[chunk.Number]
		if notes := m.Notes(); notes.GivenUp > 0 {
			status.GivenUp = append(status.GivenUp, loss.DescribeGone(t, chunk, notes.GivenUp, view.GivenUp.GoneFiles(chunk)))
			if view.Removals().ExpiredRows(chunk.Chunk) == chunk.Rows { // They were never among those loaded.
				status.Loaded.Rows, status.Removed.Expired = status.Loaded.Rows+notes.GivenUp, status.Removed.Expired-notes.GivenUp
			}
			continue
		}
		rows, err := view.GivenUpRows(ctx, target.MarkedChunk{TableChunk: chunk, Marker: m})
		if err != nil {
			return err
		}
		if rows == 0 {
			continue
		}
		status.GivenUp = append(status.GivenUp, loss.DescribeGivenUp(t, chunk, rows))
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

// GivenUp returns the chunks whose rows a table does without.
func GivenUp(ctx context.Context, schema *target.Schema, view *loss.View, t *target.Table) ([]loss.GivenUpChunk, error) {
	var status TableStatus
	err := addGivenUp(ctx, schema, view, t, &status)
	return status.GivenUp, err
}
