package plan

import (
	"cmp"
	"slices"

	"stageload/stage/ledger"
	"stageload/stage/store"
)

// LogBefore returns the log that was staged last before an input's own under any rotation of its name, or nil.
func (h *History) LogBefore(in ledger.Input) (before *Log) {
	name, own := ParseName(in.URL), cmp.Or(in.From.Origin, in.File)
	logs := h.byLiveURL()[name.LiveURL()]
	if last := h.takenAt(name.LiveURL()); last != nil { // which may be dormant
		logs = append(slices.Clip(logs), h.Log(last.To.Origin))
	}
	for _, log := range logs {
		if log != nil && log.To.Origin < own && !isNewer(log.Version, in.Version) && (before == nil || log.To.Origin > before.To.Origin) {
			before = log
		}
	}
	return before
}

func isNewer(a, b store.Version) bool {
	aTime, aIsKnown := a.Modified()
	bTime, bIsKnown := b.Modified()
	return aIsKnown && bIsKnown && aTime.After(bTime)
}

// IsBefore reports whether a file is, unchanged, a log that was staged before another.
func (h *History) IsBefore(file store.File, other *Log) bool {
	log := h.LogAt(file.URL)
	return log != nil && log.At.Version == file.Version && log.To.Origin < other.To.Origin
}

// groupByLiveURL groups the logs that are not dormant by the path that they were written at.
func (h *History) groupByLiveURL() map[string][]*Log {
	groups := map[string][]*Log{}
	for _, log := range h.recent.logs {
		name := log.name()
		groups[name.LiveURL()] = append(groups[name.LiveURL()], log)
	}
	return groups
}
