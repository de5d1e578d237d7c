package proxy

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

// Traefik reads Traefik's common format:
//
//	client[, proxy...] - user [time] "request" status bytes "referer" "agent" count "router" "server" 12ms [extra]
func Traefik(_ specs.InputFormat, zone *time.Location) (logformat.Format, error) {
	all := accesslog.Columns(0, []shards.Column{
		{Name: "client_list", Type: shards.PlainText},
		{Name: "request_count", Type: shards.BigIntUnsigned},
		{Name: "route_name", Type: shards.PlainText},
		{Name: "upstream_addr", Type: shards.PlainText},
		{Name: "total_ms", Type: accesslog.NumberType},
	}...)
	return logformat.Format{Columns: all, NewParser: func() logformat.Parser {
		return &traefikParser{record: make(logformat.Record, len(all)), clock: accesslog.NewClock(zone, accesslog.BracketLayouts[0])}
	}}, nil
}

const (
	traefikClientList = accesslog.CommonCount + iota
	traefikCount
	traefikRouter
	traefikServer
	traefikTotal
)

var (
	errTraefikStart = errors.New(`the line does not start like client - user [time] "GET / HTTP/1.1" 200`)
	errTraefikEnd   = errors.New(`the line does not end like "referer" "agent" 1 "router" "server" 2ms; try --format combined`)
)

type traefikParser struct {
	record logformat.Record
	clock  accesslog.Clock
}

func (p *traefikParser) Parse(line []byte) (logformat.Record, error) {
	r := p.record
	clear(r)
	who, logged, rest, err := accesslog.CutTime(line)
	if err != nil {
		return nil, err
	}
	clients, user, named := bytes.Cut(who, []byte(" - "))
	rest, ok := cutRequest(r, rest)
	if !named || !ok || !setClients(r, clients) {
		return nil, errTraefikStart
	}
	if r[accesslog.ColTS], err = p.clock.Read(logged); err != nil {
		return nil, err
	}
	r[accesslog.ColRemoteUser] = scan.OrNull(bytes.TrimSpace(user))
	headers, ok := p.parseEnd(accesslog.SetWords(r, []int{accesslog.ColBytes}, rest))
	if bytes.Contains(headers, []byte(`] "`)) && bytes.Contains(headers, []byte(" - - [")) {
		return nil, accesslog.ErrRunOn
	}
	if !ok || !p.parseHeaders(headers) {
		return nil, errTraefikEnd
	}
	if bytes.Index(headers, betweenQuoted) != bytes.LastIndex(headers, betweenQuoted) {
		return nil, accesslog.ErrTwoReadings
	}
	return r, nil
}

// setClients takes an address, or the X-Forwarded-For of a trusted proxy, and reports whether it is either.
func setClients(r logformat.Record, clients []byte) bool {
	first, _, isList := bytes.Cut(clients, []byte(","))
	if isList {
		r[traefikClientList] = clients
	}
	first = bytes.TrimSpace(first)
	r[accesslog.ColClient] = scan.OrNull(accesslog.WithoutPort(first))
	return bytes.IndexByte(first, ' ') < 0
}

// parseEnd reads Traefik's own fields from the right, since the headers before them may hold any text.
func (p *traefikParser) parseEnd(text []byte) (headers []byte, ok bool) {
	r := p.record
	end := bytes.LastIndex(text, []byte("ms"))
	for end > 0 && (!scan.DigitChars[text[end-1]] || end+2 < len(text) && text[end+2] != ' ') {
		end = bytes.LastIndex(text[:end], []byte("ms"))
	}
	if end <= 0 {
		return nil, false
	}
	accesslog.SetExtra(r, scan.SkipSpaces(text[end+2:]))
	text, r[traefikTotal] = scan.CutLastWord(text[:end])
	text, r[traefikServer] = cutLastField(text)
	text, r[traefikRouter] = cutLastField(text)
	text, count := scan.CutLastWord(text)
	r[traefikCount] = scan.OrNull(count)
	return text, scan.DigitChars.Spans(r[traefikTotal]) && (scan.DigitChars.Spans(count) || scan.IsDash(count))
}

// parseHeaders reads the referer and user agent. Traefik 1 has a bare dash for none.
func (p *traefikParser) parseHeaders(text []byte) bool {
	r := p.record
	agent, hasNoReferer := bytes.CutPrefix(text, []byte("- "))
	if !hasNoReferer {
		end := bytes.Index(text, []byte(`" `))
		if end < 1 || text[0] != '"' {
			return false
		}
		r[accesslog.ColReferer], agent = scan.OrNull(text[1:end]), text[end+2:]
	}
	if len(agent) < 2 || agent[0] != '"' || agent[len(agent)-1] != '"' {
		return scan.IsDash(agent)
	}
	r[accesslog.ColUserAgent] = scan.OrNull(agent[1 : len(agent)-1])
	return true
}

// cutLastField takes a quoted field or a dash off the end. If there is neither, nothing is left.
func cutLastField(text []byte) (rest, field []byte) {
	if rest, isDash := bytes.CutSuffix(text, []byte(" -")); isDash {
		return rest, nil
	}
	text, closed := bytes.CutSuffix(text, quote)
	open := bytes.LastIndex(text, []byte(` "`))
	if !closed || open < 0 {
		return nil, nil
	}
	return text[:open], scan.OrNull(text[open+2:])
}
