package unwrap

import (
	"bytes"
	"errors"
	"strings"

	"stageload/transform/logformat/scan"
)

// syslog is RFC 3164, rsyslog's form of it with an ISO time, and RFC 5424:
//
//	[<190>]Mar  4 10:00:01 [host] [tag[pid]:] message
//	[<190>]2025-03-04T10:00:01.123456+01:00 [host] [tag[pid]:] message
//	<190>1 2025-03-04T10:00:01.123456+01:00 host app pid id structured-data message
var syslog = Wrapper{
	Name: Syslog, Title: "syslog",
	fields: []field{hostField, appField, timeField},
	open:   openSyslog,
	reread: decodeControls,
	wrap:   func(message string) string { return "<190>1 - - - - - - " + message },
}

var (
	hostChars = scan.NewCharSet(scan.Alphanumeric + "_.-:%")
	tagChars  = scan.NewCharSet(scan.Alphanumeric + "_.-/@()+")
)

func openSyslog(e *entry, line []byte) bool {
	rest, hasPriority := cutPriority(line)
	if header, isVersion1 := bytes.CutPrefix(rest, []byte("1 ")); isVersion1 && hasPriority {
		return openRFC5424(e, header)
	}
	stamp, rest := cutAt(rest, max(traditionalStampLength(rest), stampLength(rest)))
	if stamp == nil {
		return false
	}
	var host []byte
	app, message := cutTag(rest)
	if app == nil {
		host, rest = cutHost(rest)
		app, message = cutTag(rest)
	}
	e.values[timeField], e.values[hostField], e.values[appField], e.message = stamp, host, app, bytes.TrimPrefix(message, []byte(" "))
	e.sentLength = len(rest)
	switch {
	case hasPriority || !scan.DigitChars[stamp[0]] || host != nil && app != nil:
		return true
	case hasNanoseconds(stamp) || stamp[len(stamp)-1] == 'Z': // as kubectl writes it, and rsyslog does not
		return false
	default:
		return host != nil || app != nil
	}
}

func cutPriority(line []byte) (rest []byte, found bool) {
	if len(line) == 0 || line[0] != '<' {
		return line, false
	}
	if n := scan.DigitChars.Prefix(line[1:]); 1 <= n && n <= 3 && startsLike(line[1+n:], ">") {
		return line[n+2:], true
	}
	return line, false
}

// traditionalStampLength returns the length of the time like "Mar  4 10:00:01" that starts text, or 0.
func traditionalStampLength(text []byte) int {
	const months = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec "
	if len(text) < len("Mar ") || scan.DigitChars[text[0]] || strings.Index(months, string(text[:4]))%4 != 0 {
		return 0
	}
	for _, layout := range [...]string{"00 00:00:00", " 0 00:00:00", "0 00:00:00"} {
		if n := len("Mar ") + len(layout); startsLike(text[len("Mar "):], layout) {
			if startsLike(text[n:], ".0") {
				n += 1 + min(scan.DigitChars.Prefix(text[n+1:]), 9)
			}
			return n
		}
	}
	return 0
}

// cutHost splits off the host. A word that a dash or a bracket follows is a request's client instead.
func cutHost(text []byte) (host, rest []byte) {
	host, rest = cutAt(text, nameLength(text, hostChars))
	if startsLike(rest, "- ") && !startsLike(rest, "- - - ") || startsLike(rest, "[00/") && scan.DigitChars[text[0]] {
		return nil, text
	}
	return host, rest
}

// cutTag splits off "nginx: " or "haproxy[77]: ", and returns the program's name.
func cutTag(text []byte) (app, rest []byte) {
	n := nameLength(text, tagChars)
	end := n
	if startsLike(text[n:], "[") {
		end += 1 + scan.DigitChars.Prefix(text[n+1:])
		if !startsLike(text[end:], "]") {
			return nil, text
		}
		end++
	}
	if n == 0 || !startsLike(text[end:], ":") {
		return nil, text
	}
	if tag, rest := cutAt(text, end+1); tag != nil {
		return text[:n], rest
	}
	// RFC 3164 needs no space after the colon, but an IPv6 address and a host with its port have one too.
	rest = text[end+1:]
	if end > n || !scan.AddressChars.Spans(text[:n]) && (rest[0] == '{' || startsWithAddress.Match(rest)) {
		return text[:n], rest
	}
	return nil, text
}

