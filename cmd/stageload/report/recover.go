package report

import (
	"fmt"
	"io"

	"stageload/cmd/stageload/job"
	"stageload/stage"
	"stageload/transform/filename"
)

func printRebuilt(w io.Writer, r *stage.Totals) {
	fmt.Fprintf(w, "rebuilt   what the stage lacked of %s, from the inputs\n", count(r.Chunks, "chunk"))
}

func printRecover(w io.Writer, r *job.RecoverResult) {
	what := fmt.Sprintf("%s (task %d, table %s, %s)", r.Stage, r.Task, r.Table, batches(r.Batches))
	switch {
	case !r.Changed:
		fmt.Fprintf(w, "current   %s has all that the databases have recorded\n", what)
	case r.DryRun:
		fmt.Fprintf(w, "would recover %s of %s\n", count(r.Restored, "file"), what)
	default:
		fmt.Fprintf(w, "recovered %s of %s\n", count(r.Restored, "file"), what)
	}
	if r.Replaced != nil {
		printReplaced(w, r.Replaced)
	}
	if r.MovedTo != "" {
		fmt.Fprintf(w, "moved     the files that were damaged or replaced to %s\n", r.MovedTo)
	}
	if r.Changed && !r.DryRun {
		fmt.Fprintln(w, "next      stageload run, as usual: it takes the lines that the tables lack")
	}
}

func printReplaced(w io.Writer, r *job.ReplacedBatches) {
	fmt.Fprintf(w, "replaced  %s that only this stage had, and that no table has loaded\n", batches(r.Batches))
	for _, input := range r.Inputs[:min(len(r.Inputs), mostListed)] {
		fmt.Fprintf(w, "again     %s: a run that is given it takes the lines that the tables lack\n", input)
	}
	for _, input := range r.Gone[:min(len(r.Gone), mostListed)] {
		if input == filename.Stdin {
			fmt.Fprintln(w, "gone      standard input, which no run can read again: pipe those lines in again, unless the tables have them")
		} else {
			fmt.Fprintf(w, "gone      %s: its lines are taken again only if a run finds them under another name\n", input)
		}
	}
	if more := max(len(r.Inputs)-mostListed, 0) + max(len(r.Gone)-mostListed, 0); more > 0 {
		fmt.Fprintf(w, "and       %s more; --json lists all\n", count(more, "input"))
	}
	if r.Withdrawals {
		fmt.Fprintln(w, "undone    what withdraw had given up in those batches; withdraw it again before the next run")
	}
}
