// Package webserver reads the logs that Apache, nginx, ingress-nginx and Caddy write by default.
package webserver

import (
	"bytes"
	"errors"
	"time"

	"stageload/shards"
	"stageload/stage/specs"
	"stageload/transform/logformat"
	"stageload/transform/logformat/accesslog"
	"stageload/transform/logformat/scan"
)

// Combined reads Apache's and nginx's common and combined lines:
//
//	[vhost] client[, proxy...] ident user [time] "request" status bytes ["referer" "agent"] [extra]
//
// newWrapperTest gives each parser a function that reports whether a line is in a wrapper.
func Combined(r specs.InputFormat, zone *time.Location, newWrapperTest func() func(line []byte) bool) logformat.Format {
	return logformat.Format{
		Columns: combinedColumns(), IsEditable: true,
		NewParser: func() logformat.Parser {
			return &combinedParser{
				revision: r.Revision, takesPrefixes: takesPrefixes(r), isWrapped: newWrapperTest(),
				record: make(logformat.Record, combinedCount), clock: accesslog.NewClock(zone, accesslog.BracketLayouts...),
			}
		},
	}
}

func combinedColumns() []shards.Column {
	return accesslog.Columns(0,
		shards.Column{Name: "vhost", Type: accesslog.NameType},
		shards.Column{Name: "client_list", Type: shards.PlainText},
		shards.Column{Name: "ident", Type: accesslog.NameType},
	)
}

const (
	colVhost = accesslog.CommonCount + iota
	colClientList
	colIdent
	combinedCount
)

var (
	errNoRequest  = errors.New("no request in quotes follows the time")
	errRequestCut = errors.New("no closing quote, status and size follow the request")
)

type combinedParser struct {
	revision      int
	takesPrefixes bool
	isWrapped     func(line []byte) bool
	startsAsUsual bool // the line has only an address and dashes before its time
	record        logformat.Record
	clock         accesslog.Clock
	decoder       scan.Decoder
}

func (p *combinedParser) Parse(line []byte) (logformat.Record, error) {
	p.decoder.Reset()
	clear(p.record)
	who, logged, rest, err := accesslog.CutTime(line)
	if err != nil {
		return nil, err
	}
	if p.record[accesslog.ColTS], err = p.clock.Read(logged); err != nil {
		return nil, err
	}
	if err := p.parseClientAndUser(who); err != nil {
		return nil, err
	}
	if rest, err = p.parseRequest(rest); err != nil {
		return nil, err
	}
	column := accesslog.ColReferer
	if len(rest) > 0 && rest[0] == '-' && p.revision > 0 && bytes.HasPrefix(rest, []byte(`- "`)) { // as Traefik logs no referer
		column, rest = accesslog.ColUserAgent, rest[len("- "):]
	}
	for ; column <= accesslog.ColUserAgent && len(rest) > 0 && rest[0] == '"'; column++ {
		var field []byte
		if field, rest, err = accesslog.CutQuoted(rest[1:]); err != nil {
			return nil, err
		}
		p.record[column] = p.decoder.Text(field)
	}
	if len(rest) == 0 {
		return p.record, nil
	}
	if who, _, after, err := accesslog.CutTime(rest); err == nil && bytes.Contains(who, absentIdent) && bytes.HasPrefix(after, []byte(`"`)) {
		return nil, accesslog.ErrRunOn
	}
	p.record[accesslog.ColExtra] = p.decoder.Text(rest)
	return p.record, nil
}

// parseRequest reads `"request" status bytes`. Old servers leave quotes in a request
// unescaped, so it ends at the first quote that a status follows.
func (p *combinedParser) parseRequest(text []byte) (rest []byte, err error) {
	if len(text) == 0 || text[0] != '"' {
		return nil, errNoRequest
	}
	for end := scan.NextQuote(text, 1); end >= 0; end = scan.NextQuote(text, end+1) {
		if status, rest := cutStatus(text[end+1:]); len(rest) > 0 {
			size, rest := scan.CutWord(rest)
			p.setRequest(text[1:end])
			p.record[accesslog.ColStatus], p.record[accesslog.ColBytes] = scan.OrNull(status), scan.OrNull(size)
			return rest, nil
		}
		if accesslog.OpensRequest(text, end) {
			return nil, accesslog.ErrRunOn
		}
	}
	return nil, errRequestCut
}

// cutStatus splits off digits or a dash that have spaces on both sides. Otherwise it returns nothing.
func cutStatus(text []byte) (status, rest []byte) {
	word := scan.SkipSpaces(text)
	n := scan.DigitChars.Prefix(word)
	if n == 0 && len(word) > 0 && word[0] == '-' {
		n = 1
	}
	if len(word) == len(text) || n == len(word) || word[n] != ' ' {
		return nil, nil
	}
	return word[:n], scan.SkipSpaces(word[n+1:])
}

// setRequest also knows `host" "request`, which is what is left of a host in quotes before it.
func (p *combinedParser) setRequest(logged []byte) {
	r := p.record
	accesslog.SetRequest(r, p.decoder.Text(logged))
	if r[accesslog.ColMethod] != nil || r[colVhost] != nil || p.revision == 0 {
		return
	}
	if host, request, found := bytes.Cut(logged, []byte(`" "`)); found && scan.HostChars.Spans(host) {
		r[colVhost] = scan.OrNull(host)
		accesslog.SetRequest(r, p.decoder.Text(request))
	}
}
