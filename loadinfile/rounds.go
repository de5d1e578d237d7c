package loadinfile

import (
	"context"
	"errors"
	"iter"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/markers"
	"stageload/stage"
)

// chunksAlone is how many chunks a table loads with one writer after the server has refused rows, or a wait for a lock has timed out.
const chunksAlone = 64

// loadChunks loads the table's chunks that have no marker, in rounds that each take those staged by then.
func (t *tableLoad) loadChunks(ctx context.Context, lead *writer) error {
	for {
		chunks, end := t.nextRound(ctx)
		if len(chunks) == 0 {
			return end
		}
		if err := t.checkNoNewWithdrawal(ctx, chunks[len(chunks)-1]); err != nil {
			return err
		}
		var err error
		if t.loadsAsWhole(chunks) {
			err = t.loadWhole(ctx, lead, chunks, end)
		} else {
			err = t.loadRound(ctx, lead, chunks)
		}
		if err != nil {
			return err
		}
		if err := t.readDigest(ctx); err != nil {
			return err
		}
	}
}

// nextRound returns the chunks that can be loaded now, and the reason why any further ones cannot.
func (t *tableLoad) nextRound(ctx context.Context) (chunks []stage.TableChunk, end error) {
	for chunk, err := range t.missingChunks(ctx) {
		if err != nil {
			return chunks, err
		}
		if !t.partitions.IsArranged(chunk) {
			return chunks, conn.ErrBusy // it was staged meanwhile, and is for the next attempt
		}
		if len(chunks) > 0 && chunks[0].Number <= t.aloneThrough && chunk.Number > t.aloneThrough {
			break
		}
		chunks = append(chunks, chunk)
	}
	return chunks, nil
}

// missingChunks yields the chunks that are still to be loaded, in order.
func (t *tableLoad) missingChunks(ctx context.Context) iter.Seq2[stage.TableChunk, error] {
	return func(yield func(stage.TableChunk, error) bool) {
		through, digest := t.table.Progress.Through, t.digestSoFar
		for chunk, err := range t.options.Stage.LoadableChunks(ctx, t.view.Summary, t.table.Shard, through.Position) {
			if err == nil && chunk.StageID != t.spec.ID {
				err = errStageReplaced
			}
			if chunk.Number > through.Number {
				digest += chunk.Digest()
			}
			wanted := !t.table.Progress.Has(chunk.Number) && t.skipped[chunk.Number] == nil
			if wanted && t.hasDigest {
				t.digests[chunk.Number] = digest
			}
			if (wanted || err != nil) && !yield(chunk, err) {
				return
			}
		}
	}
}

// loadRound loads some chunks, with several writers if that is safe.
func (t *tableLoad) loadRound(ctx context.Context, lead *writer, chunks []stage.TableChunk) error {
	shared, err := t.mayShare(ctx, lead.session, chunks)
	if err != nil {
		return err
	}
	pool := newWriterPool(t, lead, chunks)
	if shared {
		err = pool.loadTogether(ctx)
	} else {
		err = pool.loadAlone(ctx)
	}
	failed, ok := errors.AsType[chunkError](err)
	if !ok {
		return err
	}
	if errors.Is(err, errSearchLater) {
		t.aloneThrough = failed.chunk.Number + chunksAlone
	}
	if shared && conn.IsConflict(err) {
		t.aloneThrough = failed.chunk.Number + chunksAlone
		t.options.Log.Info("going on with one writer for a while", "table", t.table.Label, "after", err)
		return conn.ErrBusy
	}
	return t.fail(ctx, failed.chunk, err)
}

// mayShare reports whether several writers may load a round's chunks.
func (t *tableLoad) mayShare(ctx context.Context, s *conn.Session, chunks []stage.TableChunk) (bool, error) {
	if len(chunks) == 1 || chunks[0].Number <= t.aloneThrough {
		return false, nil
	}
	var rule markers.OnDuplicate // the one that asks most
	for _, stricter := range []markers.OnDuplicate{markers.UpdateOnDuplicate, markers.ReplaceOnDuplicate} {
		if t.anyGoesBy(stricter, chunks) {
			rule = stricter
		}
	}
	reason, err := t.table.WhyOneWriter(ctx, s, t.spec.Layout, rule)
	if reason != "" && err == nil && t.server.HasSpare() {
		if _, wasTold := t.told.LoadOrStore(reason, true); !wasTold {
			t.options.Log.Info("loading with one writer", "table", t.table.Label, "because", reason)
		}
	}
	return reason == "", err
}
