package lines

import (
	"stageload/loadinfile/markers"
	"stageload/shards"
	"stageload/stage"
	"stageload/stage/specs"
	"stageload/transform/redact"
	"stageload/transform/retrace"
)

// Why a command prints no text of a line.
const (
	textNotKept   = "the job masks, so the stage keeps none; rejects --raw --unmasked reads it from the input"
	textIsOlder   = "it was staged before the job masked, so it is still kept, and --unmasked shows it"
	textIsInInput = "the job masks; --unmasked shows the line as its input has it"

	olderRefusal = "the server's reason may quote its values"
)

// HidesText reports whether lines must go without their text, even those that were staged before the job masked.
func (v Viewer) HidesText() bool { return v.Spec.Masking.HidesText() && !v.Unmasked }

// hidesRow is HidesText for a row. One that was staged later is masked already.
func (v Viewer) hidesRow(id uint64) bool {
	file, _ := shards.SplitID(id)
	return v.HidesText() && file <= v.Spec.Masking.AfterFile
}

// keptReject returns a reject or a skipped line of the stage, as the job may show it.
func (v Viewer) keptReject(kept stage.Reject) Reject {
	r := Reject{Input: kept.URL, Line: kept.Line, Reason: kept.Reason}
	switch {
	case kept.IsMasked:
		r.NoText = textNotKept
	case v.HidesText():
		r.Reason, r.NoText = redact.Reason(&v.Spec, r.Reason), textIsOlder
	default:
		r.Text = string(kept.Raw)
	}
	return r
}

// refusedReject is keptReject for a row that the server refused.
func (v Viewer) refusedReject(row markers.RefusedRow) Reject {
	r := Reject{Input: row.Input, Line: row.Line(), Reason: row.Error, Text: string(row.Text), Table: row.Table}
	if v.hidesRow(row.ID) {
		r.Reason, r.Text, r.NoText = olderRefusal, "", textIsOlder
	}
	return r
}

// hideMasked takes out of a trace what the job masks, or did when the line was staged.
func (v Viewer) hideMasked(r *Trace, then specs.Masking) {
	hides := specs.Masking.IsOn
	if r.Fate == retrace.Rejected || r.Fate == retrace.Skipped {
		hides = specs.Masking.HidesText
		if !v.Unmasked {
			r.Reason = redact.Reason(&v.Spec, r.Reason)
		}
	}
	if r.Fate == fateRefused && v.hidesRow(r.ID) {
		r.Reason = olderRefusal
	}
	if r.Text != nil && !v.Unmasked && (hides(v.Spec.Masking) || hides(then)) {
		r.Text, r.NoText, r.IsMasked = nil, textIsInInput, true
	}
}
