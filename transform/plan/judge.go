package plan

import (
	"fmt"
	"slices"
	"unicode/utf8"

	"stageload/stage/ledger"
	"stageload/transform/filename"
)

// judge gives each probe of one plan its verdict.
type judge struct {
	history  *History
	listed   func(url string) bool
	onChange ledger.OnChange
	// rotated has the URL of a file that holds a log whole, not counting an editor's backup.
	rotated map[*Log]string
	// grown has the logs that such a file holds with more lines.
	grown map[*Log]bool
}

func newJudge(h *History, found Findings) *judge {
	j := &judge{history: h, listed: found.Listed, onChange: found.OnChange, rotated: map[*Log]string{}, grown: map[*Log]bool{}}
	for _, probe := range found.Probes {
		if probe.Verdict == ledger.Known && !isBackup(probe.URL) {
			j.rotated[h.Log(probe.From.Origin)] = probe.URL
		}
		for _, r := range probe.Relations {
			if (r.Match == Same || r.Match == Longer) && !isBackup(probe.URL) && h.paths.kinshipWith(probe.URL, r.Log) < archived {
				j.rotated[r.Log], j.grown[r.Log] = probe.URL, j.grown[r.Log] || r.Match == Longer
			}
		}
	}
	return j
}

// isBackup reports whether a name is what an editor gives the file that it has changed.
func isBackup(url string) bool {
	return slices.Contains([]string{"bak", "orig", "~"}, filename.Parse(url).Label)
}

// bestPair returns the staged log that a file most likely is, or nil.
func (j *judge) bestPair(probe Probe) *pair {
	var pairs []pair
	for _, r := range probe.Relations {
		if p := j.history.newPair(probe.Input, r); !j.isApart(p) && j.matters(p) {
			pairs = append(pairs, p)
		}
	}
	if len(pairs) == 0 {
		return nil
	}
	return new(slices.MaxFunc(pairs, pair.compare))
}

// matters reports whether a comparison with a log decides about a file. If none does, the file is a new input.
func (j *judge) matters(p pair) bool {
	switch {
	case j.isPutBack(p):
		// It loads like any other version, unless that would put it beside the one that has replaced it.
		return j.onChange == ledger.FailOnChange && j.history.HasDelivered(p.file.URL)
	case p.match == Same:
		return true
	case p.log.isPast:
		// An earlier state of a data file counts only if the file equals it.
		return false
	case p.match == Longer:
		// Case "rotated", unless it is "two hosts". Every file starts with an empty log, so that needs a fitting name.
		hasMoved := j.history.wasTakenBack(p.log) && p.names.Related && !p.stays && !j.history.isData(p.file.URL)
		return (p.log.HasRows() || p.samePath || p.names.IsRotation() || hasMoved) && !j.isFinishedElsewhere(p)
	case j.history.wasTakenBack(p.log):
		// Its start may rightly come again, corrected. Any later lines that the file repeats show as it is read.
		return false
	case !p.log.HasRows() || p.match != Prefix && !p.log.startsLike(p.file):
		// Case "replaced": not even the first row is shared.
		return false
	case p.samePath || p.file.URL == filename.Stdin:
		// Case "edited", or a shorter standard input.
		return true
	case p.match == Differs:
		// Case "joined or split" if logs of one folder share their whole head. Otherwise it is
		// "two hosts" or "new delivery".
		return p.names.SameFolder && !p.names.Numbered && !j.history.isData(p.file.URL) && p.file.Head.Last() == p.log.LogHead().Last()
	case j.history.isData(p.file.URL):
		// The start of a data file is case "new delivery", unless its name shows that it was made from that.
		return p.isDerived()
	default:
		// The start of a log is case "copy" or "unproven", unless it is "two hosts".
		return !j.isFinishedElsewhere(p)
	}
}

