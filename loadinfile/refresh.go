package loadinfile

import (
	"context"
	"fmt"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/inspect"
	"stageload/loadinfile/markers"
	"stageload/loadinfile/shadow"
	"stageload/loadinfile/target"
)

// isRefreshAhead reports whether another Load will follow the refresh that is being staged, which outdates all work until then.
func (l *Loader) isRefreshAhead(ctx context.Context) (bool, error) {
	if !l.Options.Growing {
		return false, nil
	}
	sum, err := l.Options.Stage.Read(ctx)
	return err == nil && sum.Refreshes.Open != nil, err
}

// keepShadows makes the shadows that the current refresh needs, and swaps them in once all are whole. It comes after the
// ledger is recorded, so that recover knows of every refresh that a table does.
func (l *Loader) keepShadows(ctx context.Context, schemas target.Schemas) error {
	var keepers []shadow.Keeper
	for _, schema := range schemas {
		k := shadow.Keeper{Schema: schema, View: l.checker.View(), LoaderID: l.id}
		if err := k.Prepare(ctx, l.Options.selects, l.Options.Reset); err != nil {
			return schema.DB.Locate(err)
		}
		keepers = append(keepers, k)
	}
	if maySwap, err := l.maySwap(ctx, schemas); !maySwap {
		return err
	}
	// The databases are swapped as close together as can be.
	for _, step := range []func(context.Context, shadow.Keeper) error{holdShadows, l.swapShadows, finishRefreshes} {
		for _, k := range keepers {
			if err := step(ctx, k); err != nil {
				return k.Schema.DB.Locate(err)
			}
		}
	}
	return nil
}

func holdShadows(ctx context.Context, k shadow.Keeper) error { return k.Hold(ctx) }

func (l *Loader) swapShadows(ctx context.Context, k shadow.Keeper) error {
	swapped, err := k.Swap(ctx)
	l.tally.addReplaced(swapped)
	return err
}

func finishRefreshes(ctx context.Context, k shadow.Keeper) error {
	for _, t := range k.Schema.Tables {
		if err := k.Finish(ctx, t); err != nil {
			return err
		}
	}
	return nil
}

// maySwap reports whether there is a shadow, and every table has all of the current refresh and its indexes, in its shadow or in itself.
func (l *Loader) maySwap(ctx context.Context, schemas target.Schemas) (bool, error) {
	sum, hasShadow := l.checker.View().Summary, false
	for _, schema := range schemas {
		for _, t := range schema.Tables {
			isPartial := t.IsShadow() && (t.Progress.Unbroken.Chunks < sum.Loadable(t.Shard).Chunks || t.NeedsIndexing(schema.Spec.Layout))
			if isPartial || t.AwaitsShadow(sum.Refreshes.Current) {
				return false, nil
			}
			hasShadow = hasShadow || t.IsShadow()
		}
	}
	if !hasShadow {
		return false, nil
	}
	var refused int64
	for _, schema := range schemas {
		for _, t := range schema.Tables {
			if err := l.checkNoneGivenUp(ctx, schema, t); err != nil {
				return false, schema.DB.Locate(err)
			}
			outcome, err := markers.TotalOutcome(ctx, schema.Session, t.Claim)
			if err != nil {
				return false, schema.DB.Locate(err)
			}
			refused += outcome.Refused
		}
	}
	if refused > 0 && refused == sum.Refreshes.Current.Staged().Rows {
		return false, fmt.Errorf("%w: all those of the refresh, so no table is replaced; stageload rejects --dsn DSN shows why", conn.ErrBadRows)
	}
	return true, nil
}

// checkNoneGivenUp refuses a shadow that has all its markers, but has done without some rows.
func (l *Loader) checkNoneGivenUp(ctx context.Context, schema *target.Schema, t *target.Table) error {
	givenUp, err := inspect.GivenUp(ctx, schema, l.checker.View(), t)
	if err != nil || !t.IsShadow() || len(givenUp)+len(t.Lost) == 0 {
		return err
	}
	return schema.DB.Refuse(fmt.Sprintf("rows of the refresh of %s were given up, so no table is replaced; run with --replace-table on a new export", t.LiveName()))
}

// tellOfShadows says why a load that has done all its work ends before the swap.
func (l *Loader) tellOfShadows(schemas target.Schemas) {
	for _, schema := range schemas {
		for _, t := range schema.Tables {
			if t.AwaitsSwap(l.checker.View().Summary.Refreshes.Current) {
				l.warnOnce("no table is replaced yet; the load that completes the last shadow and its indexes swaps them all in")
				return
			}
		}
	}
}
