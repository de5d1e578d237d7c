package stage

import (
	"slices"

	"stageload/stage/ledger"
)

// stillUnsettled returns the unsettled inputs after a batch, given those before it and the
// outcomes that it has so far. It changes neither.
func stillUnsettled(before []ledger.Outcome, batch *ledger.Batch, outcomes []ledger.Outcome) []ledger.Outcome {
	if len(before) == 0 && !slices.ContainsFunc(outcomes, ledger.Outcome.IsUnsettled) {
		return nil
	}
	// Going backwards, these say what came later.
	files, urls, logs := map[ledger.FileVersion]bool{}, map[string]bool{}, map[int]bool{}
	var unsettled []ledger.Outcome
	visit := func(outcomes []ledger.Outcome) {
		for _, o := range slices.Backward(outcomes) {
			isLastOfFile, isLastAtURL := isFirst(files, o.FileVersion()), isFirst(urls, o.URL)
			isLastOfLog := !o.Advances() || isFirst(logs, o.To.Origin)
			// Format 1 does not say which file succeeds which.
			if o.IsUnsettled() && isLastOfFile && isLastOfLog && (isLastAtURL || batch.Version > 1) {
				unsettled = append(unsettled, o)
			}
		}
	}
	visit(outcomes)
	for _, file := range batch.Succeeded {
		files[file] = true
	}
	for _, part := range batch.Parts {
		for _, in := range part {
			files[in.FileVersion()] = true
		}
	}
	visit(before)
	slices.Reverse(unsettled)
	return unsettled
}
