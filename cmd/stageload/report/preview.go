package report

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"

	"stageload/cmd/stageload/job"
)

const (
	shownTables = 8
	cellWidth   = 32
)

func printPreview(w io.Writer, r *job.PreviewResult) {
	fmt.Fprintf(w, "format    %s\n", r.Format)
	fmt.Fprintf(w, "inputs    %d new or changed (%s), %d known\n", r.Inputs, size(r.Bytes), r.Known)
	fmt.Fprintf(w, "sample    %s, %s\n", count(r.Sampled, "line"), count(r.Rejects, "reject"))
	for _, cause := range r.Causes {
		fmt.Fprintf(w, "            %s\n", cause)
	}
	printFilter(w, r.Where)
	if r.Where != "" {
		fmt.Fprintf(w, "filtered  %s of the sample would be left out by --where\n", count(r.Filtered, "line"))
	}
	if r.Horizon != "" {
		fmt.Fprintf(w, "expired   %s of the sample would be left out, as from before %s\n", count(r.Expired, "line"), r.Horizon)
	}
	printMasking(w, r.Masking)
	printPart(w, r.Spread, printSpread)
	printInputs(w, "set aside", r.SetAside)

	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "\n%s\n", strings.Join(r.Columns, "\t"))
	for _, row := range r.Rows {
		cells := make([]string, len(row))
		for i, value := range row {
			cells[i] = cell(value)
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	if len(r.DDL) > 0 {
		fmt.Fprintf(table, "\n%s;\n", strings.Join(r.DDL, ";\n"))
	}
	fmt.Fprint(table, "\nTABLE\tROWS, ESTIMATED\tBYTES, ESTIMATED\n")
	for _, t := range r.Tables[:min(len(r.Tables), shownTables)] {
		fmt.Fprintf(table, "%s\t%s\t%s\n", t.Table, humanize.Comma(t.Rows), size(t.Bytes))
	}
	_ = table.Flush()
	if more := len(r.Tables) - shownTables; more > 0 {
		fmt.Fprintf(w, "and %s more; --json lists all\n", count(more, "table"))
	}
	if r.SuggestedShards > 0 {
		fmt.Fprintf(w, "\nPast about 20 GB a table's tree gains a level, and every lookup a read. Consider --shards %d.\n", r.SuggestedShards)
	}
}

// cell shows the start of a value on one line.
func cell(value *string) string {
	if value == nil {
		return "NULL"
	}
	text := []rune(strings.NewReplacer("\t", `\t`, "\n", `\n`).Replace(*value))
	if len(text) > cellWidth {
		return string(text[:cellWidth-1]) + "…"
	}
	return string(text)
}
