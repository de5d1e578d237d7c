package plan

import (
	"cmp"
	"slices"
	"strings"

	"stageload/stage/ledger"
	"stageload/transform/filename"
)

// mustWait reports, for each probe, whether it can be judged only once others are staged or recorded.
// Of several files that may be one log, one goes ahead, and the next plan compares the others with it.
func (j *judge) mustWait(probes []Probe, best []*pair, outcomes []ledger.Outcome) []bool {
	waits := make([]bool, len(probes))
	continuations := j.continuations(probes, outcomes)
	var fresh []int // the new files that start with another new file, or are its start
	for i, probe := range probes {
		if best[i] != nil {
			chosen, changes := continuations[best[i].log]
			waits[i] = changes && chosen != i && probe.Verdict == ""
		} else if outcomes[i].Verdict == "" && len(probe.Prefixes) > 0 {
			fresh = append(fresh, i)
		}
	}

	slices.SortStableFunc(fresh, func(a, b int) int { return j.compareFresh(probes[a], probes[b]) })
	wholes, prefixes := goingAhead{}, goingAhead{}
	for _, i := range fresh {
		probe, paths := probes[i], j.history.paths
		keys := append(paths.keys(probe.URL), "")
		isLinked := func(url string) bool {
			return (probe.Identity != ledger.Auto || !filename.AreDistinctObjects(probe.URL, url)) && min(paths.kinship(probe.URL, url), paths.kinship(url, probe.URL)) < otherValues
		}
		isLinkedToLonger := func(url string) bool {
			return isLinked(url) && (!j.history.isData(probe.URL) || filename.Relate(filename.Parse(probe.URL), filename.Parse(url)).IsRotation())
		}
		waits[i] = wholes.has(probe.Prefixes, keys, isLinked) || prefixes.has([]string{probe.Whole}, keys, isLinkedToLonger)
		if !waits[i] {
			wholes.add([]string{probe.Whole}, keys, probe.URL)
			prefixes.add(probe.Prefixes, keys, probe.URL)
		}
	}
	return waits
}

// goingAhead has the URL of the latest file that need not wait, by a hash of its text and a key of its path.
type goingAhead map[[2]string]string

func (g goingAhead) add(hashes, keys []string, url string) {
	for _, hash := range hashes {
		for _, key := range keys {
			g[[2]string{hash, key}] = url
		}
	}
}

func (g goingAhead) has(hashes, keys []string, passes func(url string) bool) bool {
	for _, hash := range hashes {
		for _, key := range keys {
			if url, found := g[[2]string{hash, key}]; found && passes(url) {
				return true
			}
		}
	}
	return false
}

// continuations returns, for each log that has grown or moved, the index of the probe that it has become. Of
// several that fit, that is the one with the nearest name, and then the largest.
func (j *judge) continuations(probes []Probe, outcomes []ledger.Outcome) map[*Log]int {
	continuations := map[*Log]int{}
	rank := func(i int, log *Log) int {
		return j.history.newPair(probes[i].Input, Relation{Log: log}).nearness()
	}
	for i, o := range outcomes {
		log := j.history.Log(o.From.Origin)
		if log == nil || o.Verdict != "" && o.Verdict != ledger.Known {
			continue
		}
		if chosen, found := continuations[log]; !found || cmp.Or(rank(i, log)-rank(chosen, log), cmp.Compare(o.Size, outcomes[chosen].Size)) > 0 {
			continuations[log] = i
		}
	}
	return continuations
}

// compareFresh puts the longest log first, and of equal ones the likely original. Deliveries
// stay in their order, which may decide the rows' values.
func (j *judge) compareFresh(a, b Probe) int {
	if isDataA, isDataB := oneIf(j.history.isData(a.URL)), oneIf(j.history.isData(b.URL)); isDataA+isDataB > 0 {
		return isDataA - isDataB
	}
	timeA, _ := a.Modified()
	timeB, _ := b.Modified()
	return cmp.Or(oneIf(b.Whole == "")-oneIf(a.Whole == ""), len(b.Prefixes)-len(a.Prefixes), timeA.Compare(timeB), len(a.URL)-len(b.URL), strings.Compare(a.URL, b.URL))
}
