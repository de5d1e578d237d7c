package report

import (
	"fmt"
	"io"

	"stageload/cmd/stageload/job"
	"stageload/stage/upkeep"
)

func printClean(w io.Writer, r *job.CleanResult) {
	heading := "freed    "
	if r.DryRun {
		heading = "would free"
	}
	fmt.Fprintf(w, "%s %s: %s and %s\n", heading, size(r.Bytes), count(r.Chunks.Count, "loaded chunk"), count(r.Leftovers.Count, "leftover"))
	if f := r.Folded; f != (upkeep.Folded{}) {
		fmt.Fprintf(w, "folded    %s, %s of rejects or row hashes, and %s\n",
			batches(f.Batches), count(f.Files, "file"), count(f.Markers, "marker"))
	}
	if r.OnlyLeftovers {
		fmt.Fprintln(w, "kept      all chunks: without --dsn, clean deletes only leftovers")
	}
	for _, t := range r.Spared[:min(len(r.Spared), mostListed)] {
		fmt.Fprintf(w, "kept      the chunks of %s: %s\n", t.Table, t.Reason)
	}
	if more := len(r.Spared) - mostListed; more > 0 {
		fmt.Fprintf(w, "kept      those of %s more; --json lists all\n", count(more, "table"))
	}
}

func printRepair(w io.Writer, r *job.RepairResult) {
	fmt.Fprintf(w, "sound     %s\n", count(r.Sound, "file"))
	fmt.Fprintf(w, "rebuilt   %s\n", count(r.Rebuilt.Chunks, "file"))
	if r.Cleaned > 0 {
		fmt.Fprintf(w, "cleaned   %s, deleted by clean and not rebuilt; --restore-cleaned rebuilds those too\n", count(r.Cleaned, "chunk"))
	}
	if r.Expired > 0 {
		fmt.Fprintf(w, "expired   %s, which nothing rebuilds\n", count(r.Expired, "file"))
	}
	if r.Unfinished > 0 {
		fmt.Fprintf(w, "waiting   %s, not staged yet; run transform without --repair\n", count(r.Unfinished, "part"))
	}
	for _, lost := range r.Failed[:min(len(r.Failed), mostListed)] {
		fmt.Fprintf(w, "lost      %s (%s, from %s): %s\n", lost.File, lost.Holds, lost.Source, lost.Reason)
	}
	if more := len(r.Failed) - mostListed; more > 0 {
		fmt.Fprintf(w, "lost      %d more; --json lists all\n", more)
	}
}
