package loadinfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"stageload/loadinfile/catalog"
	"stageload/loadinfile/conn"
	"stageload/loadinfile/markers"
	"stageload/loadinfile/upload/orphan"
	"stageload/loadinfile/upload/upsert"
	"stageload/stage"
	"stageload/stage/ledger"
	"stageload/stage/ledgercopy"
)

// InnoDB checks a foreign key row by row, so a table that refers to itself refuses a child that comes before its
// parent. Such a table's chunks then load as a whole: in one transaction without foreign_key_checks, which commits
// only if it has made no orphan. So no reader sees one, and no kill leaves one behind.

var (
	// errLoadAsWhole queues the table again, as the refusal may have cost it its connection.
	errLoadAsWhole = fmt.Errorf("the table refers to itself, and has refused rows: %w", conn.ErrBusy)

	errAwaitsParents = fmt.Errorf("%w: the table refers to itself, and some rows wait for their parents", ledger.ErrUnfinished)
)

// wholeTries is what a loader has learnt about a table that refers to itself.
type wholeTries struct {
	hasRefusedRows bool
	// chunksWithOrphans is how many chunks the last try had, if that left orphans.
	chunksWithOrphans int
}

// wholeLoad is the load of some chunks in one transaction.
type wholeLoad struct {
	load    *tableLoad
	lead    *writer
	chunks  []stage.TableChunk
	orphans *orphan.Finder

	// The transaction has these markers, and these counts of refused rows by file.
	pending []markers.Marker
	refused map[int]int64
}

// readSelfReference finds out whether the table refers to itself. The table must be locked.
func (t *tableLoad) readSelfReference(ctx context.Context, s *conn.Session) (err error) {
	t.refersToItself, err = catalog.RefersToItself(ctx, s, t.table.Name)
	return err
}

// loadsAsWhole reports whether some chunks need one transaction. With the checks on, REPLACE would
// refuse to delete a parent, or take its children with it.
func (t *tableLoad) loadsAsWhole(chunks []stage.TableChunk) bool {
	return t.refersToItself && (t.wholeTries.hasRefusedRows || t.anyGoesBy(markers.ReplaceOnDuplicate, chunks))
}

// loadWhole loads all of some chunks or none. The end is why no further ones can be loaded now, or nil.
func (t *tableLoad) loadWhole(ctx context.Context, lead *writer, chunks []stage.TableChunk, end error) error {
	// While the stage grows, each try has twice the chunks of the last, so that the work stays in proportion.
	if t.options.Growing && len(chunks) < 2*t.wholeTries.chunksWithOrphans {
		return errAwaitsParents
	}
	w := &wholeLoad{load: t, lead: lead, chunks: chunks}
	if err := w.prepare(ctx); err != nil {
		return err
	}
	for {
		found, err := w.transact(ctx)
		switch {
		case err != nil:
			return err
		case found.Example == "":
			t.wholeTries.chunksWithOrphans = 0
			return lead.session.Exec(ctx, "SET foreign_key_checks = 1")
		case t.options.Growing || end != nil:
			t.wholeTries.chunksWithOrphans = len(chunks)
			return cmp.Or(end, errAwaitsParents)
		case !found.IsFurther:
			return t.fail(ctx, chunks[0], fmt.Errorf("%w: %s; none of the rows were kept. Add the missing row, or change the one that refers to it, "+
				"and run stageload load again", conn.ErrBadRows, found.Example))
		}
		// The next try refuses the orphans, which names their lines or, with --skip-bad-rows, records them.
	}
}

// prepare does all that cannot be done within the transaction. After an error the caller must close the session.
func (w *wholeLoad) prepare(ctx context.Context) (err error) {
	t, s := w.load, w.lead.session
	if err := w.checkTriggers(ctx); err != nil {
		return err
	}
	for _, c := range w.chunks {
		if err := t.ensureRecorded(ctx, s, ledgercopy.ManifestKey(c.PartID)); err != nil {
			return err
		}
	}
	if err := t.ensureLostRecorded(ctx, s); err != nil {
		return err
	}
	updates := t.anyGoesBy(markers.UpdateOnDuplicate, w.chunks)
	if widest := w.chunks[len(w.chunks)-1].Manifest.Columns; updates {
		if err := t.checker.CheckNewColumns(widest); err != nil {
			return err
		}
		if err := upsert.CreateIncoming(ctx, s, t.table.Info, widest); err != nil {
			return err
		}
	}
	if w.orphans, err = orphan.NewFinder(ctx, s, t.table, t.spec.Layout, updates || t.anyGoesBy(markers.ReplaceOnDuplicate, w.chunks)); err != nil {
		return err
	}
	return s.Exec(ctx, "SET foreign_key_checks = 0")
}

// checkTriggers refuses a trigger whose writes would go unchecked, and start no cascade.
func (w *wholeLoad) checkTriggers(ctx context.Context) error {
	table, s := w.load.table.Name, w.lead.session
	trigger, err := catalog.TriggerMeetingForeignKeys(ctx, s, table)
	if trigger == "" || err != nil {
		return err
	}
	return s.DB.Refuse(fmt.Sprintf("%s refers to itself, so these rows must load with foreign_key_checks off, but its trigger %q may write "+
		"to a table with a foreign key, and nothing would check that; drop the trigger for this load", table, trigger))
}

// transact sends the chunks, and commits them unless it finds orphans.
func (w *wholeLoad) transact(ctx context.Context) (found orphan.Finding, err error) {
	t, s := w.load, w.lead.session
	w.pending, w.refused = nil, map[int]int64{}
	before := t.table.Progress.Clone()
	defer func() {
		if err != nil || found.Example != "" {
			t.options.Loading.Advance(before.Loaded.Bytes - t.table.Progress.Loaded.Bytes)
			t.table.Progress = before
		}
	}()
	if err := s.Exec(ctx, "BEGIN"); err != nil {
		return found, err
	}
	pool := newWriterPool(t, w.lead, w.chunks)
	pool.whole = w
	if err := pool.loadAlone(ctx); err != nil {
		if failed, ok := errors.AsType[chunkError](err); ok {
			err = t.fail(ctx, failed.chunk, err)
		}
		return found, err
	}
	if err := w.checkSeesReferrers(ctx); err != nil {
		return found, err
	}
	if found, err = w.orphans.Search(ctx); err != nil {
		return found, err
	}
	if found.Example != "" {
		return found, s.Exec(ctx, "ROLLBACK")
	}
	return found, t.commit(ctx, s, w.pending...)
}

// checkSeesReferrers refuses a transaction that may have left orphans where no search can find them. A row that is
// replaced for one unique key takes its values in the others with it.
func (w *wholeLoad) checkSeesReferrers(ctx context.Context) error {
	t, s := w.load.table, w.lead.session
	if len(t.Info.UniqueKeys) < 2 || !slices.ContainsFunc(w.pending, func(m markers.Marker) bool { return m.Replaced > 0 }) {
		return nil
	}
	if sees, err := catalog.SeesAllForeignKeys(ctx, s); sees || err != nil {
		return err
	}
	return s.DB.Refuse(t.Name + " refers to itself, so stageload must check every foreign key that refers to its replaced rows. To see them all, " +
		s.Lacks("REFERENCES").Error())
}
