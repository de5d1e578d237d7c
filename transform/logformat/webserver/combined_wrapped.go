package webserver

import (
	"errors"

	"stageload/stage/specs"
	"stageload/transform/logformat"
	"stageload/transform/logformat/accesslog"
	"stageload/transform/logformat/scan"
)

var errWrapped = errors.New("the line starts with a prefix of syslog or a container, which is no host or client; " +
	"load such lines into a stage of their own, with --unwrap")

// Review refuses a line whose virtual host or client is a wrapper's prefix.
func (p *combinedParser) Review(record []byte, err error) error {
	if err != nil || p.startsAsUsual || p.takesPrefixes {
		return err
	}
	vhost := p.record[colVhost]
	isTag := len(vhost) > 0 && (vhost[len(vhost)-1] == ':' || vhost[len(vhost)-1] == '|')
	startsWithHosts := (len(vhost) == 0 || 'a' <= vhost[0] && vhost[0] <= 'z') && scan.AddressChars.Spans(p.record[accesslog.ColClient])
	if isTag || !startsWithHosts && p.isWrapped(logformat.Trim(record)) {
		return errWrapped
	}
	return nil
}

// takesPrefixes reports whether a stage of the first release is told to go on as that did.
func takesPrefixes(r specs.InputFormat) bool {
	return r.Revision == 0 && r.Wrapping.IsGiven && r.Wrapping.Wrapper == ""
}
