package plan

import (
	"sync"

	"stageload/stage"
	"stageload/stage/fingerprint"
	"stageload/stage/ledger"
	"stageload/stage/specs"
	"stageload/stage/store"
	"stageload/transform/filename"
	"stageload/transform/pathfield"
)

// History is what a stage knows of its inputs. It is safe for concurrent use.
type History struct {
	isTabular bool
	paths     paths
	lastFile  int
	unsettled []ledger.Outcome
	recorded  map[ledger.FileVersion]*ledger.Outcome // the unsettled, by file
	pending   pending
	removals  ledger.Removals
	recent    *known
	all       func() *known // which wakes the dormant inputs
	byLiveURL func() map[string][]*Log
}

// NewHistory indexes a stage. Its format is tabular if it is one of data files.
func NewHistory(sum *stage.Summary, isTabular bool, pathFields specs.PathFields) *History {
	h := &History{
		isTabular: isTabular, lastFile: sum.LastFile, unsettled: sum.Unsettled, pending: newPending(sum.Pending),
		removals: sum.Removals, paths: paths{pathfield.NewReader(pathFields)},
	}
	h.byLiveURL = sync.OnceValue(h.groupByLiveURL)
	h.recorded = make(map[ledger.FileVersion]*ledger.Outcome, len(h.unsettled))
	for i, o := range h.unsettled {
		h.recorded[o.FileVersion()] = &h.unsettled[i]
	}
	recent := h.newKnown(sum.Inputs, new(known))
	h.recent, h.all = recent, func() *known { return recent }
	recent.dormant = sum.Dormant()
	if recent.dormant == nil {
		return h
	}
	h.all = sync.OnceValue(func() *known { return h.newKnown(recent.dormant.Wake(), recent) })
	if h.mustWake(sum, recent) {
		h.recent = h.all()
	}
	return h
}

// lessWithdrawn returns an outcome as it counts now. A log that was taken back keeps its length and hash, so that it is
// recognised, and loses its rows and sample, so that another file may bring its lines.
func (h *History) lessWithdrawn(o *ledger.Outcome) *ledger.Outcome {
	if !o.Advances() || !h.removals.HasFile(o.File) && (o.Verdict != ledger.GivenUp || !h.removals.HasFile(o.To.Origin)) {
		return o
	}
	withdrawn := *o
	withdrawn.Verdict, withdrawn.Sample = ledger.GivenUp, fingerprint.Sample{Head: o.Sample.Head, Shifted: true}
	withdrawn.To.Rows, withdrawn.To.Rejects, withdrawn.To.Stderr = 0, 0, 0
	return &withdrawn
}

// wasTakenBack reports whether a log was withdrawn after it was staged. It may have grown since.
func (h *History) wasTakenBack(log *Log) bool { return h.removals.HasFile(log.To.Origin) }

// IsWithdrawn reports whether the input with a file number is withdrawn.
func (h *History) IsWithdrawn(file int) bool { return h.removals.HasFile(file) }

// isData reports whether a file is a delivery of rows, which another may rightly repeat. The lines
// of a log are events, so they come only once; and a log may be written in a tabular format.
func (h *History) isData(url string) bool {
	return h.isTabular && (filename.IsParquet(url) || !filename.Parse(url).IsLikeLog())
}

// Knows reports whether a file has nothing new, going by its URL and version alone.
func (h *History) Knows(file store.File) bool {
	if h.recent.last[file.URL] == nil && h.recent.dormant.Has(stage.SettledKey(ledger.FileVersion{URL: file.URL, Version: file.Version})) &&
		!h.mayBeOutdatedCopy(file.URL) {
		return true
	}
	last := h.lastAt(file.URL)
	return last != nil && last.IsSettled() && last.Version == file.Version && !h.isOutdatedCopy(last)
}

// isOutdatedCopy reports whether a file was taken for a copy before the job read the values of its path that tell it apart.
func (h *History) isOutdatedCopy(o *ledger.Outcome) bool {
	if o.Verdict != ledger.Copy {
		return false
	}
	if key := h.paths.key(o.URL); key == "" || key == ledger.PathValuesKey(o.PathValues) {
		return false
	}
	original := h.Log(o.From.Origin)
	return original == nil || h.paths.kinshipWith(o.URL, original) == otherValues
}

// mayBeOutdatedCopy is isOutdatedCopy for a dormant input, as far as its keys tell.
func (h *History) mayBeOutdatedCopy(url string) bool {
	if !h.paths.IsUsed() || !h.recent.dormant.Has(stage.CopyKey(url, nil)) {
		return false
	}
	values, _ := h.paths.Values(url) // a path without values tells nothing apart
	return !h.recent.dormant.Has(stage.CopyKey(url, values))
}

// IsRetried reports whether the last look at a path left it unsettled, and gave no lines.
func (h *History) IsRetried(url string) bool {
	last := h.lastAt(url)
	return last != nil && last.IsUnsettled() && !last.Taken()
}

// hasSeenLive reports whether the live file of a name was an input of an earlier batch, and in order.
func (h *History) hasSeenLive(name filename.Name) bool {
	last := h.lastAt(name.LiveURL())
	return last != nil && last.Verdict != ledger.SetAside
}

// Excluded returns the outcome of a planned input that a later run's --exclude leaves out. That
// settles nothing, so one that was unsettled stays so.
func (h *History) Excluded(in ledger.Input) ledger.Outcome {
	if last := h.lastAt(in.URL); last != nil && last.Verdict == ledger.SetAside {
		kept := *last
		kept.Input = in
		return kept
	}
	if h.IsRetried(in.URL) || in.Piece.Number > 1 {
		return in.Judged(ledger.Waiting, "a run with --exclude left it out")
	}
	return in.Judged(ledger.LeftOut, "a run with --exclude left it out")
}
