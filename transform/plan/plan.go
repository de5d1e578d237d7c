package plan

import (
	"fmt"
	"unicode/utf8"

	"stageload/shards"
	"stageload/stage"
	"stageload/stage/ledger"
	"stageload/transform/filename"
)

// maxPartInputs bounds the size of a manifest, and the memory that writing it takes.
const maxPartInputs = 5000

// Findings are what a run has seen of its inputs.
type Findings struct {
	Probes []Probe
	// Listed reports whether a URL is among the run's inputs, new or not.
	Listed func(url string) bool
	// Departed are the unsettled inputs that are no longer there as they were.
	Departed []ledger.Outcome
	// OnChange settles the known files that have changed.
	OnChange ledger.OnChange
}

// Plan is what to do about some files.
type Plan struct {
	// Parts are the inputs that have new lines, numbered and grouped, ready for a batch.
	Parts [][]ledger.Input
	// NotStaged are the files that give none, and ToRecord those of them that the ledger should record.
	NotStaged, ToRecord []ledger.Outcome
	// Deferred are the files that can be judged only when the batch is finished.
	Deferred []ledger.Outcome
	// Succeeded are the departed inputs that a file of the batch succeeds, and Missing those
	// that no probe accounts for.
	Succeeded []ledger.FileVersion
	Missing   []ledger.Outcome
}

// Make plans the probes, in their order. Parts hold up to partSize bytes, or one larger file.
func Make(h *History, found Findings, partSize int64) (Plan, error) {
	j, probes := newJudge(h, found), found.Probes
	best, outcomes := make([]*pair, len(probes)), make([]ledger.Outcome, len(probes))
	for i, probe := range probes {
		best[i] = j.bestPair(probe)
		outcomes[i] = j.withPathValues(probe, j.decide(probe, best[i]))
	}
	j.stopSplits(probes, best, outcomes)

	var plan Plan
	var wanted []ledger.Input
	for i, waits := range j.mustWait(probes, best, outcomes) {
		o := outcomes[i]
		switch {
		case waits:
			plan.Deferred = append(plan.Deferred, o.Judged(ledger.Waiting, "its lines were taken under another name, and it is still growing"))
		case o.Verdict == "":
			wanted = append(wanted, o.Input)
		default:
			if o.Verdict == ledger.SetAside {
				o.Gist = probes[i].Gist
			}
			plan.addNotStaged(h, o)
		}
	}
	plan.followDeparted(h, found, outcomes)

	if h.lastFile+len(wanted) > shards.MaxFile {
		return Plan{}, ErrTooManyFiles
	}
	plan.Parts = h.numberInputs(wanted, partSize)
	return plan, nil
}

// ErrTooManyFiles says that a stage has no file number left.
var ErrTooManyFiles = fmt.Errorf("%w: a stage numbers at most %d files; go on with a new --stage and another --task", stage.ErrRefused, shards.MaxFile)

// addNotStaged adds a file that gives no lines.
func (plan *Plan) addNotStaged(h *History, o ledger.Outcome) {
	plan.NotStaged = append(plan.NotStaged, o)
	if h.NeedsRecording(o) {
		plan.ToRecord = append(plan.ToRecord, o)
	}
}

// NeedsRecording reports whether the ledger should record the verdict on a file that gives no lines. It
// need not if it has that already, or if the file was gone before anything was known of it.
func (h *History) NeedsRecording(o ledger.Outcome) bool {
	last := h.recorded[o.FileVersion()]
	isRepeated := last != nil && last.Verdict == o.Verdict && last.Note == o.Note
	return !isRepeated && o.Verdict != ledger.Moved && utf8.ValidString(o.URL)
}

// followDeparted finds what has become of the departed inputs.
func (plan *Plan) followDeparted(h *History, found Findings, outcomes []ledger.Outcome) {
	if len(found.Departed) == 0 {
		return
	}
	judged := make([]Probe, len(outcomes))
	for i, probe := range found.Probes {
		judged[i] = Probe{Outcome: outcomes[i], Resembles: probe.Resembles}
		judged[i].Gist = probe.Gist
	}
	isDeferred := map[string]bool{}
	for _, o := range plan.Deferred {
		isDeferred[o.URL] = true
	}
	successors := newSuccessors(h, judged)
	for _, o := range found.Departed {
		switch file, isFound := successors.find(o); {
		case !isFound && h.wasRotated(o):
			plan.Succeeded = append(plan.Succeeded, o.FileVersion())
		case !isFound:
			plan.Missing = append(plan.Missing, o)
		case !isDeferred[file.URL] && file.Verdict != ledger.Moved:
			plan.Succeeded = append(plan.Succeeded, o.FileVersion())
		}
	}
}

// numberInputs groups the inputs into parts. Those that failed as they are now go last and apart: if
// they fail again, no good input is staged twice on their account, and their numbers stay free.
func (h *History) numberInputs(wanted []ledger.Input, partSize int64) [][]ledger.Input {
	var fresh, retried []ledger.Input
	for _, in := range wanted {
		if last := h.lastAt(in.URL); last != nil && last.Verdict == ledger.SetAside && last.Version == in.Version {
			retried = append(retried, in)
		} else {
			fresh = append(fresh, in)
		}
	}
	return append(groupIntoParts(fresh, h.lastFile+1, partSize), groupIntoParts(retried, h.lastFile+1+len(fresh), partSize)...)
}

// groupIntoParts numbers files from first, and groups neighbours into parts.
func groupIntoParts(files []ledger.Input, first int, partSize int64) [][]ledger.Input {
	var parts [][]ledger.Input
	var size int64
	for i, file := range files {
		// A part is read again if one of its inputs fails, which standard input cannot be.
		if i == 0 || file.URL == filename.Stdin || files[i-1].URL == filename.Stdin || size+file.Size > partSize || len(parts[len(parts)-1]) == maxPartInputs {
			parts, size = append(parts, nil), 0
		}
		size += file.Size
		file.File = first + i
		parts[len(parts)-1] = append(parts[len(parts)-1], file)
	}
	return parts
}
