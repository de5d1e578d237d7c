package report

import (
	"fmt"
	"io"

	"stageload/cmd/stageload/monitor"
)

func printCheck(w io.Writer, r *monitor.CheckResult) {
	for _, p := range r.Problems {
		if p.Next != "" {
			p.Reason += "; next: " + p.Next
		}
		fmt.Fprintf(w, "%-9s %s\n", p.Kind, p.Reason)
	}
	switch {
	case len(r.Problems) > 0:
	case r.Tables == 0:
		fmt.Fprintln(w, "ok        the stage needs nothing; no table was looked at, which takes --dsn")
	default:
		fmt.Fprintf(w, "ok        the stage and %s need nothing\n", count(r.Tables, "table"))
	}
}

// hideCheckPasswords hides the password of any DSN that the error behind a problem quotes.
func hideCheckPasswords(r *monitor.CheckResult) {
	for i, p := range r.Problems {
		r.Problems[i].Reason = HidePasswords(p.Reason)
	}
}
