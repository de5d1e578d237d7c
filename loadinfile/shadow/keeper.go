package shadow

import (
	"context"
	"fmt"
	"slices"
	"time"

	"stageload/loadinfile/loss"
	"stageload/loadinfile/markers"
	"stageload/loadinfile/target"
	"stageload/stage"
)

// Keeper makes, swaps in and clears away the shadows of one database that has passed the checks.
type Keeper struct {
	Schema *target.Schema
	// View is the stage as the checks saw it.
	View     *loss.View
	LoaderID string
}

// lockWait is how long to wait for another loader to let go of a table.
const lockWait = 5 * time.Second

// Prepare finishes the refreshes that are swapped in, and gives a new shadow to each of the selected tables that needs one.
// With reset that includes those which have lost rows.
func (k Keeper) Prepare(ctx context.Context, selects func(*target.Table) bool, reset bool) error {
	var due []*target.Table
	for _, t := range k.Schema.Tables {
		if err := k.Finish(ctx, t); err != nil {
			return err
		}
		if k.View.Summary.Refreshes.Current == nil || !selects(t) {
			continue
		}
		if isOutdated, err := k.isOutdated(ctx, t); err != nil {
			return err
		} else if isOutdated || t.AwaitsShadow(k.View.Summary.Refreshes.Current) || reset && (len(t.Lost) > 0 || t.Diverged) {
			due = append(due, t)
		}
	}
	if len(due) == 0 {
		return nil
	}
	if !k.Schema.Has(markers.RefreshesTable.Name) {
		if err := markers.RefreshesTable.Create(ctx, k.Schema.Session); err != nil {
			return err
		}
	}
	for _, t := range due {
		if err := k.renew(ctx, t); err != nil {
			return fmt.Errorf("make the shadow of %s: %w", t.LiveName(), err)
		}
	}
	if err := k.Schema.ReadShadows(ctx, due); err != nil {
		return err
	}
	for _, t := range due {
		k.Schema.SetRefresh(t, t.Refresh)
	}
	return nil
}

// isOutdated reports whether a table has been altered since its shadow was made.
func (k Keeper) isOutdated(ctx context.Context, t *target.Table) (bool, error) {
	if !t.IsShadow() {
		return false, nil
	}
	live, err := readDefinition(ctx, k.Schema.Session, t.LiveName())
	return live.String() != t.Refresh.Definition, err
}

// lock keeps loaders from a table and its shadow, until the session ends.
func (k Keeper) lock(ctx context.Context, t *target.Table) error {
	for _, name := range []string{t.LiveName(), t.ShadowName()} {
		if err := k.Schema.Session.Locks().LockTable(ctx, name, lockWait); err != nil {
			return err
		}
	}
	return nil
}

// record adds a step to a table's last refresh.
func (k Keeper) record(ctx context.Context, t *target.Table, step markers.RefreshStep, definition string) error {
	r := t.LastRefresh
	r.Step, r.Definition = step, definition
	if err := markers.RecordRefresh(ctx, k.Schema.Session, t.LiveName(), r, k.LoaderID); err != nil {
		return err
	}
	t.LastRefresh = r
	if t.Refresh.Claim == r.Claim {
		k.Schema.SetRefresh(t, r)
	}
	return nil
}

// renew starts the current refresh from its first chunk, in an empty shadow and under a new claim.
func (k Keeper) renew(ctx context.Context, t *target.Table) error {
	if err := k.lock(ctx, t); err != nil {
		return err
	}
	if err := k.Schema.DropSides(ctx, t); err != nil {
		return err
	}
	if err := k.claim(ctx, t); err != nil {
		return err
	}
	live, err := create(ctx, k.Schema.Session, t)
	if err != nil {
		return err
	}
	// An earlier shadow may have been dropped while it lacked indexes.
	if err := markers.ForgetDroppedIndexes(ctx, k.Schema.Session, t.ShadowName(), k.LoaderID); err != nil {
		return err
	}
	t.DroppedIndexes, t.Lost, t.Diverged = nil, nil, false
	return k.record(ctx, t, markers.Filling, live.String())
}

// claim commits a new claim together with its first step, and with the marker for all the chunks that it replaces.
func (k Keeper) claim(ctx context.Context, t *target.Table) error {
	s, spec, current := k.Schema.Session, k.Schema.Spec, k.View.Summary.Refreshes.Current
	last, digest, err := k.lastReplaced(ctx, t)
	if err != nil {
		return err
	}
	if err := s.Exec(ctx, "BEGIN"); err != nil {
		return err
	}
	t.Claim = markers.Claim{Table: s.Fold(t.LiveName()), StageID: spec.ID, StageURL: k.View.Stage.URL, Position: k.Schema.Position}
	if err := markers.InsertClaim(ctx, s, spec.Task, &t.Claim); err != nil {
		return err
	}
	k.Schema.SetRefresh(t, markers.Refresh{Claim: t.Claim.ID, Task: spec.Task, FirstBatch: current.First, Nonce: current.Nonce, Replaced: current.Before[t.Shard]})
	if err := k.record(ctx, t, markers.Planned, ""); err != nil {
		return err
	}
	if last.Number > 0 {
		if err := markers.InsertReplaced(ctx, s, t.Claim, last, t.Refresh.Replaced, markers.Notes{Loader: k.LoaderID, Digest: digest}); err != nil {
			return err
		}
	}
	if t.Progress, err = markers.ReadProgress(ctx, s, t.Claim); err != nil {
		return err
	}
	return s.Commit(ctx)
}

// lastReplaced returns a table's last chunk before the current refresh, and the digest up to it. Both are zero if it has none.
func (k Keeper) lastReplaced(ctx context.Context, t *target.Table) (last stage.TableChunk, digest stage.Digest, err error) {
	sum, from := k.View.Summary, t.Progress.Through.Position
	number := sum.Refreshes.Current.Before[t.Shard].Chunks
	if number == 0 {
		return last, 0, nil
	}
	if t.Diverged || from.Number > number {
		from = stage.Position{}
	}
	for c, err := range k.View.Stage.Chunks(ctx, t.Shard, from) {
		if err != nil {
			return last, 0, err
		}
		last = c
		if c.Number == number {
			break
		}
	}
	digest, err = k.View.Stage.DigestThrough(ctx, sum, t.Shard, last.Position)
	return last, digest, err
}

// shadowed returns the tables that have a shadow to swap in.
func (k Keeper) shadowed() []*target.Table {
	return slices.DeleteFunc(slices.Clone(k.Schema.Tables), func(t *target.Table) bool { return !t.IsShadow() })
}
