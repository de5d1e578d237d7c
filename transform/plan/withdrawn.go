package plan

import (
	"fmt"

	"stageload/stage/ledger"
	"stageload/transform/filename"
)

// IsWithdrawnData reports whether a file is a data file, and the last rows of a log were withdrawn.
func (h *History) IsWithdrawnData(url string, log *Log) bool {
	return h.isData(url) && log.Verdict == ledger.GivenUp
}

// isPutBack reports whether a file has all of a version that another one has replaced at its path: case "put back".
func (j *judge) isPutBack(p pair) bool {
	return (p.match == Same || p.match == Longer) && !p.log.HasRows() && j.history.WasReplacedAt(p.log.To.Origin, p.file.URL)
}

// isCompleted reports whether a data file goes on after the rows of a withdrawn one: case "completed".
func (j *judge) isCompleted(p pair) bool {
	return p.match == Longer && j.history.IsWithdrawnData(p.file.URL, p.log) && !j.isPutBack(p)
}

// decideCompleted is for a file that may be the whole of an export which was cut short, or have new rows after bad ones.
// If the rows before the withdrawn ones are staged, adding the whole file would repeat them.
func (j *judge) decideCompleted(probe Probe, p pair) ledger.Outcome {
	isAtItsPath := p.samePath && probe.URL != filename.Stdin
	switch {
	case isAtItsPath && j.onChange == ledger.ReplaceOnChange && p.log.HasRows():
		p.file.Replaces, p.file.OnChange = p.log.To.Origin, j.onChange
		return ledger.Outcome{Input: p.file}
	case isAtItsPath && j.onChange != ledger.FailOnChange && !p.log.HasRows():
		return j.settleChange(probe, nil, ledger.Outcome{Input: p.file})
	case p.file.Identity == ledger.ByContent:
		return p.continued()
	}
	whole := loadWhole(probe.URL)
	if isAtItsPath {
		whole = "pass --on-change replace"
	}
	return p.file.Judged(ledger.SetAside, fmt.Sprintf("it starts as file %d, which has withdrawn rows. If it is a corrected version, to load whole, %s; "+
		"if only the rows after those are wanted, load it alone with --identity content", p.log.To.Origin, whole))
}
