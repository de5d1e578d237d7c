package plan

import (
	"fmt"

	"stageload/stage/ledger"
	"stageload/transform/filename"
)

// decideLog is for a log that has the lines of a staged one, or their start, under another name.
// It may be that log, a copy of it, or the log of another host that so far has had only the same
// health checks.
func (j *judge) decideLog(p pair) ledger.Outcome {
	isHost := j.isOtherHost(p)
	mayBeHost := isHost || p.names.Numbered || !p.names.SameFolder && p.names.Related && p.name.IsLive()
	switch {
	case p.match == Same && (p.stays || isHost):
		// Case "copy". If it is another host's log after all, it is judged again when it grows.
		return p.copied()
	case p.match == Same:
		// Case "rotated": the log has been renamed, compressed or moved.
		return p.known()
	case p.match == Longer && (p.names.IsRotation() || !p.stays && !isHost):
		// Case "rotated": it had more lines before it moved.
		return p.continued()
	case p.match == Longer && (p.names.Related || p.names.Numbered) && p.stays && p.log.name().MayGrow() && j.listed(p.log.At.URL):
		// Case "two hosts", where the shorter log is staged and may still grow.
		return p.file.Judged(ledger.Waiting, fmt.Sprintf("it starts with all of %s; once that grows, it shows whether they are one log or two", p.log.At.URL))
	case p.match == Longer:
		// Case "rotated" or "two hosts", and no later run could tell which.
		return p.file.Judged(ledger.SetAside, fmt.Sprintf("it starts with all of %s. If it is a longer copy of that log, "+
			"load it alone with --identity content, which takes the rest; if it is another log, with --identity path", p.log.At.URL))
	case !mayBeHost && p.match == Prefix:
		// Case "copy".
		return p.copied()
	case mayBeHost && p.name.MayGrow() && (p.match == Prefix || j.wasWaiting(p.file.URL)):
		// Case "two hosts", where the longer log is staged and this one may still grow.
		return p.file.Judged(ledger.Waiting, fmt.Sprintf("so far it is only the start of %s; once it grows, it shows whether they are one log or two", p.log.At.URL))
	case p.match == Prefix:
		// Case "copy" or "two hosts", and no later run could tell which.
		return p.file.Judged(ledger.SetAside, fmt.Sprintf("it is the start of %s, and grows no more. "+
			"If it is a copy, withdraw it; if it is another host's log, load it alone with --identity path", p.log.At.URL))
	default:
		// Case "unproven".
		return p.unproven()
	}
}

// isOtherHost reports whether a file lies where another server writes a log of the same name.
func (j *judge) isOtherHost(p pair) bool {
	live, first := p.name.LiveURL(), filename.Parse(p.log.firstURL())
	return !p.names.SameFolder && p.names.Related && p.name.Folder != first.Folder && (p.names.Numbered || j.history.isFirstURL(live) || j.history.holdsCopy(live))
}

// isFinishedElsewhere reports whether, of two hosts' logs, the shorter has been rotated. It then gets no
// more lines, so the two are different logs although one is the start of the other: case "two hosts".
func (j *judge) isFinishedElsewhere(p pair) bool {
	if p.file.Identity != ledger.Auto || j.history.isData(p.file.URL) || !j.isOtherHost(p) {
		return false
	}
	hasOwnLogs := p.names.Numbered || j.history.isFirstURL(p.name.LiveURL())
	switch p.match {
	case Longer:
		return hasOwnLogs && filename.IsRotationOf(p.log.firstURL(), p.log.At.URL) && !p.log.name().MayGrow()
	case Prefix:
		return hasOwnLogs && !p.name.MayGrow() && j.history.lastAt(p.name.LiveURL()) != nil
	default:
		return false
	}
}

func (j *judge) wasWaiting(url string) bool {
	last := j.history.lastAt(url)
	return last != nil && last.Verdict == ledger.Waiting
}
