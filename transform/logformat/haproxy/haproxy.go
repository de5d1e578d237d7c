// Package haproxy reads HAProxy's logs, with or without a syslog prefix.
package haproxy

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

// Format reads the lines of option httplog and option tcplog, and those for failed connections:
//
//	[syslog] client:port [time] frontend backend/server TR/Tw/Tc/Tr/Ta status bytes cookie cookie
//	    state actconn/feconn/beconn/srv_conn/retries srv_queue/backend_queue [{headers}] [{headers}] "request" [extra]
//	[syslog] client:port [time] frontend backend/server Tw/Tc/Tt bytes state connections queues [extra]
//	[syslog] client:port [time] frontend/listener: error
func Format(r specs.InputFormat, zone *time.Location) (logformat.Format, error) {
	all := accesslog.Columns(3, []shards.Column{
		{Name: "syslog_prefix", Type: shards.PlainText},
		{Name: "client_port", Type: accesslog.PortType},
		{Name: "frontend", Type: accesslog.NameType},
		{Name: "backend", Type: accesslog.NameType},
		{Name: "server", Type: accesslog.NameType},
		{Name: "request_ms", Type: accesslog.NumberType},
		{Name: "queue_ms", Type: accesslog.NumberType},
		{Name: "connect_ms", Type: accesslog.NumberType},
		{Name: "response_ms", Type: accesslog.NumberType},
		{Name: "total_ms", Type: accesslog.NumberType},
		{Name: "request_cookie", Type: shards.PlainText},
		{Name: "response_cookie", Type: shards.PlainText},
		{Name: "termination_state", Type: accesslog.NameType},
		{Name: "active_connections", Type: accesslog.NumberType},
		{Name: "frontend_connections", Type: accesslog.NumberType},
		{Name: "backend_connections", Type: accesslog.NumberType},
		{Name: "server_connections", Type: accesslog.NumberType},
		{Name: "retries", Type: accesslog.NumberType},
		{Name: "server_queue", Type: accesslog.NumberType},
		{Name: "backend_queue", Type: accesslog.NumberType},
		{Name: "request_headers", Type: shards.MediumText},
		{Name: "response_headers", Type: shards.MediumText},
		{Name: "logged_early", Type: accesslog.FlagType},
		{Name: "redispatched", Type: accesslog.FlagType},
		{Name: "connection_error", Type: shards.PlainText},
	}...)
	return logformat.Format{Columns: all, Decodes: true, NewParser: func() logformat.Parser {
		p := &haproxyParser{record: make(logformat.Record, len(all)), clock: accesslog.NewClock(zone, haproxyLayouts...)}
		if r.TimezoneOrigin != specs.TimezoneGiven {
			p.syslog = newSyslogClock()
		}
		return p
	}}, nil
}

var haproxyLayouts = []string{"02/Jan/2006:15:04:05", "02/Jan/2006:15:04:05 -0700"}

const (
	haSyslog = accesslog.CommonCount + iota
	haPort
	haFrontend
	haBackend
	haServer
	haRequestTime
	haQueueTime
	haConnectTime
	haResponseTime
	haTotalTime
	haRequestCookie
	haResponseCookie
	haState
	haActive
	_
	_
	_
	haRetries
	haServerQueue
	haBackendQueue
	haRequestHeaders
	haResponseHeaders
	haEarly
	haRedispatched
	haError
)

var (
	errNoTimers   = errors.New("no frontend, backend/server and timers like 0/0/1/2/3 follow the time")
	errNoCounters = errors.New("the status, size, termination state and counts like 1/1/0/0/0 0/0 are not all there")
	errHeadersCut = errors.New("the captured headers have no closing brace; raise len on HAProxy's log line")
	errNoHTTPLine = errors.New("no request in quotes follows the counts and captured headers")

	flagOff, flagOn = []byte("0"), []byte("1")
)

type haproxyParser struct {
	record  logformat.Record
	clock   accesslog.Clock
	syslog  *syslogClock // nil if the zone was given
	decoder scan.Decoder
}

