package report

import (
	"fmt"
	"io"
	"strings"

	"stageload/cmd/stageload/job"
	"stageload/loadinfile/loss"
	"stageload/loadinfile/verify"
)

// mostUnstaged is how many of the inputs that are not staged the text names.
const mostUnstaged = 5

func (s summary) printVerify(w io.Writer, r *job.VerifyResult) {
	var sound verify.TableResult
	var withdrawn []loss.GivenUpChunk
	tables := 0
	for _, t := range r.Tables {
		withdrawn = append(withdrawn, t.GivenUp...)
		for _, f := range t.Findings {
			fmt.Fprintf(w, "FAILED    %s: %s\n", t.Table, job.DescribeFinding(f))
		}
		if len(t.Findings) == 0 {
			tables++
			sound.Matched += t.Matched
			sound.Duplicates += t.Duplicates
			sound.Refused += t.Refused
		}
	}
	if n := len(r.Unstaged); n > 0 {
		fmt.Fprintf(w, "FAILED    %s planned and not staged, such as %s\n", count(n, "input"), strings.Join(r.Unstaged[:min(n, mostUnstaged)], ", "))
	}
	if tables > 0 {
		fmt.Fprintf(w, "verified  %s in %s: every value as staged, and no index missing (%.1fs)\n",
			count(sound.Matched, "row"), count(tables, "table"), r.Seconds)
	}
	if len(r.Tables)+len(r.Unstaged) == 0 {
		fmt.Fprintln(w, "verified  nothing, as the stage has no tables yet")
	}
	if sound.Duplicates > 0 {
		fmt.Fprintf(w, "besides   %s, skipped, replaced or updated\n", count(sound.Duplicates, "duplicate"))
	}
	if sound.Refused > 0 {
		fmt.Fprintf(w, "besides   %s that the server refused; see %s --dsn DSN\n", count(sound.Refused, "row"), s.rejectsCommand())
	}
	printChunks(w, "withdrawn", withdrawn)
	s.printNotes(w, r)
}

// printNotes says what was not checked.
func (s summary) printNotes(w io.Writer, r *job.VerifyResult) {
	var notes []string
	tables := map[string][]string{}
	for _, t := range r.Tables {
		for _, note := range t.Notes {
			if tables[note] == nil {
				notes = append(notes, note)
			}
			tables[note] = append(tables[note], t.Table)
		}
	}
	for _, note := range notes {
		where := tables[note][0]
		if more := len(tables[note]) - 1; more > 0 {
			where += fmt.Sprintf(" and %d more", more)
		}
		fmt.Fprintf(w, "note      %s: %s\n", where, note)
	}
	switch {
	case r.FirstBatch > r.LastBatch:
		fmt.Fprintln(w, "note      no batch is as recent as --since, so no row was checked")
	case r.Partial:
		fmt.Fprintf(w, "note      the rows of batches before %d, of %d, were not checked\n", r.FirstBatch, r.LastBatch)
	}
	if r.Rejects > 0 {
		fmt.Fprintf(w, "note      %s never became rows; see %s\n", count(r.Rejects, "rejected line"), s.rejectsCommand())
	}
	printInputs(w, "set aside", r.SetAside)
}
