package job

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

// hidesOlder reports whether lines that were staged before a job masked must go without their text too.
func (j *Job) hidesOlder(spec specs.Spec) bool { return spec.Masking.HidesText() && !j.Unmasked }

// hidesRow is hidesOlder for a row. One that was staged later is masked already.
func (j *Job) hidesRow(spec specs.Spec, id uint64) bool {
	file, _ := shards.SplitID(id)
	return j.hidesOlder(spec) && file <= spec.Masking.AfterFile
}

// keptReject returns a reject or a skipped line of the stage, as the job may show it.
func (j *Job) keptReject(spec specs.Spec, kept stage.Reject) Reject {
	r := Reject{Input: kept.URL, Line: kept.Line, Reason: kept.Reason}
	switch {
	case kept.IsMasked:
		r.NoText = textNotKept
	case j.hidesOlder(spec):
		r.Reason, r.NoText = redact.Reason(&spec, r.Reason), textIsOlder
	default:
		r.Text = string(kept.Raw)
	}
	return r
}

// refusedReject is keptReject for a row that the server refused.
func (j *Job) refusedReject(spec specs.Spec, row markers.RefusedRow) Reject {
	r := Reject{Input: row.Input, Line: row.Line(), Reason: row.Error, Text: string(row.Text), Table: row.Table}
	if j.hidesRow(spec, row.ID) {
		r.Reason, r.Text, r.NoText = olderRefusal, "", textIsOlder
	}
	return r
}

// hideMasked takes out of a trace what the job masks, or did when the line was staged.
func (j *Job) hideMasked(r *TraceResult, spec specs.Spec, then specs.Masking) {
	hides := specs.Masking.IsOn
	if r.Fate == retrace.Rejected || r.Fate == retrace.Skipped {
		hides = specs.Masking.HidesText
		if !j.Unmasked {
			r.Reason = redact.Reason(&spec, r.Reason)
		}
	}
	if r.Fate == fateRefused && j.hidesRow(spec, r.ID) {
		r.Reason = olderRefusal
	}
	if r.Text != nil && !j.Unmasked && (hides(spec.Masking) || hides(then)) {
		r.Text, r.NoText, r.IsMasked = nil, textIsInInput, true
	}
}
