package ledger

import (
	"cmp"
	"slices"

	"stageload/stage/fingerprint"
)

// Verdict is what became of an input.
type Verdict string

// The verdicts. Only the first two give rows.
const (
	Staged   Verdict = "staged"
	Partial  Verdict = "partial"   // staged, but for later pieces or a last line that may still grow
	Known    Verdict = "known"     // it is a settled file again, under a new name or time
	Copy     Verdict = "copy"      // it is another file, and holds nothing that is not staged
	Waiting  Verdict = "waiting"   // a later run can tell more
	Moved    Verdict = "moved"     // it was not there to be read as planned
	LeftOut  Verdict = "left out"  // by the settings of the run that came to it
	SetAside Verdict = "set aside" // until a person settles it
	GivenUp  Verdict = "withdrawn" // the user has given it up
)

// Outcome is an input with its verdict.
type Outcome struct {
	Input
	Verdict Verdict `json:"verdict"`
	// Note explains any verdict but Staged. Causes are the first rejects of an input set aside.
	Note   string   `json:"note,omitempty"`
	Causes []string `json:"causes,omitempty"`
	// Repeats says that it was set aside for lines that are staged, which no retry changes.
	Repeats bool `json:"repeats,omitempty"`
	// RepeatsLog is the origin of the log with those lines, if it is known. Withdrawing that ends the doubt.
	RepeatsLog int `json:"repeats_log,omitempty"`
	// Supersedes are the file numbers of its earlier version, which are withdrawn by staging it.
	Supersedes []int `json:"supersedes,omitempty"`
	// Lost says that it was set aside or waiting, and was then found to be gone.
	Lost bool `json:"lost,omitempty"`
	// DeletedLine is the number of a last line that was not whole when its file was deleted. It counts as a reject of File.
	DeletedLine int64 `json:"deleted_line,omitempty"`
	// Denied says that the user may not read it, so nothing is known of its lines.
	Denied bool `json:"denied,omitempty"`
	// Gist has loose hashes of the first lines of an input set aside, to know it once it is fixed.
	Gist []uint32 `json:"gist,omitempty"`
	// Counts is of the lines that this input added, and To is the extent that it reached.
	Counts
	To Extent `json:"to,omitzero"`
	// Cut says that it is a piece, and that the file goes on after it.
	Cut bool `json:"cut,omitempty"`
	// Outline says how the fields of a log's first row are laid out, unless its values seem shifted. The
	// next log of its name is compared with it.
	Outline string `json:"outline,omitempty"`
	// OpenStreams are those in which a container's log ended within a split line.
	OpenStreams Streams `json:"open_streams,omitzero"`
	// UnsureStreams are those of them in which the log may have gone on, and the next may start with a whole request.
	UnsureStreams Streams `json:"unsure_streams,omitzero"`
	// Sample is of the log up to that extent.
	Sample fingerprint.Sample `json:"sample,omitzero"`
}

// Streams is a set of a container's streams.
type Streams struct {
	Stdout bool `json:"stdout,omitempty"`
	Stderr bool `json:"stderr,omitempty"`
}

// Judged returns the outcome of an input that adds no lines.
func (in Input) Judged(verdict Verdict, note string) Outcome {
	return Outcome{Input: in, Verdict: verdict, Note: note}
}

// Taken reports whether the input's lines are in the stage.
func (o Outcome) Taken() bool { return o.Verdict == Staged || o.Verdict == Partial }

// HasRows reports whether the input gave or continued a log of which some lines are staged.
func (o Outcome) HasRows() bool { return o.Taken() && o.To.Records() > 0 }

// Advances reports whether the input starts or extends a log, with lines that are staged or withdrawn.
func (o Outcome) Advances() bool { return o.To.Origin != 0 }

// IsUnsettled reports whether the input has lines that are neither staged nor given up.
func (o Outcome) IsUnsettled() bool {
	return o.Verdict == SetAside || o.Verdict == Waiting || o.Verdict == Partial || o.Verdict == Moved
}

// IsSettled reports whether the input, as it was, needs no other look.
func (o Outcome) IsSettled() bool { return !o.IsUnsettled() && o.Verdict != LeftOut }

// LogHead returns the head of the input's log, whenever that was read.
func (o Outcome) LogHead() fingerprint.Head { return cmp.Or(o.Head, o.Sample.Head) }

// Counts accounts for lines: each is a row, a reject, expired, filtered, stderr or skipped.
type Counts struct {
	Bytes      int64 `json:"bytes"`
	Lines      int64 `json:"lines"`
	Rows       int64 `json:"rows"`
	Rejects    int64 `json:"rejects"`
	PassedOver int64 `json:"passed_over"`
	// Expired counts the lines that would have been rows, were they not before the horizon.
	Expired int64 `json:"expired,omitempty"`
	// Filtered counts the lines that have parsed, and that the spec's Where has left out.
	Filtered int64 `json:"filtered,omitempty"`
	// Stderr counts the lines that a container wrote to its standard error.
	Stderr int64 `json:"stderr,omitempty"`
	// Altered counts the values that were rounded or cut, as their columns ask.
	Altered int64 `json:"altered,omitempty"`
	// Masked counts the values that were changed because they held what the job masks in another field.
	Masked int64 `json:"masked_elsewhere,omitempty"`
}

// Add adds other to c.
func (c *Counts) Add(other Counts) {
	c.Bytes += other.Bytes
	c.Lines += other.Lines
	c.Rows += other.Rows
	c.Rejects += other.Rejects
	c.PassedOver += other.PassedOver
	c.Expired += other.Expired
	c.Filtered += other.Filtered
	c.Stderr += other.Stderr
	c.Altered += other.Altered
	c.Masked += other.Masked
}

// Parsed returns how many lines suit the format: the rows, and those that were left out on purpose.
func (c Counts) Parsed() int64 { return c.Rows + c.Expired + c.Filtered }

// LineRange returns the numbers of the first and last line that the input added.
func (o Outcome) LineRange() (first, last int64) {
	switch {
	case o.From.Last.Bytes == 0:
		first = o.From.Lines + 1
	case o.To.Last.Bytes == 0: // the line that had no newline may or may not have been taken again
		first = o.To.Lines - o.Lines + 1
	default:
		first = max(o.To.Lines+2-o.Lines, o.From.Lines+1)
	}
	return first, first + o.Lines - 1
}

// FileNumbers returns those of some inputs, in their order.
func FileNumbers(inputs []Outcome) (files []int) {
	for _, o := range inputs {
		files = append(files, o.File)
	}
	return slices.Compact(files) // pieces share a number
}
