package report

import (
	"fmt"
	"io"

	"stageload/transform/refresh"
)

func printRefresh(w io.Writer, r refresh.Result) {
	if len(r.GivenUp) > 0 {
		fmt.Fprintf(w, "gave up   the open refresh of %s\n", firstAndCount(r.GivenUp))
	}
	if len(r.Dropped) > 0 {
		fmt.Fprintf(w, "left out  %s, as no part of the contents\n", firstAndCount(r.Dropped))
	}
	switch {
	case r.IsComplete:
		fmt.Fprintf(w, "refresh   complete: the whole contents are %s from %s\n", count(r.Rows, "row"), count(r.Inputs, "input"))
	case r.IsSettled && r.IsUnchanged:
		fmt.Fprintln(w, "refresh   none, since the inputs have the bytes of the last")
	case r.IsSettled:
		fmt.Fprintln(w, "refresh   none, since there is no new export")
	}
}

func firstAndCount(inputs []string) string {
	if len(inputs) == 1 {
		return inputs[0]
	}
	return inputs[0] + " and " + count(len(inputs)-1, "other file")
}
