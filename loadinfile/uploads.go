package loadinfile

import (
	"context"

	"stageload/loadinfile/markers"
	"stageload/loadinfile/target"
	"stageload/stage"
	"stageload/stage/ledger"
	"stageload/stage/specs"
)

// An upload's chunks go by its own statement, whichever command loads them. One that failed would hold up
// every later upload, and its client could not undo the other shards. So no number of refused rows fails it.

// uploadRule returns the rule for duplicates that a chunk's upload has, if it is of one.
func uploadRule(c stage.TableChunk) (rule markers.OnDuplicate, isUpload bool) {
	in := c.Manifest.Inputs[0]
	rule, err := markers.ParseOnDuplicate(in.Upload.OnDuplicate)
	return rule, in.IsUpload() && err == nil
}

// refusedRowsLimit reports whether the table leaves out rows that the server refuses, and how many.
func (t *tableLoad) refusedRowsLimit() (limit ledger.RejectLimit, skips bool) {
	if t.spec.InputFormat.IsServed {
		return ledger.RejectLimit{Percent: 100}, true
	}
	if t.table.IsShadow() {
		return t.options.MaxRejects.InRefresh(), t.options.SkipBadRows
	}
	return t.options.MaxRejects, t.options.SkipBadRows
}

// UploadOutcome is what became of an upload's rows in all the tables, other than being stored.
type UploadOutcome struct {
	markers.Outcome
	// FirstRefused has each table's refused rows with the lowest line numbers.
	FirstRefused []markers.RefusedRow
}

// ReadUploadOutcome adds up the markers of an upload that is loaded, and lists so many refused rows of each table.
func (l *Loader) ReadUploadOutcome(ctx context.Context, spec specs.Spec, batch, listed int) (all UploadOutcome, err error) {
	err = l.newRetrier().Do(ctx, func() error {
		all = UploadOutcome{}
		return target.EachTable(ctx, spec, l.Options.Databases, func(schema *target.Schema, t *target.Table) error {
			outcome, err := markers.BatchOutcome(ctx, schema.Session, t.Claim, batch)
			all.Add(outcome)
			if err != nil || outcome.Refused == 0 {
				return err
			}
			return markers.EachRefusedRowOfBatch(ctx, schema.Session, t.Claim, batch, listed, func(r markers.RefusedRow) error {
				r.Table = t.Label
				all.FirstRefused = append(all.FirstRefused, r)
				return nil
			})
		})
	})
	return all, err
}
