package withdrawal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/markers"
	"stageload/loadinfile/readback"
	"stageload/loadinfile/schedule"
	"stageload/loadinfile/throttle"
	"stageload/shards"
	"stageload/stage/chunk"
	"stageload/stage/ledger"
)

// Deleter makes a table agree with the withdrawals in a summary.
type Deleter struct {
	Scope

	// Again are files whose rows it looks for even if the table has dealt with them.
	Again    []int
	Gate     *throttle.Gate
	LoaderID string
	// AcceptDeleted says that the user has deleted any rows that cannot be told from the others.
	AcceptDeleted bool
	// OnDelete is told the rows of each transaction.
	OnDelete func(rows int64)
}

// Run deletes the rows of the inputs that the table has not yet dealt with. The session must hold the table's lock.
func (d *Deleter) Run(ctx context.Context, s *conn.Session) error {
	withdrawn := d.Summary.Removals.Files
	if !d.Schema.MayWrite(markers.WithdrawalsTable) {
		return d.delete(ctx, s, d.newFinder(withdrawn))
	}
	last, err := markers.LastWithdrawal(ctx, s, d.Table.Claim)
	isCovered := last.Covers(d.Table.Claim, withdrawn)
	if err != nil || isCovered && len(d.Again) == 0 {
		return err
	}
	done, err := markers.WithdrawnFiles(ctx, s, d.Table.Claim)
	if err != nil {
		return err
	}
	files := slices.DeleteFunc(slices.Clone(withdrawn), ledger.Removals{Files: done}.HasFile)
	if err := d.delete(ctx, s, d.newFinder(files)); err != nil {
		return err
	}
	// A new claim may be on a table that was restored with the rows of earlier withdrawals, and so may a reopened entry.
	again := withdrawn
	if !last.IsBefore(d.Table.Claim) {
		again = slices.DeleteFunc(done, func(file int) bool { return !d.Summary.Removals.HasFile(file) || !slices.Contains(d.Again, file) })
	}
	err = d.deleteAgain(ctx, s, again)
	if errors.Is(err, errRowsAreBack) {
		_, reopenErr := markers.ReopenWithdrawals(ctx, s, d.Table.Claim, d.LoaderID)
		return cmp.Or(reopenErr, err)
	}
	if err != nil || isCovered {
		return err
	}
	return markers.RecordWithdrawal(ctx, s, d.Table.Claim, last.Next(withdrawn), files, d.LoaderID)
}

func (d *Deleter) newFinder(files []int) *Finder {
	return &Finder{Scope: d.Scope, Files: files, isRecorded: true, hasRemoved: d.Schema.MayWrite(markers.RemovedTable)}
}

// delete deletes the rows of a finder's inputs. If a row escapes its transaction, the table is read again.
func (d *Deleter) delete(ctx context.Context, s *conn.Session, f *Finder) error {
	if len(f.Files) == 0 {
		return nil
	}
	for {
		if err := d.readChunks(ctx, s, f); err != nil || !f.mayHaveRows() {
			return err
		}
		found, err := f.find(ctx, s)
		if d.AcceptDeleted && errors.Is(err, errUnknownRows) {
			return nil
		}
		if err != nil || found.rows == 0 {
			return err
		}
		if err := CheckMarkerTables(d.Schema); err != nil {
			return err
		}
		if err := f.checkDuplicates(ctx, s); err != nil {
			return err
		}
		if err := f.checkDeletable(ctx, s, found); err != nil {
			return err
		}
		deleted, err := d.deleteAll(ctx, s, f, found)
		switch {
		case err != nil || deleted == found.rows:
			return err
		case deleted == 0:
			return f.refuse("%d rows are not found by their keys; delete them yourself, and run this again", found.rows)
		}
	}
}

// readChunks brings a finder up to all that the table has loaded, or is about to: a writer that shares a
// table may outlive the holder of its lock.
func (d *Deleter) readChunks(ctx context.Context, s *conn.Session, f *Finder) error {
	if d.Table.Progress.Last().Number > f.Summary.Tables[d.Table.Shard].Chunks {
		sum, err := d.Stage.Read(ctx)
		if err != nil {
			return err
		}
		f.Summary = sum.Following(d.Summary.Removals.Horizon)
	}
	if err := f.readChunks(ctx, s); err != nil {
		return err
	}
	for _, c := range f.unloaded[:min(len(f.unloaded), schedule.MostWriters)] {
		release, err := s.Locks().LockChunk(ctx, d.Table.Name, c.Number)
		if err != nil {
			return err
		}
		_, isLoaded, err := markers.Find(ctx, s, d.Table.Claim, c.Number, d.Stage, d.Table.Shard)
		if err := errors.Join(err, release()); err != nil {
			return err
		}
		if isLoaded {
			return conn.ErrBusy
		}
	}
	return nil
}

func (d *Deleter) deleteAll(ctx context.Context, s *conn.Session, f *Finder, found findings) (deleted int64, err error) {
	identify, rowBytes := f.identifier(), f.rowBytes()
	err = f.inUTC(ctx, s, func() error {
		for _, some := range found.selections {
			if err := d.Gate.Wait(ctx, s); err != nil {
				return err
			}
			rows, err := d.transact(ctx, s, f, some, identify)
			if err != nil {
				_ = s.Exec(ctx, "ROLLBACK") // If this fails, so does the session's next statement.
				return fmt.Errorf("delete withdrawn rows: %w", err)
			}
			deleted += rows
			d.OnDelete(rows)
			if err := d.Gate.Pace(ctx, int(rows*rowBytes)); err != nil {
				return err
			}
		}
		return nil
	})
	return deleted, err
}

// transact locks a selection's rows, sees that each is still a withdrawn one, and deletes them together with a record of their sums.
func (d *Deleter) transact(ctx context.Context, s *conn.Session, f *Finder, some selection, identify identifyFunc) (rows int64, err error) {
	if err := s.Exec(ctx, "BEGIN"); err != nil {
		return 0, err
	}
	var removed markers.Removed
	from := s.DB.Qualify(some.table) + " WHERE " + some.condition
	err = f.reader(nil).Scan(ctx, s, from+" FOR UPDATE", func(row *readback.Row) error {
		staged, isWithdrawn, err := identify(row)
		if err != nil || !isWithdrawn {
			return cmp.Or(err, errRowsChanged)
		}
		if staged.chunk != nil && !f.isRepeat {
			removed.Add(staged.chunk.Position, chunk.SubtotalOf(staged.hash, periodOf(row, f.layout())))
		}
		rows++
		return nil
	})
	if err != nil {
		return 0, err
	}
	result, err := s.Conn.ExecContext(ctx, "DELETE FROM "+from)
	if err != nil {
		return 0, err
	}
	if deleted, err := result.RowsAffected(); err != nil || deleted != rows {
		return 0, cmp.Or(err, errRowsChanged)
	}
	if err := removed.Insert(ctx, s, d.Table.Claim); err != nil {
		return 0, err
	}
	return rows, s.Commit(ctx)
}

// errRowsChanged is transient: the next attempt looks at the rows again.
var errRowsChanged = errors.New("someone else is changing them")

func periodOf(row *readback.Row, layout shards.Layout) shards.Day {
	if layout.PartitionBy == "" {
		return 0
	}
	return layout.PartitionBy.Period(shards.DayOf(row.Field(layout.ColumnIndex(shards.PartitionColumn))))
}
