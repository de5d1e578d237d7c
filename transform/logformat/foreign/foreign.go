// Package foreign finds the lines of a log that another format has written, as after an edit of the server's settings.
// Unlike a damaged line, such a line is a whole request, and a further format would read it.
package foreign

import (
	"bytes"
	"regexp"
	"strings"

	"stageload/transform/logformat"
	"stageload/transform/logformat/scan"
)

// Sign is how much suggests that a line is foreign.
type Sign int

// The signs.
const (
	None   Sign = iota
	Weak        // it may also be an ordinary line with a bad value
	Chosen      // only its user's name or its host is odd, which a client may have chosen
	Short       // it lacks the last fields, as does a line that is cut off
	Strong      // its fields are laid out in another way
)

var (
	isoTime    = regexp.MustCompile(`\d{4}-\d\d-\d\d[T \t]\d\d:\d\d`)
	unixTime   = regexp.MustCompile(`\b\d{10}\.\d{3}`)
	badRequest = regexp.MustCompile(`" [45]\d\d `)
	status     = regexp.MustCompile(`(?:^|[\s"=|,;]|":)[1-5]\d\d(?:$|[\s"|,;}\\])`)
)

// isOneRequest reports whether a line has what any access log says of a request, and not twice as when two lines run together.
func isOneRequest(line []byte) bool {
	times := len(logformat.CommonTime.FindAllIndex(line, 2))
	hasTime := times == 1 || times == 0 && (isoTime.Match(line) || unixTime.Match(line))
	return hasTime && (logformat.MethodOrProtocol.Match(line) || badRequest.Match(line)) && status.Match(line) && bytes.Count(line, []byte(` HTTP/1.`)) < 2
}

// JudgeReject judges a line that is no row, by the outline of the log's rows. hasParsed says that only one of its values was at fault.
func JudgeReject(line []byte, usual string, hasParsed bool) Sign {
	own, isClosed := Outline(line)
	usual = strings.TrimSuffix(usual, withExtra)
	switch {
	case !isClosed || own == usual && hasParsed || !isOneRequest(line):
		return None
	case own != usual && strings.HasPrefix(usual, own) && strings.ContainsAny(own, "ci"):
		return Short
	case own != usual || line[0] == '{' && line[len(line)-1] == '}': // the outline of JSON says nothing
		return Strong
	default:
		return Weak
	}
}

// afterTime leaves out the start of an outline, in which lists of clients and users' names vary.
func afterTime(outline string) string { return outline[strings.IndexAny(outline, "ci")+1:] }

// Outline gives a character for each field of a line: a quote for one in quotes, c or i for a
// common or an ISO time, and w for any other. It reports false if a quote or bracket stays open.
func Outline(line []byte) (kinds string, isClosed bool) {
	var found []byte
	for line = scan.SkipSpaces(line); len(line) > 0; {
		end := fieldEnd(line)
		if end < 0 {
			return "", false
		}
		switch field := line[:end]; {
		case field[0] == '"':
			found = append(found, '"')
		case bytes.IndexByte(field, ':') < 0:
			found = append(found, 'w')
		case logformat.CommonTime.Match(field):
			found = append(found, 'c')
		case isoTime.Match(field):
			found = append(found, 'i')
		default:
			found = append(found, 'w')
		}
		line = scan.SkipSpaces(line[end:])
	}
	return string(found), true
}

// fieldEnd returns the position of the first space outside quotes and a leading bracket, or -1 if one of those stays open.
func fieldEnd(line []byte) (at int) {
	if line[0] == '[' {
		at = bytes.IndexByte(line, ']')
	}
	for ; at >= 0 && at < len(line) && line[at] != ' '; at++ {
		if line[at] == '"' {
			at = scan.NextQuote(line, at+1)
			if at < 0 {
				break
			}
		}
	}
	return at
}
