package plan

import (
	"stageload/stage/fingerprint"
	"stageload/stage/ledger"
	"stageload/stage/store"
	"stageload/transform/filename"
)

// pending indexes the inputs of unfinished parts. How much of each log they take is not known yet.
type pending struct {
	versions     map[string]store.Version  // by URL
	heads, marks map[fingerprint.Mark]bool // the last mark of each head, and all
	origins      map[int]bool              // of the logs that they continue
	names        filename.Set              // of all
	headless     filename.Set
}

func newPending(parts []ledger.Part) pending {
	p := pending{
		versions: map[string]store.Version{}, heads: map[fingerprint.Mark]bool{}, marks: map[fingerprint.Mark]bool{}, origins: map[int]bool{},
		names: filename.NewSet(), headless: filename.NewSet(),
	}
	for _, part := range parts {
		for _, in := range part.Inputs {
			p.add(in)
		}
	}
	return p
}

func (p pending) add(in ledger.Input) {
	name := filename.Parse(in.URL)
	p.versions[in.URL] = in.Version
	p.names.Add(name)
	if !in.ByContent {
		p.headless.Add(name)
	}
	for mark := range in.Head.Marks() {
		p.marks[mark], p.heads[in.Head.Last()] = true, true
	}
	if in.From.Origin != 0 {
		p.origins[in.From.Origin] = true
	}
}

// IsPending reports whether a file with some start may share lines with an input of an unfinished part.
func (h *History) IsPending(in ledger.Input, start Start) bool {
	p := h.pending
	if len(p.versions) == 0 || in.Identity == ledger.ByPath {
		return false
	}
	for mark := range start.all() {
		if p.heads[mark] {
			return true
		}
	}
	return p.marks[start.Key()] && !h.isData(in.URL) || p.headless.Relatives(filename.Parse(in.URL)) > 0
}

// awaits reports whether a probe can be judged only once the unfinished parts are staged.
func (p pending) awaits(probe Probe) bool {
	_, isWaiting := p.versions[probe.URL]
	for _, r := range probe.Relations {
		isWaiting = isWaiting || r.Match != Differs && p.origins[r.Log.To.Origin]
	}
	return isWaiting || probe.IsPending
}

// Awaits reports whether a file, as it is now, is in an unfinished part.
func (h *History) Awaits(file store.File) bool {
	version, planned := h.pending.versions[file.URL]
	return planned && version == file.Version
}
