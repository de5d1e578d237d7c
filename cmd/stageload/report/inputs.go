package report

import (
	"fmt"
	"io"
	"strings"

	"stageload/cmd/stageload/job"
	"stageload/cmd/stageload/job/status"
	"stageload/stage/ledger"
)

// mostListed is how many inputs a summary names under one heading. JSON has them all.
const mostListed = 10

func printInputs(w io.Writer, heading string, inputs []status.InputNote) {
	for _, input := range inputs[:min(len(inputs), mostListed)] {
		fmt.Fprintf(w, "%-9s %s: %s\n", heading, input.Input, input.Reason)
		for _, cause := range input.Causes {
			fmt.Fprintf(w, "            %s\n", cause)
		}
	}
	if more := len(inputs) - mostListed; more > 0 {
		fmt.Fprintf(w, "%-9s %d more; --json lists all\n", heading, more)
	}
}

func printNoted(w io.Writer, r job.NotedInputs) {
	printInputs(w, "skipped", r.Skipped)
	printInputs(w, "waiting", r.Waiting)
	printInputs(w, "set aside", r.SetAside)
}

func printMisread(w io.Writer, inputs []ledger.Misread) {
	if len(inputs) == 0 {
		return
	}
	for _, in := range inputs[:min(len(inputs), mostListed)] {
		fmt.Fprintf(w, "misread   %s, lines %d to %d: staged without %s\n", in.URL, in.FirstLine, in.LastLine, strings.Join(in.Settings, ", "))
	}
	if more := len(inputs) - mostListed; more > 0 {
		fmt.Fprintf(w, "misread   %d more; status --json lists all\n", more)
	}
	fmt.Fprintln(w, "misread   an earlier stageload lost those settings, so these lines may be changed or rejected. Others are not affected; "+
		"to put these right, load all inputs with a new --stage into new tables")
}
