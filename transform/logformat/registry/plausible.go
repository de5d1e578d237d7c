package registry

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"

	"stageload/shards"
	"stageload/stage/specs"
	"stageload/transform/logformat"
	"stageload/transform/logformat/accesslog"
	"stageload/transform/logformat/scan"
)

// checkFields is CheckFields for all of a sample.
func checkFields(r specs.InputFormat, sample []byte) error {
	format, err := New(r)
	if err != nil {
		return err
	}
	return CheckFields(format.NewReader(), r, sample, len(sample))
}

// CheckFields refuses a log whose format was detected, if more than one in five of its first rows
// have fields that are not what that format has in their places. It changes the reader's state.
func CheckFields(r *logformat.Reader, inputFormat specs.InputFormat, text []byte, most int) error {
	var rows, odd int
	var firstLine []byte
	var firstFault string
	for len(text) > 0 && rows < most {
		line, ended := r.Next(text)
		text = text[len(line):]
		record, err := r.Parse(line)
		if err != nil || !ended && rows > 0 {
			continue
		}
		rows++
		if fault := implausible(r.Format, record); fault != "" {
			odd++
			if odd == 1 {
				firstLine, firstFault = logformat.Trim(line), fault
			}
		}
	}
	if 5*odd <= rows {
		return nil
	}
	name, flag := inputFormat.Format, "--format "+inputFormat.Format
	if inputFormat.Format == specs.FormatTemplate {
		name, flag = "the nearest format", "--log-format "+logformat.ShellWord(inputFormat.LogFormat)
	}
	return logformat.InputError(fmt.Sprintf("cannot tell the format: as %s, the line %.300q would have %s; if that is right, add %s; "+
		"or else paste the server's own line into --log-format", name, firstLine, firstFault, flag))
}

// implausible says what a log's record has that a server would not log, or returns "".
func implausible(f logformat.Format, r logformat.Record) string {
	value := func(name string) []byte {
		if i := logformat.IndexOfColumn(f.Columns, name); i >= 0 {
			return r[i]
		}
		return nil
	}
	as := func(text []byte, role string) string { return shards.Excerpt(text) + " as its " + role }
	client, status := r[accesslog.ColClient], r[accesslog.ColStatus]
	switch tls := value("ssl_protocol"); {
	case client != nil && !scan.IsIP(client) && !isHostName(client):
		return as(client, "client")
	case !scan.IsIP(client) && scan.IsIP(value("ident")):
		return as(value("ident"), "identity")
	case scan.IsIP(client) && scan.IsIP(value("vhost")):
		return as(value("vhost"), "virtual host") + ", and " + as(client, "client")
	case status != nil && !isHTTPStatus(status):
		return as(status, "status")
	case r[accesslog.ColMethod] == nil && len(status) > 0 && status[0] < '4' && isWords(r[accesslog.ColURL]):
		return as(r[accesslog.ColURL], "request")
	case r[accesslog.ColBytes] != nil && !scan.IsInteger(r[accesslog.ColBytes]):
		return as(r[accesslog.ColBytes], "size")
	case bytes.HasPrefix(r[accesslog.ColReferer], []byte("Mozilla/")) && !bytes.HasPrefix(r[accesslog.ColUserAgent], []byte("Mozilla/")):
		return as(r[accesslog.ColReferer], "referer")
	case len(tls) > 0 && !bytes.HasPrefix(tls, []byte("TLS")) && !bytes.HasPrefix(tls, []byte("SSL")):
		return as(tls, "TLS protocol")
	default:
		return ""
	}
}

// isHostName also takes an address that was made anonymous, and nginx's "unix:".
func isHostName(text []byte) bool {
	return scan.HostChars.Spans(bytes.ReplaceAll(text, []byte("*"), []byte("x"))) && !scan.VersionChars.Spans(text)
}

// isHTTPStatus also takes what servers log if they sent none: 0, 000, and nginx's 009.
func isHTTPStatus(text []byte) bool {
	return len(text) == 3 && scan.DigitChars.Spans(text) || string(text) == "0"
}

// isWords reports whether a request is text that no server would have granted. A path alone may
// be one, and so may the bytes of another protocol.
func isWords(request []byte) bool {
	isBinary := func(r rune) bool { return r > unicode.MaxASCII || unicode.IsControl(r) }
	text := string(request)
	return text != "" && !strings.ContainsFunc(text, isBinary) && (text[0] != '/' || strings.Contains(text, `" "`))
}
