package report

import (
	"fmt"
	"io"

	"stageload/stage"
)

func printRebuilt(w io.Writer, r *stage.Totals) {
	fmt.Fprintf(w, "rebuilt   what the stage lacked of %s, from the inputs\n", count(r.Chunks, "chunk"))
}
