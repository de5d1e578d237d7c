// Package report is all that the command prints: progress while a job runs, and then its result as a
// summary or as JSON. Text from outside goes through a [Console], so that no name or value can forge a line.
package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"stageload/cmd/stageload/job"
	"stageload/cmd/stageload/job/lines"
	"stageload/cmd/stageload/monitor"
)

// Report is the outcome of a command, and the object that --json prints.
type Report struct {
	Command string `json:"command"`
	Exit    int    `json:"exit"`
	Error   string `json:"error,omitempty"` // see ErrorText
	job.Result
	Check   *monitor.CheckResult `json:"check,omitempty"`
	Seconds float64              `json:"seconds"`
	// JobFile is the text that init wrote, unless that went to a file.
	JobFile string `json:"job,omitempty"`
	// StageFlags follow a command that the summary suggests, so that it finds the same stage.
	StageFlags string `json:"-"`
}

// Print writes a report as a summary or as one line of JSON, and its error to standard error. It
// fails if any write to Results has failed.
func (c Console) Print(r *Report, asJSON bool) error {
	if r.Check != nil {
		hideCheckPasswords(r.Check)
	}
	if asJSON {
		c.printSetAside(r)
		c.printError(r)
		err := printJSON(printer{c.results}, r)
		return cmp.Or(err, c.results.Flush())
	}
	printSummary(printer{c.results}, r)
	err := c.results.Flush()
	c.printError(r)
	return err
}

// printSetAside names the inputs that the error refers to, where no summary does.
func (c Console) printSetAside(r *Report) {
	if r.Error != "" && r.Transform != nil {
		printInputs(c.stderr, "set aside", r.Transform.SetAside)
	}
	if r.Error != "" && r.Register != nil {
		printInputs(c.stderr, "set aside", r.Register.SetAside)
	}
}

func (c Console) printError(r *Report) {
	if r.Error == "" {
		return
	}
	for line := range strings.SplitSeq(r.Error, "\n") {
		fmt.Fprintln(c.stderr, "stageload:", line)
	}
}

// summary prints the parts of a report that suggest a command for the same stage.
type summary struct {
	stageFlags string // see Report
}

func (s summary) rejectsCommand() string { return "stageload rejects" + s.stageFlags }

func printSummary(w io.Writer, r *Report) {
	s := summary{stageFlags: r.StageFlags}
	printPart(w, r.Transform, s.printTransform)
	printPart(w, r.Rebuilt, printRebuilt)
	printPart(w, r.Load, s.printLoad)
	printPart(w, r.Retention, printRetention)
	printPart(w, r.Repair, printRepair)
	printPart(w, r.Withdraw, printWithdraw)
	printPart(w, r.Recover, printRecover)
	printPart(w, r.Clean, printClean)
	printPart(w, r.Status, s.printStatus)
	printPart(w, r.Check, printCheck)
	printPart(w, r.Verify, s.printVerify)
	printPart(w, r.Trace, printTrace)
	printPart(w, r.Preview, printPreview)
	printPart(w, r.Register, printRegister)
	printMisread(w, r.Misread)
	for line := range strings.Lines(r.JobFile) {
		fmt.Fprint(w, line)
	}
}

func printPart[T any](w io.Writer, part *T, show func(io.Writer, *T)) {
	if part != nil {
		show(w, part)
	}
}

func printJSON[T *Report | lines.Reject](w io.Writer, value T) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
