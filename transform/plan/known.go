package plan

import (
	"maps"
	"slices"

	"stageload/stage"
	"stageload/stage/ledger"
	"stageload/transform/filename"
)

// A history starts with only the inputs that are not dormant, and wakes the others at the first
// question that has one of their keys. So every answer is the one that all inputs would give, and
// a run that concerns no old input does not pay for them.

// known is some of a stage's inputs, from one on to the last, and the logs that they make.
type known struct {
	// dormant are the inputs before them.
	dormant  *stage.DormantInputs
	outcomes []*ledger.Outcome
	last     map[string]*ledger.Outcome // by URL
	taken    map[string]*ledger.Outcome // by URL, the last that gave lines
	logs     []*Log                     // oldest first
	past     []*ledger.Outcome          // earlier states of data files that have gone on under other names
	byOrigin map[int]*Log
	// superseded has, for the origin of each log that a new version has replaced, the URL of that.
	superseded map[int]string
	index      func() *logIndex // built when the first file needs it
}

// newKnown takes in some inputs, and after them those of later. It keeps later's logs, which are told apart by their addresses.
func (h *History) newKnown(inputs []ledger.Outcome, later *known) *known {
	n := len(inputs) + len(later.outcomes)
	k := &known{
		last: make(map[string]*ledger.Outcome, n), taken: make(map[string]*ledger.Outcome, n),
		byOrigin: make(map[int]*Log, n), superseded: map[int]string{},
	}
	for i := range inputs {
		k.outcomes = append(k.outcomes, h.lessWithdrawn(&inputs[i]))
	}
	k.outcomes = append(k.outcomes, later.outcomes...)
	for _, o := range k.outcomes {
		k.add(o)
	}
	maps.Copy(k.byOrigin, later.byOrigin)
	for _, o := range k.outcomes {
		switch log := k.byOrigin[o.To.Origin]; {
		case log != nil && log.Outcome == o:
			k.logs = append(k.logs, log)
		case k.taken[o.URL] == o && h.isData(o.URL) && o.LogHead() != "":
			k.past = append(k.past, o)
		}
	}
	k.index = indexOnce(h, k)
	return k
}

func (k *known) add(o *ledger.Outcome) {
	if o.Lost {
		return
	}
	if len(o.Supersedes) > 0 {
		k.superseded[o.Replaces] = o.URL
	}
	k.last[o.URL] = o
	if o.HasRows() {
		k.taken[o.URL] = o
	}
	if o.Advances() {
		k.byOrigin[o.To.Origin] = &Log{Outcome: o, At: o.FileVersion()}
	} else if log := k.byOrigin[o.From.Origin]; log != nil && o.Verdict == ledger.Known {
		log.At = o.FileVersion()
	}
}

// mustWake reports whether a summary's other inputs cannot be understood without the dormant
// ones, or those have a log that no key finds.
func (h *History) mustWake(sum *stage.Summary, recent *known) bool {
	isDormant := func(origin int) bool {
		return recent.byOrigin[origin] == nil && sum.Dormant().Has(stage.OriginKey(origin))
	}
	isRenamed := func(o ledger.Outcome) bool { return o.Verdict == ledger.Known && isDormant(o.From.Origin) }
	isRepeated := func(o ledger.Outcome) bool { return isDormant(o.RepeatsLog) }
	isIndexed := func(o ledger.Outcome) bool { return (&Log{Outcome: h.lessWithdrawn(&o)}).isIndexed() }
	return slices.ContainsFunc(sum.Inputs, isRenamed) || slices.ContainsFunc(sum.Unsettled, isRepeated) ||
		slices.ContainsFunc(sum.Dormant().Headless(), isIndexed)
}

// about returns inputs among which are all that have one of some keys.
func (h *History) about(keys ...stage.InputKey) *known {
	if slices.ContainsFunc(keys, h.recent.dormant.Has) {
		return h.all()
	}
	return h.recent
}

// latest answers a question in which a later input overrules an earlier one, so that a recent answer wakes none.
func latest[V comparable](h *History, key stage.InputKey, ask func(*known) V) V {
	var none V
	if answer := ask(h.recent); answer != none {
		return answer
	}
	return ask(h.about(key))
}

// lastAt returns the last outcome at a URL, or nil.
func (h *History) lastAt(url string) *ledger.Outcome {
	return latest(h, stage.URLKey(url), func(k *known) *ledger.Outcome { return k.last[url] })
}

// takenAt returns the last outcome at a URL that gave lines, or nil.
func (h *History) takenAt(url string) *ledger.Outcome {
	return latest(h, stage.URLKey(url), func(k *known) *ledger.Outcome { return k.taken[url] })
}

// takenAtOrUncompressed is takenAt, but also looks at the URL that a file had before it was compressed.
func (h *History) takenAtOrUncompressed(url string) *ledger.Outcome {
	taken, name := h.takenAt(url), filename.Parse(url)
	if taken == nil && name.Count == 0 && name.Label == "" {
		return h.takenAt(name.LiveURL())
	}
	return taken
}

// Log returns the log that has an origin, or nil.
func (h *History) Log(origin int) *Log {
	return latest(h, stage.OriginKey(origin), func(k *known) *Log { return k.byOrigin[origin] })
}

// LogAt returns the log that a path last held, unless that has been seen elsewhere since.
func (h *History) LogAt(url string) *Log {
	return latest(h, stage.URLKey(url), func(k *known) *Log { return k.index().byURL[url] })
}

// isSuperseded reports whether a new version has replaced a log.
func (h *History) isSuperseded(origin int) bool {
	return h.about(stage.OriginKey(origin)).superseded[origin] != ""
}

// WasReplacedAt reports whether a new version at a URL has replaced a log.
func (h *History) WasReplacedAt(origin int, url string) bool {
	return h.removals.HasFile(origin) && h.about(stage.OriginKey(origin)).superseded[origin] == url
}

// isFirstURL reports whether a log was first staged at a URL.
func (h *History) isFirstURL(url string) bool {
	return latest(h, stage.URLKey(url), func(k *known) bool { return k.index().firstURLs[url] })
}

// holdsCopy reports whether the last file at a URL was a copy or had to wait, and so may be another host's live log.
func (h *History) holdsCopy(url string) bool {
	last := h.lastAt(url)
	return last != nil && (last.Verdict == ledger.Copy || last.Verdict == ledger.Waiting)
}
