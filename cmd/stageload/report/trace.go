package report

import (
	"fmt"
	"io"
	"strings"

	"stageload/cmd/stageload/job/lines"
)

func printTrace(w io.Writer, r *lines.Trace) {
	fmt.Fprintf(w, "input     %s, staged as file %d\n", r.Input, r.File)
	fmt.Fprintf(w, "line      %d\n", r.Line)
	if r.Reason != "" {
		fmt.Fprintf(w, "%-9s %s\n", r.Fate, r.Reason)
	}
	switch {
	case r.Database != "":
		fmt.Fprintf(w, "table     %s in %s\n", r.Table, r.Database)
	case r.Table != "":
		fmt.Fprintf(w, "table     %s\n", r.Table)
	}
	if r.FoundIn != "" && r.FoundIn != r.Input {
		fmt.Fprintf(w, "now in    %s\n", r.FoundIn)
	}
	if r.IsMasked {
		fmt.Fprintf(w, "no text   %s\n", r.NoText)
		return
	}
	if r.Text == nil {
		fmt.Fprintf(w, "no text   %s; if the input has moved, name its new place after the id\n", r.NoText)
		return
	}
	heading := "text"
	for line := range strings.SplitSeq(*r.Text, "\n") {
		fmt.Fprintf(w, "%-9s %s\n", heading, line)
		heading = ""
	}
}
