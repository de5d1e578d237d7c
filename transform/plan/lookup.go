package plan

import (
	"slices"

	"stageload/stage"
	"stageload/stage/ledger"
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
