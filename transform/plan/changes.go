package plan

import (
	"fmt"

	"stageload/stage/ledger"
	"stageload/transform/filename"
)

// onChangeHint ends the note on a known file that is set aside because it has changed.
const onChangeHint = ". Or pass --on-change add to load it whole as a new delivery, or --on-change replace to load it in place of the earlier version"

// HasDelivered reports whether a path has given rows that are not withdrawn, so that a file there can be a change.
func (h *History) HasDelivered(url string) bool { return h.earlierVersion(url) != nil }

// earlierVersion returns the log that a changed file at a path would be a version of, or nil. A log
// that has been rotated is none, but a data file is held against the last delivery even after that was archived.
func (h *History) earlierVersion(url string) *Log {
	if url == filename.Stdin {
		return nil
	}
	if log := h.LogAt(url); log != nil && log.HasRows() {
		return log
	}
	taken := h.takenAtOrUncompressed(url)
	if taken == nil {
		return nil
	}
	log := h.Log(taken.To.Origin)
	if log == nil || !log.HasRows() || !h.isData(url) && log.At.URL != url && !isBackup(log.At.URL) {
		return nil
	}
	return log
}

// settleChange returns the outcome that --on-change gives a file, which has had one by the usual rules: case "changed".
func (j *judge) settleChange(probe Probe, best *pair, usual ledger.Outcome) ledger.Outcome {
	if j.onChange == ledger.FailOnChange {
		return usual
	}
	if moved, holder := j.movedVersion(probe.URL); moved != nil && j.isChange(best, moved, usual) {
		return j.settleMoved(probe, best, moved, holder, usual)
	}
	earlier := j.history.earlierVersion(probe.URL)
	if earlier == nil || !j.isChange(best, earlier, usual) || j.rotated[earlier] != "" {
		return usual
	}
	in := probe.Input
	in.Replaces, in.OnChange = earlier.To.Origin, j.onChange
	return ledger.Outcome{Input: in}
}

// isChange reports whether a file is another version of what its path has had, and neither that grown, nor some other staged file.
func (j *judge) isChange(best *pair, earlier *Log, usual ledger.Outcome) bool {
	switch {
	case best == nil:
		return true
	case best.log == earlier:
		return usual.Verdict == ledger.SetAside
	case !best.samePath && best.log.firstURL() != best.file.URL:
		return false
	case j.history.isSuperseded(best.log.To.Origin):
		// The path has gone back to a version that was replaced.
		return best.samePath
	default:
		// A version that the user has withdrawn stays so.
		return usual.Verdict == ledger.SetAside && best.log.HasRows() && (best.samePath || j.history.isData(best.file.URL))
	}
}

// isVersion reports whether a log is an earlier version of the input, whose lines --on-change lets it repeat.
func (o *overlap) isVersion(log *sampled) bool {
	return o.in.OnChange != ledger.FailOnChange && log.To.Origin == o.in.Replaces || o.in.OnChange == ledger.AddOnChange && log.At.URL == o.in.URL
}

// succession is what the lines of an input show it to be, to the earlier version that it may replace.
type succession int

const (
	followsIt   succession = iota // it is the next log or delivery, and both stay
	supersedes                    // it takes the other's place
	mayDoEither                   // a person must say
)

// succession never takes a rotation for an edit. A log must keep most of the earlier one's lines to supersede it.
// A data file need keep none, unless the earlier one was archived, or grew as a log does.
func (o *overlap) succession() succession {
	log := o.earlier
	if o.in.OnChange != ledger.ReplaceOnChange || log == nil {
		return followsIt
	}
	url := o.in.URL
	isOverwritten := o.history.isData(url) && filename.Parse(url).Count == 0 && log.firstURL() == url && (log.At.URL == url || isBackup(log.At.URL))
	var e evidence
	for shared := range o.shared {
		if shared.To.Origin == o.in.Replaces {
			e = o.weigh(shared)
		}
	}
	switch {
	case isOverwritten && !log.hasGrown(), e.shared >= 2 && 2*e.shared > e.sampled:
		return supersedes
	case isOverwritten || e.shared > 0 || log.lacksSample():
		return mayDoEither
	default:
		return followsIt
	}
}

// unsureChange sets aside an input that may be a new version of a log, or the next one after a rotation.
func unsureChange(in ledger.Input) ledger.Outcome {
	o := setAsideForUser(in, fmt.Sprintf("it keeps too few lines of file %d to tell a new version from the next log after a rotation. "+
		"If it is a new version, run stageload withdraw --file %[1]d first; if both are to stay, load it with --on-change add", in.Replaces))
	o.RepeatsLog = in.Replaces
	return o
}
