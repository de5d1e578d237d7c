package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"stageload/cmd/stageload/job"
	"stageload/cmd/stageload/job/status"
	"stageload/transform"
)

func (s summary) printTransform(w io.Writer, r *job.TransformResult) {
	printDecisions(w, r.Decisions)
	if r.Lines > 0 {
		leftOut := addend(r.Filtered, "filtered") + addend(r.Stderr, "stderr") + addend(r.Expired, "expired")
		fmt.Fprintf(w, "read      %s = %s%s + %s + %s skipped, from %s\n", count(r.Lines, "line"),
			count(r.Rows, "row"), leftOut, count(r.Rejects, "reject"), count(r.PassedOver, "line"), count(r.Inputs, "input"))
		fmt.Fprintf(w, "staged    %s (%s)\n", count(r.Chunks, "chunk"), pace(r.Bytes, r.Seconds))
	} else if len(r.SetAside) == 0 {
		fmt.Fprintln(w, "read      nothing new")
	}
	if r.Lines > 0 {
		printFilter(w, r.Where)
		printMasking(w, r.Masking)
	}
	printPart(w, r.Spread, printSpread)
	if r.Altered > 0 {
		fmt.Fprintf(w, "altered   %s rounded or cut, as their columns ask\n", count(r.Altered, "value"))
	}
	if r.Masked > 0 {
		fmt.Fprintf(w, "altered   %s that held what the job masks in another field\n", count(r.Masked, "value"))
	}
	for _, replaced := range r.Replaced {
		fmt.Fprintf(w, "replaced  the earlier version of %s, file %d, which is withdrawn\n", replaced.Input, replaced.File)
	}
	if r.Known > 0 {
		fmt.Fprintf(w, "known     %s, staged before\n", count(r.Known, "input"))
	}
	if r.Rejects > 0 {
		fmt.Fprintf(w, "rejects   %s shows each with its reason\n", s.rejectsCommand())
	}
	if r.PassedOver > int64(r.Inputs) { // more than a header each
		fmt.Fprintf(w, "skipped   %s --passed-over lists the lines that hold no row\n", s.rejectsCommand())
	}
	printNoted(w, r.NotedInputs)
	printRefresh(w, r.Refresh)
}

// printDecisions says what a run has guessed or changed, so that no edit of a job goes unnoticed.
func printDecisions(w io.Writer, d transform.Decisions) {
	if d.Detected != "" {
		fmt.Fprintf(w, "format    %s, chosen from a sample\n", d.Detected)
	}
	if d.Wrapper != "" {
		fmt.Fprintf(w, "wrapper   %s, chosen from a sample\n", d.Wrapper)
	}
	printHeader(w, d.Header)
	for _, guess := range d.Guesses {
		fmt.Fprintf(w, "guessed   %s\n", guess)
	}
	for _, amendment := range d.Amendments {
		fmt.Fprintf(w, "changed   new lines get %s\n", strings.ReplaceAll(amendment, "\n", " "))
	}
	for _, format := range d.UnusedFormats {
		fmt.Fprintf(w, "unused    no new line needs this --log-format, so the stage has not recorded it: %s\n", strings.ReplaceAll(format, "\n", " "))
	}
}

func printFilter(w io.Writer, where string) {
	if where != "" {
		fmt.Fprintf(w, "where     %s\n", strings.ReplaceAll(where, "\n", " "))
	}
}

// addend returns a further term of the sum of lines, unless it is zero.
func addend(lines int64, kind string) string {
	if lines == 0 {
		return ""
	}
	return " + " + humanize.Comma(lines) + " " + kind
}

func printRegister(w io.Writer, r *job.RegisterResult) {
	printDecisions(w, r.Decisions)
	printFilter(w, r.Where)
	printMasking(w, r.Masking)
	if r.Parts == 0 {
		fmt.Fprintln(w, "planned   nothing new")
	} else {
		fmt.Fprintf(w, "planned   %s (%s) in %s\n", count(r.Inputs, "input"), size(r.Bytes), count(r.Parts, "part"))
	}
	if r.Known > 0 {
		fmt.Fprintf(w, "known     %s, planned before\n", count(r.Known, "input"))
	}
	fmt.Fprintf(w, "pending   %s for transform --worker\n", count(r.Pending, "part"))
	printNoted(w, r.NotedInputs)
}

// mostColumns is how many of a header's names a summary shows.
const mostColumns = 20

// printHeader names the columns, so that a first row which was taken for their names is noticed.
func printHeader(w io.Writer, names []string) {
	shown := strings.Join(names[:min(len(names), mostColumns)], ", ")
	switch {
	case len(names) > mostColumns:
		fmt.Fprintf(w, "header    %s, and %d more\n", shown, len(names)-mostColumns)
	case len(names) > 0:
		fmt.Fprintf(w, "header    %s\n", shown)
	}
}

func printSpread(w io.Writer, r *status.Spread) {
	most := slices.Max(r.Rows)
	fmt.Fprintf(w, "spread    %s to %s in each of %s", humanize.Comma(slices.Min(r.Rows)), count(most, "row"), count(len(r.Rows), "table"))
	if r.Empty > 0 {
		fmt.Fprintf(w, "; none in %d", r.Empty)
	}
	fmt.Fprintln(w)
	if r.Skewed {
		var total int64
		for _, rows := range r.Rows {
			total += rows
		}
		fmt.Fprintf(w, "skew      %s gets %.3g%% of the rows, where an even share is %.3g%%; look for a frequent value or NULL in the --shard-by column\n",
			r.Largest, 100*float64(most)/float64(total), 100/float64(len(r.Rows)))
	}
}
