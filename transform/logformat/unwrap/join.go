package unwrap

import (
	"bytes"
	"errors"

	"stageload/stage/ledger"
	"stageload/stage/specs"
	"stageload/transform/logformat"
)

// maxRecordLines bounds how long other lines wait for the end of a split one, which may never come.
const maxRecordLines = 50_000

var errTwoLines = errors.New("the container left a line unfinished, and a whole one follows it; take out the unfinished one")

const errRowsInStderr logformat.InputError = "it has requests on the container's stderr, and none on stdout; " +
	"add --stderr read to load them, or --stderr skip to leave them out"

// joiner reads a container's output. Stderr that is left out is not joined, so nothing waits for it.
type joiner struct {
	*parser
	// isWhole reports whether a message is a line of the log by itself.
	isWhole func(message []byte) bool

	peeked entry // so that cutting leaves the last record's values alone
	later  entry // a line after a message's first
	joined []byte

	messages []logformat.Message
	texts    [][]byte // back those of split messages
}

func newJoiner(p *parser) *joiner {
	j := &joiner{parser: p}
	j.isWhole = j.isRequest
	return j
}

// peek returns a line's stream, and whether a later line is to be joined to it.
func (j *joiner) peek(line []byte) (from stream, goesOn bool) {
	if !j.wrapper.HasStreams() {
		return noStream, false
	}
	from, isPartial := j.wrapper.peek(&j.peeked, logformat.Trim(line))
	return from, isPartial && from != noStream && !j.leavesOut(from)
}

func (j *joiner) leavesOut(from stream) bool { return from == stderr && j.Stderr != specs.ReadStderr }

// Cut ends a record at the first line after which no stream is within a split line.
func (j *joiner) Cut(text []byte) (size int) {
	var isOpen [streamCount]bool
	for range maxRecordLines {
		n := bytes.IndexByte(text[size:], '\n') + 1
		switch {
		case size > 0 && (size+n > logformat.MaxLine || n == 0 && len(text) > logformat.MaxLine):
			return size
		case n == 0:
			return 0
		}
		from, goesOn := j.peek(text[size : size+n])
		isOpen[from], size = goesOn, size+n
		if !isOpen[stdout] && !isOpen[stderr] {
			break
		}
	}
	return size
}

func (j *joiner) Separate(record []byte) []logformat.Message {
	j.messages = j.messages[:0]
	var open [streamCount]struct {
		isOpen        bool
		message, text int
	}
	var number int64
	used := 0
	for line := range bytes.Lines(record) {
		from, goesOn := j.peek(line)
		split := &open[from]
		if !split.isOpen {
			j.messages = append(j.messages, logformat.Message{Text: line, First: number, Last: number})
		}
		if !split.isOpen && goesOn {
			if used == len(j.texts) {
				j.texts = append(j.texts, nil)
			}
			j.texts[used] = j.texts[used][:0]
			split.message, split.text, used = len(j.messages)-1, used, used+1
		}
		if split.isOpen || goesOn {
			j.texts[split.text] = append(j.texts[split.text], line...)
			j.messages[split.message].Text, j.messages[split.message].Last = j.texts[split.text], number
		}
		split.isOpen, number = goesOn, number+1
	}
	return j.messages
}

func (j *joiner) OpenStreams(end []byte) ledger.Streams {
	var isOpen [streamCount]bool
	for line := range bytes.Lines(end) {
		from, goesOn := j.peek(line)
		isOpen[from] = goesOn
	}
	return ledger.Streams{Stdout: isOpen[stdout], Stderr: isOpen[stderr]}
}

func (j *joiner) UnsureStreams(end []byte) ledger.Streams {
	if !bytes.HasSuffix(end, []byte("\n")) { // no runtime rotates within a line of its own
		return j.OpenStreams(end)
	}
	var halves [streamCount][]byte
	for line := range bytes.Lines(end) {
		if from, goesOn := j.peek(line); goesOn {
			halves[from] = append(halves[from], j.peeked.message...)
		} else {
			halves[from] = nil
		}
	}
	isUnsure := func(half []byte) bool { return mayBeAbandoned(half, len(half)) }
	return ledger.Streams{Stdout: isUnsure(halves[stdout]), Stderr: isUnsure(halves[stderr])}
}

func (j *joiner) Orphans(open, unsure ledger.Streams, start []byte) (numbers []int64) {
	var number int64
	isOpen := [streamCount]bool{stdout: open.Stdout, stderr: open.Stderr}
	isUnsure := [streamCount]bool{stdout: unsure.Stdout, stderr: unsure.Stderr}
	for line := range bytes.Lines(start) {
		number++
		if from, _ := j.peek(line); isOpen[from] && !j.leavesOut(from) {
			if !isUnsure[from] || j.open(start) != nil || !j.isWhole(j.entry.message) {
				numbers = append(numbers, number)
			}
			isOpen[from] = false
		}
		start = start[len(line):]
	}
	return numbers
}

func (j *joiner) Parse(record []byte) (logformat.Record, error) {
	j.isRead = false
	if err := j.open(record); err != nil {
		return nil, err
	}
	return j.parseEntry()
}

// open fills the entry with a record's first message.
func (j *joiner) open(record []byte) error {
	line, rest, _ := bytes.Cut(record, []byte("\n"))
	switch line, e := logformat.Trim(line), &j.entry; {
	case !e.read(j.wrapper, line):
		return j.unopened(line)
	case j.leavesOut(e.stream):
		return logformat.ErrStderr
	case e.isPartial:
		return j.join(rest)
	default:
		return nil
	}
}

// join adds the later lines of its stream to the entry's message.
func (j *joiner) join(lines []byte) error {
	e, later := &j.entry, &j.later
	j.joined = append(j.joined[:0], e.message...)
	previous := len(e.message)
	for line := range bytes.Lines(lines) {
		if !later.read(j.wrapper, logformat.Trim(line)) || later.stream != e.stream {
			continue
		}
		if !later.isPartial && j.startsAnew(previous) {
			return errTwoLines
		}
		j.joined, previous = append(j.joined, later.message...), len(later.message)
		if !later.isPartial {
			e.message = j.joined
			return nil
		}
	}
	return logformat.ErrNoEnd
}

// leastBuffer is the smallest size at which a runtime splits lines for their length.
const leastBuffer = 8 << 10

// startsAnew reports whether what seems the end of a split line is a line of its own. A container that
// dies within a line leaves a short part of it, and Docker appends to the same file after the restart.
func (j *joiner) startsAnew(previousLength int) bool {
	isLater := !bytes.Equal(j.later.values[timeField], j.entry.values[timeField])
	return isLater && mayBeAbandoned(j.joined, previousLength) && j.isWhole(j.later.message)
}

// mayBeAbandoned reports whether a whole request after the start of a line is no end of that: the start is
// past its first field, and was not split for its length.
func mayBeAbandoned(start []byte, lastLength int) bool {
	return lastLength < leastBuffer && bytes.IndexByte(start, ' ') >= 0
}

// isRequest reports whether a message is a row that looks like a request.
func (j *joiner) isRequest(message []byte) bool {
	defer j.inner.SetState(j.inner.State())
	_, err := j.inner.Parse(message)
	return err == nil && j.inner.Review(message, nil) == nil && mayBeRequest(message)
}

func (j *joiner) Doubt() logformat.InputError {
	if j.Stderr == "" && j.entry.stream == stderr && j.isRequest(j.entry.message) {
		return errRowsInStderr
	}
	return ""
}
