package plan

import (
	"cmp"

	"stageload/stage/fingerprint"
	"stageload/stage/ledger"
	"stageload/transform/filename"
)

// Log is a sequence of lines that the stage has taken from one file, under all its names. A data
// file is one too.
type Log struct {
	// Outcome is the last that advanced it.
	*ledger.Outcome
	// At is where it was last seen whole.
	At ledger.FileVersion
	// isPast marks an earlier state of a data file's log, which has gone on under another name.
	isPast bool
}

func (l *Log) name() filename.Name { return filename.Parse(l.At.URL) }

func (l *Log) firstURL() string { return cmp.Or(l.FirstURL, l.URL) }

// startsLike reports whether a file has the log's first row.
func (l *Log) startsLike(in ledger.Input) bool { return l.LogHead().First() == in.Head.First() }

// mayStartLike is also true where the log's first row is not known, or may have grown.
func (l *Log) mayStartLike(in ledger.Input) bool {
	return l.startsLike(in) || l.LogHead() == "" || len(l.LogHead()) == fingerprint.MarkLength && l.To.Last.Bytes > 0
}

// HasRows is false for a log that is empty, or was withdrawn whole.
func (l *Log) HasRows() bool { return l.To.Records() > 0 }

// hasGrown reports whether the log had rows before its last lines were staged.
func (l *Log) hasGrown() bool { return l.From.Rows+l.From.Stderr > 0 }

// lacksSample is true for a log that was first staged in format 1, of whose early lines only the very first is known.
func (l *Log) lacksSample() bool { return l.Sample.Records < l.To.Records() }

// isIndexed reports whether a file can be recognised as the log.
func (l *Log) isIndexed() bool { return l.HasRows() || l.Verdict == ledger.GivenUp }
