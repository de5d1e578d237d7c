package target

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"strings"

	"stageload/loadinfile/catalog"
	"stageload/loadinfile/conn"
	"stageload/loadinfile/markers"
	"stageload/stage"
	"stageload/stage/chunk"
)

// While a refresh fills a table's shadow, the table's Name and Info are the shadow's, since that has the rows
// which its markers count. Package shadow has the order of the steps.

// LiveName returns the name by which readers know the table.
func (t *Table) LiveName() string { return cmp.Or(t.liveName, t.Name) }

// ShadowName returns the name of the table's shadow. It is the same in each refresh, so that privileges can be granted on it.
func (t *Table) ShadowName() string { return derivedName("stageload_new_", t.LiveName()) }

// OldName returns the name that the table has from its swap until it is dropped.
func (t *Table) OldName() string { return derivedName("stageload_old_", t.LiveName()) }

// derivedName leaves room within 64 characters for the "_chk_" and the number that MySQL adds to name a constraint.
func derivedName(prefix, table string) string {
	const longest, hashLength = 40, 16
	if letters := []rune(table); len(letters) > longest {
		hasher := chunk.NewHasher()
		hasher.Add([]byte(strings.ToLower(table)))
		table = string(letters[:longest-hashLength]) + "_" + hasher.Sum()[:hashLength]
	}
	return prefix + table
}

// IsShadow reports whether Name is the shadow's.
func (t *Table) IsShadow() bool { return t.liveName != "" }

// AwaitsShadow reports whether a refresh, which may be nil, has yet to make the table's shadow. Until
// then its markers are of no account.
func (t *Table) AwaitsShadow(current *stage.Refresh) bool {
	switch {
	case current == nil:
		return false
	case !t.isAt(current) || t.Refresh.Step == markers.Planned:
		return true
	default: // A table that is swapped in and has lost markers gets all its rows anew.
		return !t.IsShadow() && t.Progress.Unbroken.Chunks < current.Before[t.Shard].Chunks+current.Tables[t.Shard].Chunks
	}
}

// AwaitsSwap reports whether readers have yet to see the rows of a refresh, which may be nil.
func (t *Table) AwaitsSwap(current *stage.Refresh) bool {
	return t.AwaitsShadow(current) || t.IsShadow()
}

// IsAheadOf reports whether the table has got to a refresh that a stage lacks, given its current one or nil.
func (t *Table) IsAheadOf(current *stage.Refresh) bool {
	return t.Refresh.Exists() && (current == nil || t.Refresh.FirstBatch >= current.First && !t.isAt(current))
}

func (t *Table) isAt(r *stage.Refresh) bool {
	return t.Refresh.FirstBatch == r.First && t.Refresh.Nonce == r.Nonce
}

// SetRefresh notes the step that a table has got to under its claim, which may be zero, and points it at the rows of that claim.
func (schema *Schema) SetRefresh(t *Table, r markers.Refresh) {
	name, shadow := t.LiveName(), t.ShadowName()
	t.Refresh, t.Name, t.liveName = r, name, ""
	if r.Step == markers.Filling {
		t.Name, t.liveName = shadow, name
	}
	if r.Exists() {
		t.LastRefresh, t.Previous = r, markers.Claim{}
	}
	t.Info = schema.Catalog[schema.Session.Fold(t.Name)]
}

// Leftover returns the name of the table's shadow or its old table, if a refresh may have left one, and otherwise "".
func (t *Table) Leftover() string {
	switch t.LastRefresh.Step {
	case markers.Planned, markers.Filling:
		return t.ShadowName()
	case markers.Swapped:
		return t.OldName()
	default:
		return ""
	}
}

// ReadShadows brings the catalog up to date for some tables, their shadows and their old tables.
func (schema *Schema) ReadShadows(ctx context.Context, tables []*Table) error {
	var names []string
	for _, t := range tables {
		names = append(names, t.LiveName(), t.ShadowName(), t.OldName())
	}
	if len(names) == 0 {
		return nil
	}
	found, err := catalog.ReadTables(ctx, schema.Session, names...)
	if err != nil {
		return err
	}
	for _, name := range names {
		delete(schema.Catalog, schema.Session.Fold(name))
	}
	maps.Copy(schema.Catalog, found)
	return nil
}

// readRefreshes finds out how far each table's last refresh has got. It returns ErrChanged if one began after the claims were read.
func (schema *Schema) readRefreshes(ctx context.Context) error {
	if !schema.Has(markers.RefreshesTable.Name) || !schema.Has(markers.ClaimsTable) {
		return nil
	}
	last, err := markers.LastRefreshes(ctx, schema.Session)
	if markers.IsUnreadable(err) {
		return nil // CheckSeesRefreshes refuses that where it matters.
	} else if err != nil {
		return err
	}
	var unfinished []*Table
	for _, t := range schema.Tables {
		t.LastRefresh = last[schema.Session.Fold(t.Name)]
		if t.LastRefresh.Task == schema.Spec.Task && t.LastRefresh.Claim > t.Claim.ID {
			return ErrChanged
		}
		if t.LastRefresh.IsUnfinished() {
			unfinished = append(unfinished, t)
		}
	}
	if err := schema.ReadShadows(ctx, unfinished); err != nil {
		return err
	}
	for _, t := range schema.Tables {
		t.LastRefresh.Step = schema.trueStep(t)
		if t.LastRefresh.Claim == t.Claim.ID && t.Claim.StageID == schema.Spec.ID {
			schema.SetRefresh(t, t.LastRefresh)
		}
	}
	return nil
}

// trueStep corrects the record by the tables that exist.
func (schema *Schema) trueStep(t *Table) markers.RefreshStep {
	switch {
	case t.LastRefresh.Step != markers.Filling:
		return t.LastRefresh.Step
	case !schema.Has(t.ShadowName()) && schema.Has(t.OldName()):
		return markers.Swapped
	case !schema.Has(t.ShadowName()) || !schema.Has(t.Name): // Someone has dropped it.
		return markers.Planned
	default:
		return markers.Filling
	}
}

// CheckSeesRefreshes refuses a user who could not tell which refresh a table holds, if the stage has any.
func (schema *Schema) CheckSeesRefreshes(ctx context.Context, sum *stage.Summary, t *Table) error {
	if sum.Refreshes.Current == nil || t.LastRefresh.Exists() {
		return nil
	}
	denied, err := schema.IsDenied(ctx, SelectProbe, markers.RefreshesTable.Name)
	if denied {
		return schema.DB.Refuse("cannot read " + markers.RefreshesTable.Name + ": " + schema.Session.LacksInDatabase("SELECT").Error())
	}
	return err
}

// DespiteSwaps runs a look at the databases that takes no locks again, if a refresh has moved its tables meanwhile.
func DespiteSwaps(look func() error) (err error) {
	const mostLooks = 10
	for range mostLooks {
		if err = look(); !errors.Is(err, ErrChanged) && !conn.IsCode(err, conn.CodeNoSuchTable) {
			break
		}
	}
	return err
}

// CheckStillClaimed returns ErrChanged if the rows that a table seems to lack may have been swapped out since its claim was read.
func CheckStillClaimed(ctx context.Context, schema *Schema, t *Table) error {
	holds, err := markers.IsCurrent(ctx, schema.Session, schema.Spec.Task, t.Claim)
	if err == nil && !holds {
		return ErrChanged
	}
	return err
}
