package attempt

import (
	"fmt"
	"slices"

	"stageload/stage/ledger"
	"stageload/transform/encode"
	"stageload/transform/filename"
	"stageload/transform/logformat/foreign"
	"stageload/transform/source"
)

const addLogFormat = "if the server's format has changed, add the new one as a further --log-format"

// holdForeign decides whether some lines of an input are kept back because of a run of foreign ones. As rejects those
// would never load, whatever format the job is given later. It returns the first line to keep back, or 0, and the
// outcome of the input from there.
func holdForeign(limit ledger.RejectLimit, in ledger.Input, t encode.Tally) (first int64, held ledger.Outcome) {
	runs := t.Foreign.List
	if len(runs) == 0 || limit.Percent == 100 || in.URL == filename.Stdin {
		return 0, held
	}
	hold := func(run foreign.Run, verdict ledger.Verdict, finding, otherwise string) (int64, ledger.Outcome) {
		onset, note := t.Foreign.Onset(run), fmt.Sprintf(finding, run.First)
		if onset < run.First {
			note += fmt.Sprintf(", and line %d has the same signs", onset)
		}
		return onset, in.Judged(verdict, note+"; "+addLogFormat+otherwise)
	}
	setAside := func(run foreign.Run) (int64, ledger.Outcome) {
		return hold(run, ledger.SetAside, "from line %d on it has requests in another format",
			", or else run once with --max-rejects 100% to go on without reading them")
	}
	hasGrown := in.From.Origin != 0
	if at := slices.IndexFunc(runs, foreign.Run.IsCertain); at >= 0 && hasGrown {
		return setAside(runs[at])
	}
	switch run := runs[len(runs)-1]; {
	case !run.Reaches(t.Parsed()):
	case run.Sign == foreign.Chosen && run.End < t.Parsed() && !source.MayGrow(in):
	case run.IsLong():
		return setAside(run)
	case run.Sign == foreign.Weak:
	case source.MayGrow(in):
		return hold(run, ledger.Waiting, "line %d looks like a request in another format",
			". Otherwise a later run takes it, once ordinary requests follow")
	case run.Lines > 1 || run.Sign == foreign.Strong && (run.End >= t.Parsed() || t.Foreign.Onset(run) < run.First):
		return setAside(run)
	}
	return 0, held
}

// withForeignHint adds the remedy to the note on an input with too many rejects, if foreign lines are among them.
func withForeignHint(note string, t encode.Tally) string {
	if len(t.Foreign.List) == 0 {
		return note
	}
	return note + "; " + addLogFormat
}

// judgeForeign reports whether an input that is otherwise taken has lines to keep back. If others come before
// those, it marks where the next attempt stops.
func (a *Attempt) judgeForeign(i int, t encode.Tally) bool {
	o := &a.Outcomes()[i]
	first, held := holdForeign(a.job.MaxRejects, o.Input, t)
	switch {
	case first == 0 || a.reader.stops[i] > 0:
		return false
	case first > o.From.Lines+1 && o.OnChange == ledger.FailOnChange: // a new version is taken whole or not at all
		a.reader.stops[i], a.mustStopEarlier = first, true
	default:
		*o = held
		o.Causes = explainRejects(t)
	}
	return true
}
