package report

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"

	"stageload/cmd/stageload/job/status"
	"stageload/loadinfile/loss"
	"stageload/loadinfile/markers"
	"stageload/stage"
)

func (s summary) printStatus(w io.Writer, r *status.Result) {
	fmt.Fprintf(w, "stage     %s (%s): %s in %s, %s\n",
		r.Stage, r.Format, count(r.Staged.Rows, "row"), count(r.Staged.Chunks, "chunk"), count(r.Rejects, "reject"))
	if r.Filtered > 0 {
		fmt.Fprintf(w, "filtered  %s, left out by --where\n", count(r.Filtered, "line"))
	}
	if r.Stderr > 0 {
		fmt.Fprintf(w, "stderr    %s, left out\n", count(r.Stderr, "line"))
	}
	if r.Horizon != "" {
		fmt.Fprintf(w, "expired   all before %s\n", r.Horizon)
	}
	if r.Unfinished > 0 {
		fmt.Fprintf(w, "waiting   %s not staged yet\n", count(r.Unfinished, "part"))
	}
	if r.OpenRefresh != "" {
		fmt.Fprintf(w, "refresh   not complete, and not counted here: %s\n", r.OpenRefresh)
	}
	printInputs(w, "set aside", r.SetAside)
	if r.Tables[0].Server != nil {
		s.printTotals(w, r)
	}
	fmt.Fprintln(w)
	printTables(w, r)
	for _, t := range r.Tables {
		if t.Server != nil && t.Error != "" {
			fmt.Fprintf(w, "\n%s: %s\n", t.Table, t.Error)
			for i := 1; i < len(t.Failures); i++ {
				fmt.Fprintf(w, "%s: %s\n", t.Table, t.Failures[i].Message)
			}
		}
	}
	if len(r.Next) > 0 {
		fmt.Fprintln(w)
	}
	for _, next := range r.Next {
		fmt.Fprintf(w, "next      %s  # %s\n", next.Command, next.Why)
	}
}

func (s summary) printTotals(w io.Writer, r *status.Result) {
	var rows int64
	var outcome markers.Outcome
	var withdrawn []loss.GivenUpChunk
	var removed loss.RemovedRows
	expired, undeleted, unswapped := 0, 0, 0
	for _, t := range r.Tables {
		withdrawn = append(withdrawn, t.GivenUp...)
		if t.Expired {
			expired++
		}
		if t.AwaitsDeletion {
			undeleted++
		}
		if t.AwaitsSwap {
			unswapped++
		}
		rows += t.Loaded.Rows
		removed.Expired += t.Removed.Expired
		removed.Withdrawn += t.Removed.Withdrawn
		outcome.Add(markers.Outcome{Duplicates: markers.Duplicates{Skipped: t.Skipped, Replaced: t.Replaced, Updated: t.Updated}, Refused: t.Refused})
	}
	fmt.Fprintf(w, "loaded    %s of %s\n", humanize.Comma(rows), count(r.Staged.Rows, "row"))
	s.printExceptions(w, outcome)
	printRemoved(w, removed.Expired, removed.Withdrawn, "not counted as loaded")
	printChunks(w, "withdrawn", withdrawn)
	if undeleted > 0 {
		fmt.Fprintf(w, "waiting   %s may still have rows of withdrawn inputs, which the next load deletes\n", count(undeleted, "table"))
	}
	if unswapped > 0 {
		fmt.Fprintf(w, "waiting   %s for the swap; until then readers see the rows from before the refresh\n", count(unswapped, "table"))
	}
	if expired > 0 {
		fmt.Fprintf(w, "expired   all the rows of %s, which were deleted after clean or dropped with their partitions\n", count(expired, "table"))
	}
	fmt.Fprintf(w, "tables    %s\n", countStates(r))
}

// countStates is like "3 done, 1 failed".
func countStates(r *status.Result) string {
	var states []string
	for _, state := range []status.State{
		status.Done, status.Loading, status.Indexing, status.Waiting, status.Unindexed, status.Unswapped, status.Expiring,
		status.Failed, status.Emptied, status.Short, status.Diverged, status.Taken,
	} {
		if n := r.Count(state); n > 0 {
			states = append(states, fmt.Sprint(n, " ", state))
		}
	}
	return strings.Join(states, ", ")
}

func printTables(w io.Writer, r *status.Result) {
	show := func(t stage.Totals) string {
		if t.Chunks == 0 {
			return "-"
		}
		return humanize.Comma(t.Rows) + " in " + count(t.Chunks, "chunk")
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	defer func() { _ = table.Flush() }()
	if r.Tables[0].Server == nil {
		fmt.Fprintln(table, "TABLE\tROWS STAGED")
		for _, t := range r.Tables {
			fmt.Fprintf(table, "%s\t%s\n", t.Table, show(t.Staged))
		}
		return
	}
	fmt.Fprintln(table, "TABLE\tDATABASE\tSTATE\tROWS STAGED\tLOADED\tFAILED\tINDEXES")
	for _, t := range r.Tables {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\t%s\n", t.Table, t.Database, t.State, show(t.Staged), show(t.Loaded), show(t.Failed), describeIndexes(t.Server))
	}
}

// describeIndexes says which are missing, and where.
func describeIndexes(r *status.Server) string {
	var missing []string
	if len(r.MissingIndexes) > 0 {
		missing = append(missing, "("+strings.Join(r.MissingIndexes, ") (")+")")
	}
	if len(r.Sides) > 0 {
		missing = append(missing, "in "+count(len(r.Sides), "side table"))
	}
	if missing == nil {
		return "built"
	}
	return "missing " + strings.Join(missing, " and ")
}
