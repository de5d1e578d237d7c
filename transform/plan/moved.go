package plan

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"stageload/stage/ledger"
	"stageload/transform/filename"
)

// When the file that a path had is still there under another name, the next one at that path may follow it or correct it.

// dateextSuffix is the day or hour that logrotate adds to a whole name under dateext.
var dateextSuffix = regexp.MustCompile(`^-\d{8}(?:\d\d)?$`)

// HasGivenRows is HasDelivered, but also true if the path's log has been rotated since.
func (h *History) HasGivenRows(url string) bool { return h.lastVersion(url) != nil }

// lastVersion is earlierVersion, wherever that log is now.
func (h *History) lastVersion(url string) *Log {
	if log := h.earlierVersion(url); log != nil || url == filename.Stdin {
		return log
	}
	if taken := h.takenAt(url); taken != nil {
		if log := h.Log(taken.To.Origin); log != nil && log.HasRows() {
			return log
		}
	}
	return nil
}

// movedVersion returns the log that a path had, and the other name that it has now. It returns nil if there is none.
func (j *judge) movedVersion(url string) (log *Log, holder string) {
	log = j.history.lastVersion(url)
	if log == nil {
		return nil, ""
	}
	holder = cmp.Or(j.rotated[log], log.At.URL)
	isOverwritten := j.rotated[log] == "" && (isBackup(holder) || isCompressionOf(url, holder))
	if holder == url || isOverwritten {
		return nil, ""
	}
	return log, holder
}

// isCompressionOf reports whether a name is another with a compressor's suffix.
func isCompressionOf(url, plain string) bool {
	return filename.Uncompressed(url) == plain
}

// settleMoved is settleChange for a file whose earlier version has moved to holder.
func (j *judge) settleMoved(probe Probe, best *pair, earlier *Log, holder string, usual ledger.Outcome) ledger.Outcome {
	in, origin := probe.Input, earlier.To.Origin
	switch {
	case j.onChange == ledger.AddOnChange:
		in.Replaces, in.OnChange = origin, j.onChange
		return ledger.Outcome{Input: in}
	case best != nil && (best.log == earlier || usual.Verdict != ledger.SetAside),
		j.history.isData(probe.URL) && earlier.firstURL() == probe.URL && !j.wasRotatedAsLog(probe.URL, earlier, holder):
		return probe.Judged(ledger.SetAside, describeMoved(origin, holder))
	case best == nil && usual.Verdict == "":
		// It is the next log, unless staging finds the lines of the earlier one in it.
		usual.Follows, usual.FollowsURL = origin, holder
	}
	return usual
}

// wasRotatedAsLog reports whether a data file has moved as a log in its format would: to a name that logrotate gives or, if it
// has grown as a log does, to any rotated or archived one.
func (j *judge) wasRotatedAsLog(url string, earlier *Log, holder string) bool {
	was, now := filename.Parse(url), filename.Parse(holder)
	suffix := strings.TrimPrefix(filename.Uncompressed(holder[len(now.Folder):]), was.Live)
	hasGrown := earlier.hasGrown() || j.grown[earlier]
	return was.Live == now.Live && (now.Count > 0 || dateextSuffix.MatchString(suffix) || hasGrown)
}

func describeMoved(origin int, holder string) string {
	return fmt.Sprintf("its earlier version is now %s, and it may correct that or follow it. If it is a correction, "+
		"run stageload withdraw --file %d first; if both are to stay, load it with --on-change add", holder, origin)
}

// correctsFollowed reports whether an input has more of the log that it follows than may come on both sides of a rotation.
func (o *overlap) correctsFollowed() bool {
	for _, log := range o.order {
		if log.To.Origin != o.in.Follows {
			continue
		}
		if e := o.weigh(log); o.history.isData(o.in.URL) || e.inside >= 3 || e.shared >= 2 && 2*e.shared > e.sampled {
			return true
		}
	}
	return false
}
