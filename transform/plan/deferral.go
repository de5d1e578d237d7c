package plan

import (
	"cmp"
	"slices"
	"strings"

	"stageload/stage"
)

// mustWait reports, for each probe, whether it can be judged only once others are staged or recorded.
// Of several files that may be one log, one goes ahead, and the next plan compares the others with it.
func (j *judge) mustWait(probes []Probe, best []*pair, outcomes []stage.Outcome) []bool {
	waits := make([]bool, len(probes))
	continuations := j.continuations(probes, outcomes)
	var fresh []int // the new files that start with another new file, or are its start
	for i, s := range probes {
		if best[i] != nil {
			chosen, changes := continuations[best[i].log]
			waits[i] = changes && chosen != i && s.Verdict == ""
		} else if outcomes[i].Verdict == "" && len(s.Prefixes) > 0 {
			fresh = append(fresh, i)
		}
	}

	slices.SortStableFunc(fresh, func(a, b int) int { return j.compareFresh(probes[a], probes[b]) })
	wholes, prefixes := map[string]string{}, map[string]string{} // the URLs of those that go ahead
	for _, i := range fresh {
		s := probes[i]
		isLinked := func(url string) bool {
			return url != "" && (s.Identity != stage.Auto || !areDistinctObjects(s.URL, url))
		}
		longer := prefixes[s.Whole]
		waits[i] = isLinked(longer) && (!j.history.isData(s.URL) || relateNames(ParseName(s.URL), ParseName(longer)).isRotation()) ||
			slices.ContainsFunc(s.Prefixes, func(hash string) bool { return isLinked(wholes[hash]) })
		if waits[i] {
			continue
		}
		wholes[s.Whole] = s.URL
		for _, hash := range s.Prefixes {
			prefixes[hash] = s.URL
		}
	}
	return waits
}

// continuations returns, for each log that has grown or moved, the index of the probe that it has become. Of
// several that fit, that is the one with the nearest name, and then the largest.
func (j *judge) continuations(probes []Probe, outcomes []stage.Outcome) map[*Log]int {
	continuations := map[*Log]int{}
	rank := func(i int, log *Log) int {
		return newPair(probes[i].Input, Relation{Log: log}).nearness()
	}
	for i, o := range outcomes {
		log := j.history.Log(o.From.Origin)
		if log == nil || o.Verdict != "" && o.Verdict != stage.Known {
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
