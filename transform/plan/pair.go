package plan

import (
	"cmp"
	"fmt"

	"stageload/stage/ledger"
	"stageload/transform/filename"
)

// pair is a file and a log that it has been compared with.
type pair struct {
	file ledger.Input
	name filename.Name // the file's
	log  *Log
	// match, stays and isUnproven are as in Relation.
	match      Match
	stays      bool
	isUnproven bool
	names      filename.Likeness
	// samePath says that the file is where the log was last seen, perhaps compressed.
	samePath bool
	kinship  kinship
}

func (h *History) newPair(in ledger.Input, r Relation) pair {
	name, logName := filename.Parse(in.URL), r.Log.name()
	p := pair{file: in, name: name, log: r.Log, match: r.Match, stays: r.Stays, isUnproven: r.IsUnproven, names: filename.Relate(logName, name)}
	// A compressed file stands in the place of its original.
	logName.Compressed = name.Compressed
	p.samePath = in.URL == r.Log.At.URL || name == logName && !r.Stays
	p.kinship = h.paths.kinshipWith(in.URL, r.Log)
	return p
}

// keepsTime reports whether the file has the log's modification time, as it does after a rename.
func (p pair) keepsTime() bool { return p.file.Tag == p.log.At.Tag && !filename.IsRemote(p.file.URL) }

// nearness ranks how likely the log is to have become the file, going by names alone. Higher is likelier.
func (p pair) nearness() int {
	switch {
	case p.file.URL == p.log.At.URL:
		return 3
	case p.names.IsRotation():
		return 2
	case p.names.SameFolder:
		return 1
	default:
		return 0
	}
}

// compare orders a file's pairs, the most telling last: a proven match, then the closest values in the path, then the nearest
// name, then the closest match, then the longest and latest log.
func (p pair) compare(other pair) int {
	isProven := func(p pair) int { return int(min(max(p.match, Shorter), Longer)) }
	return cmp.Or(isProven(p)-isProven(other), int(other.kinship-p.kinship), p.nearness()-other.nearness(), int(p.match-other.match),
		cmp.Compare(p.log.To.Size(), other.log.To.Size()), p.log.To.Origin-other.log.To.Origin)
}

// byProof skips what is proven to be staged, whatever the names.
func (p pair) byProof() ledger.Outcome {
	switch {
	case p.match == Longer:
		return p.continued()
	case p.match == Shorter:
		return p.unproven()
	case p.match == Same && !p.stays && p.file.URL != filename.Stdin:
		return p.known()
	default:
		return p.copied()
	}
}

// continued stages the lines of the file that follow the log's: case "rotated".
func (p pair) continued() ledger.Outcome {
	p.file.From = p.log.To
	if first := p.log.firstURL(); first != p.file.URL {
		p.file.FirstURL = first
	}
	return ledger.Outcome{Input: p.file}
}

// known records that the log itself is now at the file's path: cases "rotated" and "archived".
func (p pair) known() ledger.Outcome {
	if !p.log.isPast {
		p.file.From = ledger.Extent{Origin: p.log.To.Origin}
	}
	return p.file.Judged(ledger.Known, "")
}

// copied skips the file, and names it once: case "copy".
func (p pair) copied() ledger.Outcome {
	p.file.From = ledger.Extent{Origin: p.log.To.Origin}
	if p.match == Prefix {
		return p.file.Judged(ledger.Copy, fmt.Sprintf("it is the start of %s, which is staged", p.log.At.URL))
	}
	if p.log.Verdict == ledger.GivenUp {
		return p.file.Judged(ledger.Copy, fmt.Sprintf("it is a copy of %s, which is withdrawn; to undo that, %s", p.log.At.URL, loadWhole(p.file.URL)))
	}
	return p.file.Judged(ledger.Copy, fmt.Sprintf("it is a copy of %s, which is staged", p.log.At.URL))
}

// unproven sets the file aside: case "unproven".
func (p pair) unproven() ledger.Outcome {
	return p.file.Judged(ledger.SetAside, fmt.Sprintf("it starts as %s did and is shorter, and that is no longer there to compare. "+
		"If it is the start of that, withdraw it; if it is another log, load it alone with --identity path", p.log.At.URL))
}
