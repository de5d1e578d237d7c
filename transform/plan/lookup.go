package plan

import (
	"cmp"
	"slices"

	"stageload/stage"
	"stageload/stage/ledger"
	"stageload/stage/store"
	"stageload/transform/filename"
)

// LogsWithRowsAt returns the logs with staged lines that were last staged or seen at a URL which passes a test, oldest first.
func (h *History) LogsWithRowsAt(matches func(url string) bool) []*Log {
	return slices.DeleteFunc(slices.Clone(h.all().logs), func(log *Log) bool { return !log.HasRows() || !matches(log.URL) && !matches(log.At.URL) })
}

// LogsLastSeenAt returns the logs with staged lines that were last seen at a URL, oldest first.
func (h *History) LogsLastSeenAt(url string) []*Log {
	return slices.DeleteFunc(slices.Clone(h.about(stage.URLKey(url)).index().allByURL[url]), func(log *Log) bool { return !log.HasRows() })
}

// Recognise returns the log that a file is, under any name and grown or not, or nil.
func (h *History) Recognise(probe Probe) *Log {
	j := newJudge(h, Findings{Probes: []Probe{probe}, Listed: func(string) bool { return false }})
	if o := j.decide(probe, j.bestPair(probe)); o.Verdict == "" || o.Verdict == ledger.Known {
		return h.Log(o.From.Origin)
	}
	return nil
}

// Deliveries returns the paths of the data files whose rows are staged and not withdrawn, oldest first.
func (h *History) Deliveries() (urls []string) {
	for _, log := range h.all().logs {
		if log.HasRows() && h.isData(log.URL) {
			urls = append(urls, log.URL)
		}
	}
	return urls
}

// DeliveriesOf returns the paths of the data files that a plan would stage, in that order.
func (h *History) DeliveriesOf(plan Plan) (urls []string) {
	for _, part := range plan.Parts {
		for _, in := range part {
			if h.isData(in.URL) {
				urls = append(urls, in.URL)
			}
		}
	}
	return urls
}

// LastOutline returns the outline of the log that was last staged under a file's live name, or "". A nil history has none.
func (h *History) LastOutline(url string) string {
	if h == nil {
		return ""
	}
	name := filename.Parse(url)
	if last := h.takenAt(name.LiveURL()); last != nil {
		return last.Outline
	}
	return ""
}

// LogBefore returns the log that was staged last before an input's own under any rotation of its name, or nil.
func (h *History) LogBefore(in ledger.Input) (before *Log) {
	name, own := filename.Parse(in.URL), cmp.Or(in.From.Origin, in.File)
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
