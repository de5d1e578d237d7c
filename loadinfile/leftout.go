package loadinfile

import (
	"context"
	"fmt"
	"io"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/loss"
	"stageload/loadinfile/markers"
	"stageload/loadinfile/upload"
	"stageload/stage"
)

// A chunk's marker counts all its rows, also those that are left out: expired, withdrawn, or not reloaded by a reset.

var errRemovedMeanwhile = fmt.Errorf("its rows have expired or been withdrawn meanwhile: %w", conn.ErrBusy)

// explainDamage queues the table again if the chunk's files are gone because its rows have just been removed.
func (c chunkLoad) explainDamage(ctx context.Context, damage error) error {
	view := c.load.view
	if _, err := view.RereadRemovals(ctx, view.Removals()); err == nil && c.chunk.IsAllRemoved(view.Removals()) {
		return errRemovedMeanwhile
	}
	return view.ExplainDamage(ctx, c.chunk, damage)
}

func (c chunkLoad) newFilter() *upload.Filter {
	return &upload.Filter{Chunk: c.chunk.Position, NotToReload: c.load.partitions.NotToReload(c.chunk)}
}

// markUnread commits a chunk whose rows are all left out. It needs no file.
func (c chunkLoad) markUnread(ctx context.Context, filter *upload.Filter) (err error) {
	var notes markers.Notes
	if notes.Others, err = loss.CountOthers(ctx, c.session, c.load.table, c.load.spec.Layout, c.chunk); err != nil {
		return err
	}
	if err := c.awaitTurn(ctx); err != nil {
		return err
	}
	if notes.Serial, err = c.begin(ctx); err != nil {
		return err
	}
	if notes.LeftOut, err = c.recordLeftOut(ctx, filter); err != nil {
		return err
	}
	return c.commitRows(ctx, markers.Outcome{}, notes)
}

// recordLeftOut adds the sums of a filter's withdrawn rows to the transaction.
func (c chunkLoad) recordLeftOut(ctx context.Context, filter *upload.Filter) (markers.LeftOut, error) {
	if !c.load.recordsRemoved {
		return filter.LeftOut, nil
	}
	return filter.LeftOut, filter.Withdrawn.InsertLeftOut(ctx, c.session, c.load.table.Claim)
}

// remains divides the chunk's rows as its manifest does, or as its remnant does if that has none to send.
func (c chunkLoad) remains() stage.Breakdown {
	if remnant := c.load.options.Stage.Remnant(c.chunk); remnant != nil && remnant.Kept.Rows == 0 {
		return remnant.Absent
	}
	return c.chunk.Breakdown(c.load.view.Removals())
}

// givenUp counts the rows that the chunk's remnant lacks although they are not removed.
func (c chunkLoad) givenUp() int64 {
	if remnant := c.load.options.Stage.Remnant(c.chunk); remnant != nil {
		return remnant.GivenUp
	}
	return 0
}

// sendKept sends the rows that the table is to get, and accounts for the others.
func (c chunkLoad) sendKept(ctx context.Context, send sender, u upload.Upload, rows io.Reader) (outcome markers.Outcome, leftOut markers.LeftOut, err error) {
	t, filter := c.load, c.newFilter()
	if remnant := t.options.Stage.Remnant(c.chunk); remnant != nil {
		filter.LeaveOutAll(remnant.Absent)
	}
	removals, source := t.view.Removals(), t.options.Stage.OrRemnant(c.chunk)
	if !source.Breakdown(removals).IsWhole() || len(filter.NotToReload) > 0 {
		u.Filter = filter
	}
	filter.Fates = t.options.Stage.ReadFates(ctx, source, t.spec.Layout, removals)
	defer filter.Fates.Close()
	if outcome, err = send(ctx, u, source, rows); err == nil {
		err = filter.Fates.Verify()
	}
	if err == nil {
		leftOut, err = c.recordLeftOut(ctx, filter)
	}
	return outcome, leftOut, err
}