// openRFC5424 reads what follows the version.
func openRFC5424(e *entry, text []byte) bool {
	var header [5][]byte
	for i := range header {
		if header[i], text, _ = bytes.Cut(text, []byte(" ")); string(header[i]) == "-" {
			header[i] = nil
		}
	}
	stamp, host, app := header[0], header[1], header[2]
	data, message := cutAt(text, structuredDataLength(text))
	// rsyslog keeps the space that followed the tag of an RFC 3164 message.
	message = bytes.TrimPrefix(bytes.TrimPrefix(message, []byte(" ")), []byte("\uFEFF"))
	e.values[timeField], e.values[hostField], e.values[appField], e.message = stamp, host, app, message
	e.sentLength = len(app) + len(": ") + len(message)
	if pid := header[3]; pid != nil {
		e.sentLength += len("[]") + len(pid)
	}
	return data != nil && stampLength(stamp) == len(stamp) && isName(host) && isName(app)
}

func isName(word []byte) bool {
	for _, c := range word {
		if c <= ' ' || c > '~' || c == '\\' {
			return false
		}
	}
	return len(word) <= maxName
}

// structuredDataLength returns the length of the dash, or of the elements like [id name="value"], that start text.
func structuredDataLength(text []byte) (length int) {
	if startsLike(text, "-") {
		return 1
	}
	isQuoted := false
	for i := 0; i < len(text) && text[length] == '['; i++ {
		switch c := text[i]; {
		case c == '\\' && isQuoted:
			i++
		case c == '"':
			isQuoted = !isQuoted
		case c == ']' && !isQuoted:
			length = i + 1
		}
	}
	return length
}

// decodeControls undoes what rsyslog does to a message's tabs, and to a CR at its end. It leaves a #
// as it is, so the same text may be a client's.
func decodeControls(e *entry) bool {
	rest := bytes.TrimSuffix(e.message, []byte("#015"))
	decoded := e.decoded[:0]
	for {
		before, after, found := bytes.Cut(rest, []byte("#011"))
		decoded = append(decoded, before...)
		if !found {
			break
		}
		decoded, rest = append(decoded, '\t'), after
	}
	isChanged := len(decoded) != len(e.message)
	e.message, e.decoded = decoded, decoded
	return isChanged
}

var (
	errRepeated = errors.New("syslog has folded several equal lines into this one, and a line can give only one row; " +
		"write them out again, and set $RepeatedMsgReduction off in rsyslog.conf")
	errTruncated = errors.New("the message is long and has fewer fields than the log's first lines, so syslog has cut it short; " +
		"raise the limit, as with $MaxMessageSize in rsyslog.conf")
	errAtLimit = errors.New("the message is just as long as rsyslog's default limit, so its last field may be cut short; " +
		"raise $MaxMessageSize in rsyslog.conf. If this one is whole, load it with a longer [process id] after its tag")
)

// rsyslogLimit is the default of $MaxMessageSize, which counts the header that the sender wrote.
const rsyslogLimit = 8096

// isAtLimit reports whether a message that nothing closes has filled rsyslog's buffer. Its sender wrote a priority of
// one to three digits, a time and perhaps the host. If rsyslog has escaped a tab, it stops up to three bytes early.
func isAtLimit(e *entry) bool {
	const shortestHeader = len("<6>Mar  4 10:00:01 ")
	spare := rsyslogLimit - shortestHeader - e.sentLength
	fits := func(n int) bool { return 0 <= n && n <= 5 }
	return (fits(spare) || fits(spare-len(e.values[hostField])-len(" "))) &&
		!bytes.HasSuffix(e.message, []byte(`"`)) && !bytes.HasSuffix(e.message, []byte("}"))
}

// leastTruncated is a little less than the 1,024 bytes at which RFC 3164 cuts a message with its header.
const leastTruncated = 900

// isRepeated reports whether a message stands for several.
func isRepeated(message []byte) bool {
	return startsLike(message, "message repeated 0") || startsLike(message, "last message repeated 0")
}