func (p *haproxyParser) Parse(line []byte) (logformat.Record, error) {
	r := p.record
	clear(r)
	p.decoder.Reset()
	before, logged, rest, err := accesslog.CutTime(line)
	if err != nil {
		return nil, err
	}
	syslog, address := scan.CutLastWord(bytes.TrimSpace(before))
	stamp := p.findStamp(syslog, logged)
	if stamp == nil {
		if r[accesslog.ColTS], err = p.clock.Read(logged); err != nil {
			return nil, err
		}
	}
	if len(syslog) > 0 {
		r[haSyslog] = syslog
	}
	var ok bool
	if r[accesslog.ColClient], r[haPort], ok = accesslog.CutPort(address); !ok {
		return nil, accesslog.ErrNoClientPort
	}
	r[haFrontend], rest = scan.CutWord(rest)
	if listener, failed := bytes.CutSuffix(r[haFrontend], []byte(":")); failed && len(rest) > 0 && bytes.IndexByte(listener, '/') > 0 {
		r[haFrontend], r[haError] = listener, rest
	} else {
		err = p.parseSession(rest)
	}
	if err == nil && stamp != nil {
		r[accesslog.ColTS], err = p.syslog.read(logged, stamp, r[haTotalTime])
	}
	return r, err
}

// findStamp returns the time in a syslog prefix, if it has an offset and the line's own needs one.
func (p *haproxyParser) findStamp(prefix, logged []byte) []byte {
	if p.syslog == nil || bytes.IndexByte(logged, ' ') >= 0 {
		return nil
	}
	return stampIn(prefix)
}

// parseSession reads all that follows the frontend.
func (p *haproxyParser) parseSession(text []byte) error {
	r := p.record
	route, text := scan.CutWord(text)
	timers, text := scan.CutWord(text)
	var routed bool
	r[haBackend], r[haServer], routed = bytes.Cut(route, []byte("/"))
	http := splitNumbers(r[haRequestTime:haTotalTime+1], timers)
	switch {
	case routed && http:
		r[accesslog.ColStatus], text = scan.CutWord(text)
		if string(r[accesslog.ColStatus]) == "-1" { // no response came
			r[accesslog.ColStatus] = nil
		}
		r[accesslog.ColBytes], text = scan.CutWord(text)
		for column := haRequestCookie; column <= haResponseCookie; column++ {
			r[column], text = scan.CutWord(text)
			r[column] = scan.OrNull(r[column])
		}
	case routed && splitNumbers(r[haQueueTime:haResponseTime+1], timers):
		r[haRequestTime], r[haResponseTime], r[haTotalTime] = nil, nil, r[haResponseTime]
		r[accesslog.ColBytes], text = scan.CutWord(text)
	default:
		return errNoTimers
	}
	r[haState], text = scan.CutWord(text)
	connections, text := scan.CutWord(text)
	queues, text := scan.CutWord(text)
	if !splitNumbers(r[haActive:haRetries+1], connections) || !splitNumbers(r[haServerQueue:haBackendQueue+1], queues) {
		return errNoCounters
	}
	r[haTotalTime], r[haEarly] = cutPlus(r[haTotalTime])
	r[accesslog.ColBytes], _ = cutPlus(r[accesslog.ColBytes])
	r[haRetries], r[haRedispatched] = cutPlus(r[haRetries])
	if !http {
		accesslog.SetExtra(r, text)
		return nil
	}
	return p.parseRequest(text)
}

// parseRequest reads the captured headers and the request. HAProxy writes a brace, bar or quote
// inside them as #HH; the headers keep that, so that their bars still separate them.
func (p *haproxyParser) parseRequest(text []byte) error {
	for column := haRequestHeaders; column <= haResponseHeaders && len(text) > 0 && text[0] == '{'; column++ {
		end := bytes.IndexByte(text, '}')
		if end < 0 {
			return errHeadersCut
		}
		p.record[column], text = text[1:end], scan.SkipSpaces(text[end+1:])
	}
	if len(text) == 0 || text[0] != '"' {
		return errNoHTTPLine
	}
	request, rest, _ := bytes.Cut(text[1:], []byte(`"`)) // a line at the length limit may lack the quote
	if len(rest) > 0 && rest[0] != ' ' {
		return accesslog.ErrRunOn
	}
	accesslog.SetRequest(p.record, p.decoder.HexText(request, '#'))
	accesslog.SetExtra(p.record, scan.SkipSpaces(rest))
	return nil
}

// splitNumbers fills values from text like 1/2/3, and reports whether it has exactly so many.
func splitNumbers(values [][]byte, text []byte) bool {
	start, n := 0, 0
	for i, c := range text {
		if c == '/' {
			if n == len(values)-1 || !scan.IsInteger(text[start:i]) {
				return false
			}
			values[n], start, n = text[start:i], i+1, n+1
		}
	}
	values[n] = text[start:]
	return n == len(values)-1 && scan.IsInteger(values[n])
}

// cutPlus splits a number from the plus with which HAProxy flags it.
func cutPlus(text []byte) (number, flag []byte) {
	if number, flagged := bytes.CutPrefix(text, []byte("+")); flagged {
		return number, flagOn
	}
	return text, flagOff
}
