package plan

import (
	"fmt"

	"stageload/stage/ledger"
	"stageload/transform/filename"
)

// decideData is for a data file that has the rows of a staged one, or their start, under another
// name. Two deliveries may be equal, so only its name or its time can show that it is that file.
func (j *judge) decideData(p pair) ledger.Outcome {
	switch {
	case p.match == Shorter || p.match == Prefix:
		// Case "unproven" or "copy". Only a derived name gets here; see matters.
		return p.byProof()
	case p.match == Same && p.keepsTime() && !p.stays:
		// Case "archived": it was moved with its modification time.
		return p.known()
	case p.name.Count == 0 && !p.name.IsArchivedFrom(filename.Parse(p.log.firstURL())) && j.isOlderDelivery(p):
		// Case "older version".
		return olderDelivery(p)
	case p.isDerived():
		// Case "archived", by its name.
		return p.byProof()
	case p.match == Same && j.history.wasTakenBack(p.log):
		// Case "copy": the user wants none of these rows.
		return p.copied()
	case p.match == Same:
		// Case "equal delivery".
		return setAsideForUser(p.file, fmt.Sprintf("it is the same as %s, which is staged. "+
			"If it is a copy, withdraw it; if it is a new delivery, load it alone with --identity path", p.log.At.URL))
	default:
		// Case "equal delivery": it may be a running total.
		return setAsideForUser(p.file, fmt.Sprintf("it starts with all of %s, which is staged. If it is a running total, "+
			"load it alone with --identity content, which takes the rest; if it is a new delivery, with --identity path", p.log.At.URL))
	}
}

// isDerived reports whether a data file's name says that it was made from the log's file: it has
// gained a compressor's suffix, a label or a rotation, or lies in an archive folder.
func (p pair) isDerived() bool {
	was, first := p.log.name(), filename.Parse(p.log.firstURL())
	isRotated := p.name.Count > was.Count && first.Count == 0
	isCompressed := p.name.Compressed && !was.Compressed && p.name.Count == was.Count
	hasGained := isRotated || isCompressed || p.name.Label != "" && was.Label == "" && was.Count == 0
	isInArchive := p.name.IsArchivedFrom(first)
	return p.names.Related && (isInArchive || !p.names.Numbered && (hasGained || p.names.SameFolder && p.name.IsLive()))
}

// isOlderDelivery reports whether the file's path has delivered other rows since it had the log's.
func (j *judge) isOlderDelivery(p pair) bool {
	taken := j.history.takenAt(p.file.URL)
	return p.file.Identity != ledger.ByContent && taken != nil && taken.To.Origin > p.log.To.Origin
}

func olderDelivery(p pair) ledger.Outcome {
	note := fmt.Sprintf("it has the rows that were staged as file %d, and its path has had others since. "+
		"If it is that old file again, withdraw it; if it is a new delivery, %s", p.log.File, loadWhole(p.file.URL))
	if p.log.HasRows() {
		note += onChangeHint
	}
	return p.file.Judged(ledger.SetAside, note)
}