// decide returns the outcome of a file, given its best pair. One with no verdict is an input to stage.
func (j *judge) decide(probe Probe, best *pair) ledger.Outcome {
	switch {
	case !utf8.ValidString(probe.URL):
		return probe.Judged(ledger.SetAside, "its name is not UTF-8; rename it")
	case j.history.pending.awaits(probe):
		return probe.Judged(ledger.Waiting, "some of its lines may be in a part that is not staged yet; a later plan takes the rest")
	case probe.Verdict != "":
		return probe.Outcome
	case best == nil:
		return j.settleChange(probe, nil, stopRewritten(probe, j.decideNew(probe.Input)))
	case best.isUnproven && probe.Identity != ledger.ByContent:
		return best.unprovenColumns()
	case j.lacksValues(*best) != nil:
		return probe.Judged(ledger.SetAside, j.lacksValues(*best).Error())
	case j.mayBeEither(*best):
		return j.eitherFile(*best)
	case j.isCompleted(*best):
		return j.decideCompleted(probe, *best)
	}
	o := j.decidePair(*best)
	if o.Repeats {
		o.RepeatsLog = best.log.To.Origin
	}
	return j.settleChange(probe, best, o)
}

// decidePair is for a file that has something of a staged log.
func (j *judge) decidePair(p pair) ledger.Outcome {
	switch {
	case j.isPutBack(p):
		return p.file.Judged(ledger.SetAside, fmt.Sprintf("it has the lines of file %d, which a later version has replaced. "+
			"If that is to stay, withdraw this one", p.log.File)+onChangeHint)
	case p.samePath:
		return j.decideAtItsPath(p)
	case p.match == Differs:
		// Case "joined or split".
		return setAsideAsRepeat(p.file, fmt.Sprintf("it starts as %s does, and then differs", p.log.At.URL))
	case p.file.Identity == ledger.ByContent || p.file.URL == filename.Stdin || p.log.At.URL == filename.Stdin:
		// Names do not count under --identity content, and standard input has none.
		return p.byProof()
	case j.history.isData(p.file.URL):
		return j.decideData(p)
	default:
		return j.decideLog(p)
	}
}

// decideNew is for a file that is no staged one. Whether it repeats some lines shows as it is read.
func (j *judge) decideNew(in ledger.Input) ledger.Outcome {
	was := j.replaced(in)
	switch {
	case was == nil || in.Head == "" && in.ByContent:
		// It takes the place of no staged log, or has no rows yet.
	case in.Identity == ledger.ByPath && in.URL != filename.Stdin:
		return in.Judged(ledger.SetAside, fmt.Sprintf("it has changed since it was staged as file %d, and --identity path knows it by its path; "+
			"give it a new name if all its lines are new", was.File)+onChangeHint)
	case was.Sample.Records == 0 && in.Identity == ledger.Auto && in.URL != filename.Stdin:
		// Without a sample, case "replaced" cannot be told from "edited".
		return in.Judged(ledger.SetAside, fmt.Sprintf("it has changed since it was staged as file %d, in a format that keeps too little "+
			"to tell which lines it had. If all its lines are new, run once with --identity content; if none is, withdraw it", was.File)+onChangeHint)
	default:
		// Case "replaced". It becomes "edited" if staging finds a row of the old log in it.
		in.Replaces = was.To.Origin
	}
	return ledger.Outcome{Input: in}
}

// replaced returns the log that a new file has taken the place of, or nil. A rotated log has not
// been replaced, for it goes on under another name.
func (j *judge) replaced(in ledger.Input) *Log {
	if in.Identity != ledger.ByPath && j.history.isData(in.URL) {
		taken := j.history.takenAtOrUncompressed(in.URL)
		// An export is held against the last one even after that was archived, if there is a sample to go by.
		if taken != nil && taken.Sample.Records > 0 {
			return j.history.Log(taken.To.Origin)
		}
	}
	log := j.history.LogAt(in.URL)
	if log == nil || !log.HasRows() || j.rotated[log] != "" {
		return nil
	}
	return log
}

// decideAtItsPath is for a file at the path where the log was last seen.
func (j *judge) decideAtItsPath(p pair) ledger.Outcome {
	switch {
	case p.match == Same && j.history.isData(p.file.URL) && j.isOlderDelivery(p):
		// Case "older version".
		return olderDelivery(p)
	case p.match == Same:
		// Case "archived": the same bytes were put again.
		return p.known()
	case p.match == Longer && j.history.isData(p.file.URL) && j.isOlderDelivery(p):
		// Case "older version", with more rows at its end.
		return setAsideAsChanged(p.file, p.log.To.Origin, fmt.Sprintf("it starts with all of an earlier version, which was staged as file %d", p.log.File))
	case p.match == Longer:
		// Case "rotated": it has grown.
		return p.continued()
	default:
		// Case "edited".
		return Changed(p.file, p.log.To.Origin)
	}
}
