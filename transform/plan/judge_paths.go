package plan

import (
	"fmt"
	"slices"

	"stageload/stage/ledger"
)

// isApart reports whether the values of a file's path show that it is not a log, whatever bytes they
// share: case "other values".
func (j *judge) isApart(p pair) bool {
	switch {
	case p.kinship < archived:
		return false
	case p.match != Same && p.match != Longer, j.rotated[p.log] != "":
		return true
	case p.kinship == archived:
		return false
	case p.stays:
		// It may have been renumbered since it was seen to stay.
		return !p.names.IsRotation() || !p.keepsTime()
	case p.keepsTime():
		return false
	default:
		return j.isSibling(p)
	}
}

// isSibling reports whether a file has a path of its own beside that of a log which is gone. A name
// cannot show that for a log, since a copy may get any: only the logs that its path has had can.
func (j *judge) isSibling(p pair) bool {
	switch {
	case p.names.IsRotation() || p.name.IsArchivedFrom(p.log.name()):
		return false
	case p.match == Longer: // it may be the log itself, which was renamed and has grown
		return false
	case j.history.isData(p.file.URL):
		return true
	case p.names.SameFolder && p.name.Live == p.log.name().Live:
		return false
	default:
		return j.history.isFirstURL(p.name.LiveURL()) || len(j.history.byLiveURL()[p.name.LiveURL()]) > 0
	}
}

// lacksValues returns why a file's path has no values, if the file lies beside a log as another host's might. Only
// its values could tell that from a copy.
func (j *judge) lacksValues(p pair) error {
	if !p.stays || p.names.IsRotation() || p.name.IsArchivedFrom(p.log.name()) {
		return nil
	}
	_, err := j.history.paths.Values(p.file.URL)
	return err
}

// mayBeEither reports whether a file that is not apart from a log may still be another: case "new values".
func (j *judge) mayBeEither(p pair) bool {
	if p.kinship == sameValues || p.file.Identity == ledger.ByContent || p.match != Same && p.match != Longer {
		return false
	}
	isCompressed := isCompressionOf(p.file.URL, p.log.At.URL)
	switch {
	case p.kinship == renamed:
		// A log is at two names while it is copied and truncated. A data file is only while it is compressed.
		// Rotation leaves neither under two numbers, which may then be those of hosts, as in web.1 and web.2.
		hasTwoNumbers := p.name.Count > 0 && p.log.name().Count > 0
		return p.stays && (j.history.isData(p.file.URL) || hasTwoNumbers) && !isCompressed && p.names.SameFolder
	case p.names.IsRotation() && !p.stays:
		return !p.keepsTime() && p.name.Compressed == p.log.name().Compressed
	default:
		return true
	}
}

func (j *judge) eitherFile(p pair) ledger.Outcome {
	values, _ := j.history.paths.Values(p.file.URL)
	was, err := j.history.paths.Values(p.log.firstURL())
	if err != nil {
		was, _ = j.history.paths.Values(p.log.At.URL)
	}
	o := setAsideForUser(p.file, fmt.Sprintf("it has the lines of %s, which are staged, but its path gives %s. If it is that file under a new name, "+
		"load it alone with --identity content, which takes only what is new; if it is another file, with --identity path",
		p.log.At.URL, j.history.paths.Describe(values, was)))
	o.RepeatsLog = p.log.To.Origin
	return o
}

// withPathValues gives an input that is to be staged the values of its path, or sets it aside if that has none.
// A log that has been rotated or archived keeps those that it had.
func (j *judge) withPathValues(probe Probe, o ledger.Outcome) ledger.Outcome {
	paths := j.history.paths
	if o.Verdict == ledger.Copy {
		o.PathValues, _ = paths.Values(o.URL) // by which isOutdatedCopy knows that they have counted
	}
	if o.Verdict != "" || !paths.IsUsed() {
		return o
	}
	values, err := paths.Values(o.URL)
	if o.FirstURL != "" && paths.kinship(o.URL, o.FirstURL) < otherValues {
		isRival := func(r Relation) bool {
			return r.Match == Longer && !r.Stays && paths.kinship(r.Log.firstURL(), o.FirstURL) == otherValues
		}
		if first, firstErr := paths.Values(o.FirstURL); firstErr == nil && (err == nil || !slices.ContainsFunc(probe.Relations, isRival)) {
			values, err = first, nil
		}
	}
	if err != nil {
		return probe.Judged(ledger.SetAside, err.Error())
	}
	o.PathValues = values
	return o
}
