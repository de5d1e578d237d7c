package attempt

import (
	"fmt"

	"stageload/stage/ledger"
	"stageload/transform/encode"
)

const noLineParses = "no line of it parses; check --format"

// whyNotTaken says why the tally of an input's new lines sets it aside, or returns "".
func whyNotTaken(limit ledger.RejectLimit, earlier ledger.Extent, t encode.Tally) string {
	switch {
	case t.Parsed() > 0:
	case t.Doubt != "":
		return string(t.Doubt)
	case t.Rejects == t.Halves && t.Rejects <= limit.Allows(t.Counts): // they say nothing of the format
		return ""
	}
	return tooManyRejects(limit, earlier, t.Counts)
}

// tooManyRejects says why some lines of an input are not taken, or returns "". New lines of a log
// that grows pass if they do alone, or together with the earlier ones.
func tooManyRejects(limit ledger.RejectLimit, earlier ledger.Extent, c ledger.Counts) string {
	c = ledger.Counts{Rows: c.Parsed(), Rejects: c.Rejects}
	if judgeRejects(limit, c) == "" {
		return ""
	}
	return judgeRejects(limit, ledger.Counts{Rows: earlier.Rows + c.Rows, Rejects: earlier.Rejects + c.Rejects})
}

func judgeRejects(limit ledger.RejectLimit, c ledger.Counts) string {
	switch allowed := limit.Allows(c); {
	case c.Rejects == 0 || limit.Percent == 100:
		return ""
	case c.Rows == 0:
		return noLineParses
	case c.Rejects > allowed:
		return fmt.Sprintf("%d of its %d lines are rejects, and --max-rejects allows %d", c.Rejects, c.Rows+c.Rejects, allowed)
	default:
		return ""
	}
}
