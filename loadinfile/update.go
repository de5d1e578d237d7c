package loadinfile

import (
	"context"
	"slices"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/markers"
	"stageload/loadinfile/upload/upsert"
	"stageload/stage"
)

// readReferrers reads the foreign keys that an update could set off, if any chunk may go by that rule.
func (t *tableLoad) readReferrers(ctx context.Context, s *conn.Session) (err error) {
	isUpdate := func(r stage.RuleRange) bool { return r.Rule.Name == markers.UpdateOnDuplicate.String() }
	if t.options.OnDuplicate == markers.UpdateOnDuplicate || slices.ContainsFunc(t.rules.Ranges, isUpdate) || t.spec.InputFormat.IsServed {
		t.referrers, err = upsert.ReadReferrers(ctx, s, t.table, t.spec.Layout)
	}
	return err
}

// prepareUpsert comes before the chunk's transaction. It returns nil unless the chunk goes by --on-duplicate update.
func (c chunkLoad) prepareUpsert(ctx context.Context) (*upsert.Upsert, error) {
	t, columns := c.load, c.chunk.Manifest.Columns
	if t.ruleFor(c.chunk) != markers.UpdateOnDuplicate {
		return nil, nil
	}
	u := &upsert.Upsert{Table: t.table, Staged: columns, Referrers: t.referrers}
	if layout := t.spec.Layout; !layout.KeyHasID() && !t.table.HasExactKey(layout) {
		u.Key = layout.PrimaryKey
	}
	if !t.options.OverwriteAbsent {
		u.Absent = upsert.FindAbsent(c.chunk.Manifest, t.view.Summary.Spec.Sources)
	}
	if c.whole != nil { // which has made the temporary table
		return u, nil
	}
	return u, upsert.CreateIncoming(ctx, c.session, t.table.Info, columns)
}
