package report

import (
	"bufio"
	"fmt"
	"io"

	"stageload/cmd/stageload/job"
	"stageload/cmd/stageload/job/lines"
	"stageload/cmd/stageload/job/status"
)

// RejectList prints rejects as they are read, since there may be too many to hold.
type RejectList struct {
	console     Console
	raw, asJSON bool
	buffer      *bufio.Writer
	w           io.Writer
}

// ListRejects starts a list on standard output. A raw one has the lines alone, byte for byte
// unless it goes to a terminal.
func (c Console) ListRejects(raw, asJSON bool) *RejectList {
	l := &RejectList{console: c, raw: raw, asJSON: asJSON, buffer: bufio.NewWriter(c.stdout.raw)}
	l.w = printer{l.buffer}
	if raw && !c.stdout.isTerminal() {
		l.w = l.buffer
	}
	return l
}

// Print adds a reject to the list.
func (l *RejectList) Print(r lines.Reject) error {
	if l.raw && r.NoText != "" {
		return job.Usagef("%s:%d has no text to print, since the job masks fields; leave out --raw", r.Input, r.Line)
	}
	if l.raw {
		_, err := fmt.Fprintln(l.w, r.Text)
		return err
	}
	if l.asJSON {
		return printJSON(l.w, r)
	}
	if r.Table != "" {
		r.Reason = "refused by " + r.Table + ": " + r.Reason
	}
	fmt.Fprintf(l.w, "%s:%d: %s\n", r.Input, r.Line, r.Reason)
	if r.NoText != "" {
		r.Text = "no text: " + r.NoText
	}
	_, err := fmt.Fprintf(l.w, "    %s\n", r.Text)
	return err
}

// Write adds text to a raw list.
func (l *RejectList) Write(text []byte) (int, error) { return l.w.Write(text) }

// End flushes the list, and names the inputs that are missing from it because they are set aside.
func (l *RejectList) End(setAside []status.InputNote) error {
	if len(setAside) > 0 {
		fmt.Fprintln(l.console.stderr, "Inputs that are set aside have no rejects here:")
		printInputs(l.console.stderr, "set aside", setAside)
	}
	return l.buffer.Flush()
}
