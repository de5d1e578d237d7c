package status

import (
	"slices"

	"stageload/loadinfile/markers"
)

// Step is a command to run next, and why.
type Step struct {
	Command string `json:"command"`
	Why     string `json:"why"`
}

// NextSteps returns what is left to do, in order.
func (r *Result) NextSteps() []Step {
	steps := []Step{}
	when := func(needed bool, command, why string) {
		if needed {
			steps = append(steps, Step{Command: "stageload " + command, Why: why})
		}
	}
	const orWithdraw = "; if their inputs are gone, withdraw --lost --dsn DSN gives them up"
	cleaned := slices.ContainsFunc(r.Tables, func(t Table) bool { return t.Server != nil && t.Cleaned })
	isRestored := cleaned && r.Count(Emptied, Short) == 0 && !r.IsServed
	when(isRestored, "run INPUT...", "rebuilds and loads the cleaned chunks that the tables lack, as transform --repair --restore-cleaned and load do"+orWithdraw)
	when(cleaned && !isRestored, "transform --repair --restore-cleaned", "rebuilds the cleaned chunks that the tables lack"+orWithdraw)
	when(!cleaned && r.hasFault(markers.FaultOfStage), "transform --repair", "rebuilds the damaged chunks"+orWithdraw)
	isOpen := r.OpenRefresh != ""
	when(isOpen, "run --replace-table INPUT...", "completes the refresh, unless one is running; or give it up with withdraw --open-refresh")
	when(!isOpen && len(r.SetAside) > 0, "transform INPUT...", "once the inputs set aside are fixed, or with --exclude; or give them up with withdraw INPUT")
	when(r.IsServed && r.Unfinished > 0, "serve", "leaves out the upload that was not staged whole, unless one is running")
	when(!r.IsServed && !isOpen && len(r.SetAside) == 0 && r.Unfinished > 0, "transform INPUT...", "finishes the parts, unless one is running")
	switch {
	case r.Tables[0].Server == nil:
		when(r.Staged.Chunks > 0, "status --dsn DSN", "shows what is loaded")
	case r.Count(Taken) > 0:
		when(true, "recover --dsn DSN", "if the stage that has taken the tables is lost; a second host needs a --task of its own")
	case r.Count(Diverged) > 0:
		when(true, "recover --dsn DSN", "makes this stage the one that the tables were loaded from; or use that one")
	case r.Count(Emptied, Short) > 0:
		when(true, "load --reset", "loads the lost rows again; or load --accept-deleted, if they were deleted on purpose")
	case r.Count(Loading, Indexing) > 0:
		when(true, "status", "again later; a load is running")
	case r.hasFault(markers.FaultOfKeys):
		when(true, "load --on-duplicate RULE", "with skip, replace or update, for the rows whose keys are taken; or withdraw their input")
	case r.hasFault(markers.FaultOfRows):
		when(true, "load --skip-bad-rows", "with the job's --on-duplicate, if any, loads all but the refused rows; or fix the table, or withdraw their input, and leave the flag out")
	case r.Count(Unswapped) > 0 && r.Count(Unswapped, Done) == len(r.Tables):
		when(true, "load", "swaps the new rows in, and drops the old tables")
	case isOpen && r.Count(Done) == len(r.Tables):
	case r.Count(Done) < len(r.Tables) || len(steps) > 0:
		when(true, "load", "loads and indexes the rest")
	default:
		when(true, "verify", "proves that the tables hold the staged rows")
	}
	return steps
}

func (r *Result) hasFault(fault markers.Fault) bool {
	return slices.ContainsFunc(r.Tables, func(t Table) bool {
		return t.Server != nil && slices.ContainsFunc(t.Failures, func(f markers.Failure) bool { return f.Fault == fault })
	})
}
