package shadow

import (
	"context"
	"fmt"
	"strings"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/markers"
	"stageload/loadinfile/target"
)

// Hold keeps other loaders from the shadows, so that they stay whole until Swap. It refuses one that is outdated,
// as that of a table which this load leaves out may be.
func (k Keeper) Hold(ctx context.Context) error {
	for _, t := range k.shadowed() {
		if err := k.lock(ctx, t); err != nil {
			return err
		}
		if isOutdated, err := k.isOutdated(ctx, t); err != nil {
			return err
		} else if isOutdated {
			return k.Schema.DB.Refuse(t.LiveName() + " has been altered since its shadow was made; run stageload load again for that table, which makes a new one")
		}
	}
	return nil
}

// Swap puts all the database's shadows in the place of their tables at once, and returns how many.
func (k Keeper) Swap(ctx context.Context) (swapped int, err error) {
	s, tables := k.Schema.Session, k.shadowed()
	if len(tables) == 0 {
		return 0, nil
	}
	// Readers queue behind a RENAME that waits, so it soon gives up, and the load tries again.
	if err := s.ShortenLockWaits(ctx); err != nil {
		return 0, err
	}
	var renames []string
	for _, t := range tables {
		if err := k.checkUnaltered(ctx, t); err != nil {
			return 0, fmt.Errorf("swap in the shadow of %s: %w", t.LiveName(), err)
		}
		live := s.DB.Qualify(t.LiveName())
		renames = append(renames, live+" TO "+s.DB.Qualify(t.OldName()), s.DB.Qualify(t.ShadowName())+" TO "+live)
	}
	if err := s.Exec(ctx, "RENAME TABLE "+strings.Join(renames, ", ")); conn.IsConflict(err) {
		return 0, fmt.Errorf("the new rows are loaded, and a long query or an open transaction on the old ones holds up the swap; "+
			"once it has ended, stageload load swaps them in: %w", err)
	} else if err != nil {
		return 0, fmt.Errorf("swap in the shadows: %w", err)
	}
	for _, t := range tables {
		k.Schema.Catalog[s.Fold(t.LiveName())] = t.Info
		t.LastRefresh.Step = markers.Swapped
	}
	return len(tables), s.RestoreLockWaits(ctx)
}

// checkUnaltered is the last look at a table, and returns target.ErrChanged if its shadow is outdated. The search for
// obstacles waits for any ALTER that is under way, which could otherwise end just before the RENAME.
func (k Keeper) checkUnaltered(ctx context.Context, t *target.Table) error {
	s := k.Schema.Session
	obstacle, err := findObstacle(ctx, s, t.LiveName())
	if err != nil {
		return err
	}
	live, err := readDefinition(ctx, s, t.LiveName())
	if err != nil {
		return err
	}
	if obstacle != "" || live.String() != t.Refresh.Definition {
		return target.ErrChanged
	}
	return carrySerial(ctx, s, t, live)
}

// Finish clears away what is left of a table's last refresh, if that is swapped in or another stage has taken the table.
func (k Keeper) Finish(ctx context.Context, t *target.Table) (err error) {
	switch {
	case t.LastRefresh.Step == markers.Swapped:
		err = k.retireOld(ctx, t)
	case t.LastRefresh.IsUnfinished() && !t.Refresh.Exists():
		err = k.dropSuperseded(ctx, t)
	default:
		return nil
	}
	if err == nil {
		err = k.record(ctx, t, markers.Finished, "")
	}
	if err != nil {
		return fmt.Errorf("finish the refresh of %s: %w", t.LiveName(), err)
	}
	return nil
}

func (k Keeper) dropSuperseded(ctx context.Context, t *target.Table) error {
	if err := k.lock(ctx, t); err != nil {
		return err
	}
	return k.Schema.Session.Alter(ctx, "DROP TABLE IF EXISTS "+k.Schema.DB.Qualify(t.ShadowName()))
}

// retireOld drops the old table, and gives the names of its constraints to the new one.
func (k Keeper) retireOld(ctx context.Context, t *target.Table) error {
	s, recorded := k.Schema.Session, t.LastRefresh.Definition
	if err := k.record(ctx, t, markers.Swapped, recorded); err != nil {
		return err
	}
	if err := k.dropOld(ctx, t); err != nil {
		return err
	}
	earlier, err := parseDefinition(recorded)
	if err != nil || !k.Schema.Has(t.LiveName()) {
		return err
	}
	return restoreCheckNames(ctx, s, t.LiveName(), earlier)
}

// dropOld spares an old table that was changed between the last look at it and the RENAME.
func (k Keeper) dropOld(ctx context.Context, t *target.Table) error {
	s := k.Schema.Session
	old, err := readDefinition(ctx, s, t.OldName())
	if conn.IsCode(err, conn.CodeNoSuchTable) {
		return nil
	} else if err != nil {
		return err
	}
	obstacle, err := findObstacle(ctx, s, t.OldName())
	if err != nil {
		return err
	}
	drop := "DROP TABLE " + s.DB.Qualify(t.OldName())
	if obstacle != "" || old.String() != t.LastRefresh.Definition {
		return s.DB.Refuse(fmt.Sprintf("%s has its new rows, but it was altered, or got a trigger or a foreign key, in the instant of the swap, "+
			"and only the old table has that change; make the change to %[1]s again, and run %s", t.LiveName(), drop))
	}
	return s.Alter(ctx, drop)
}
