package report

import (
	"fmt"
	"io"

	"stageload/cmd/stageload/job"
)

func printRetention(w io.Writer, r *job.RetentionResult) {
	if r.Dropped > 0 || r.Deleted.Count > 0 {
		fmt.Fprintf(w, "expired   all before %s: dropped %s, and deleted %s (%s) from the stage\n",
			r.Horizon, count(r.Dropped, "partition"), count(r.Deleted.Count, "file"), size(r.Deleted.Bytes))
	} else if r.Horizon != "" {
		fmt.Fprintf(w, "expired   all before %s\n", r.Horizon)
	}
	if r.HeldBack != "" {
		fmt.Fprintf(w, "held back further expiry, as %s\n", r.HeldBack)
	}
}
