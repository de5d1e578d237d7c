package plan

import (
	"fmt"

	"stageload/stage/ledger"
)

// stopRewritten sets aside a Parquet file that would be case "replaced". Its rows are read only in the job's columns,
// which may have changed, so they cannot show that it keeps none of the earlier file's: it is case "edited".
func stopRewritten(probe Probe, o ledger.Outcome) ledger.Outcome {
	if !probe.IsParquet || o.Verdict != "" || o.Replaces == 0 {
		return o
	}
	return setAsideAsChanged(probe.Input, o.Replaces, fmt.Sprintf("it has been written anew since its path was staged as file %d", o.Replaces))
}

// unprovenColumns sets aside a Parquet file that may differ from a staged one in the columns that were never fetched: case "unproven".
func (p pair) unprovenColumns() ledger.Outcome {
	return setAsideForUser(p.file, fmt.Sprintf("it is the same as file %d in its footer and in the columns that were loaded, and the others were never fetched. "+
		"If it is that file, load it alone with --identity content, which adds nothing; if it is a new delivery, %s", p.log.File, loadWhole(p.file.URL)))
}
