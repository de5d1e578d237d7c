package withdrawal

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/markers"
	"stageload/loadinfile/target"
)

// A table that is restored without its markers may again have rows that a withdrawal has deleted. The line id proves
// which they are. Without it, an equal row may as well be another program's, so only the user can have it deleted.

const noLineID = "it has no line id to show where a row is from"

var errRowsAreBack = errors.New("some rows have the values of withdrawn ones")

// deleteAgain looks for the rows of some inputs, whatever the markers say of them.
func (d *Deleter) deleteAgain(ctx context.Context, s *conn.Session, files []int) error {
	if len(files) == 0 {
		return nil
	}
	f := d.newFinder(files)
	f.isRepeat = true
	if hasRows, err := f.hasRows(ctx, s); err != nil || !hasRows {
		return err
	}
	if obstacle := checkIdentifiable(d.Schema, d.Table); obstacle != nil {
		// Such a table can withdraw only inputs that it never had, unless it has lost its key since.
		if hasDeleted, err := f.hasDeleted(ctx, s); err != nil || !hasDeleted || d.AcceptDeleted {
			return err
		}
		return obstacle
	}
	if d.Table.StoresID(f.layout()) {
		return d.delete(ctx, s, f)
	}
	if d.AcceptDuplicates {
		named := *f
		named.Files = slices.DeleteFunc(slices.Clone(files), func(file int) bool { return !slices.Contains(d.Again, file) })
		if err := d.delete(ctx, s, &named); err != nil {
			return err
		}
	}
	if d.AcceptDeleted {
		return nil
	}
	return f.checkNoneIsBack(ctx, s)
}

// hasRows reports whether the table or a side table has any row.
func (f *Finder) hasRows(ctx context.Context, s *conn.Session) (bool, error) {
	for _, table := range f.tableNames() {
		if found, err := s.HasMoreThan(ctx, s.DB.Qualify(table), 0); found || err != nil {
			return found, err
		}
	}
	return false, nil
}

// hasDeleted reports whether a withdrawal has ever deleted rows from the table.
func (f *Finder) hasDeleted(ctx context.Context, s *conn.Session) (bool, error) {
	if !f.hasRemoved {
		return false, nil
	}
	removed, err := markers.ReadRemoved(ctx, s, f.Table.Claim, 0)
	return slices.ContainsFunc(slices.Collect(maps.Values(removed)), func(sums markers.RemovedSums) bool { return len(sums.Deleted) > 0 }), err
}

// readChunksAgain is readChunks for a repeat in a table without ids. Every chunk of the inputs counts, with a marker or without,
// and any other loaded chunk may have brought an equal row that stays.
func (f *Finder) readChunksAgain(ctx context.Context, s *conn.Session) error {
	chunks, err := f.chunksFromFile(ctx, f.Files[0])
	if err != nil {
		return err
	}
	for _, c := range chunks {
		if len(f.removals().FilesIn(c.Chunk)) > 0 && !f.hasExpired(c) {
			f.loaded = append(f.loaded, target.MarkedChunk{TableChunk: c})
		}
	}
	if len(f.loaded) == 0 {
		return nil
	}
	history, err := f.readHistory(ctx, s)
	f.later = slices.DeleteFunc(history, func(c target.MarkedChunk) bool {
		return len(f.removals().FilesIn(c.Chunk)) > 0 || f.hasExpired(c.TableChunk)
	})
	return err
}

// checkNotInPlaceOf refuses a row that is back where a later one with its key counts as loaded. Deleting it would not bring that one back.
func (f *Finder) checkNotInPlaceOf(back stagedRow, sameKey []stagedRow) error {
	for _, kept := range sameKey {
		if m := kept.chunk.Marker; f.isRepeat && m.CommitOrder > 0 && m.Skipped == 0 && kept.chunk.Number > back.chunk.Number {
			return fmt.Errorf("%w: %w, such as that of %s in place of %s. If it was restored from a backup, it lacks later rows too, so empty it "+
				"and run stageload load --reset; if they were put there on purpose, keep them with stageload load --accept-deleted",
				f.refuse(noLineID), errRowsAreBack, back, kept)
		}
	}
	return nil
}

// checkNoneIsBack refuses a table without ids that has the values of withdrawn rows.
func (f *Finder) checkNoneIsBack(ctx context.Context, s *conn.Session) error {
	if err := f.readChunks(ctx, s); err != nil || !f.mayHaveRows() {
		return err
	}
	found, err := f.find(ctx, s)
	if err != nil || found.rows == 0 {
		return err
	}
	files := slices.Sorted(maps.Keys(found.files))
	if f.staged.isInferred {
		files = f.Files // Only their sum is known.
	}
	var options strings.Builder
	for _, file := range files {
		fmt.Fprintf(&options, " --file %d", file)
	}
	return fmt.Errorf("%w: %w (%d in all). If it was restored from a backup, delete them with stageload withdraw%s --accept-duplicates, "+
		"and then run stageload load --reset and verify; if they were put there on purpose, keep them with stageload load --accept-deleted",
		f.refuse(noLineID), errRowsAreBack, found.rows, options.String())
}
