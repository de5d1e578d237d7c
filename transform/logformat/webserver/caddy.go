package webserver

import (
	"bytes"
	"errors"
	"time"

	"stageload/shards"
	"stageload/stage/specs"
	"stageload/transform/logformat"
	"stageload/transform/logformat/accesslog"
	"stageload/transform/logformat/jsonlog"
	"stageload/transform/logformat/jsonscan"
)

// Caddy reads the JSON access logs of Caddy 2. Keys with no column go to extra, as an object.
func Caddy(_ specs.InputFormat, zone *time.Location) (logformat.Format, error) {
	all := caddyColumns()
	return logformat.Format{Columns: all, NewParser: func() logformat.Parser { return newCaddyParser(len(all), zone) }}, nil
}

func caddyColumns() []shards.Column {
	return accesslog.Columns(6, []shards.Column{
		{Name: "logged_ts", Type: accesslog.NameType},
		{Name: "level", Type: accesslog.NameType},
		{Name: "logger", Type: accesslog.NameType},
		{Name: "message", Type: shards.PlainText},
		{Name: "remote_ip", Type: accesslog.NameType},
		{Name: "remote_port", Type: accesslog.PortType},
		{Name: "host", Type: shards.MediumText},
		{Name: "received_bytes", Type: shards.BigIntUnsigned},
		{Name: "duration", Type: shards.Double},
		{Name: "request_headers", Type: shards.MediumText},
		{Name: "response_headers", Type: shards.MediumText},
		{Name: "tls", Type: shards.PlainText},
	}...)
}

func newCaddyParser(columns int, zone *time.Location) *caddyParser {
	return &caddyParser{record: make(logformat.Record, columns), clock: accesslog.NewClock(zone,
		accesslog.UnixSeconds, time.RFC3339, "2006-01-02T15:04:05Z0700", "2006/01/02 15:04:05", accesslog.BracketLayouts[0])}
}

const (
	caddyLoggedTS = accesslog.CommonCount + iota
	caddyLevel
	caddyLogger
	caddyMessage
	caddyRemoteIP
	caddyRemotePort
	caddyHost
	caddyReceived
	caddyDuration
	caddyRequestHeaders
	caddyResponseHeaders
	caddyTLS
)

var errNotAccess = errors.New("the line has no ts, status and request with a uri, so it is no entry of Caddy's access log")

type caddyParser struct {
	record         logformat.Record
	json           jsonscan.Scanner
	clock          accesslog.Clock
	seconds        jsonlog.Seconds
	headers, extra jsonlog.Object
}

func (p *caddyParser) Parse(line []byte) (logformat.Record, error) {
	clear(p.record)
	return p.parseObject(line)
}

// parseObject adds the values of an object to those that the record has.
func (p *caddyParser) parseObject(line []byte) (_ logformat.Record, err error) {
	r, s := p.record, &p.json
	s.Reset(line)
	p.headers.Reset()
	p.extra.Reset()
	for key, ok := s.FirstKey(); ok; key, ok = s.NextKey() {
		switch column := caddyColumn(key); {
		case string(key) == "request" && s.Peek() == '{':
			p.parseRequest()
		case column == caddyDuration && s.Peek() == '"': // duration_format string
			p.extra.Add("", key, s.Raw())
		default:
			p.set(column, "", key)
		}
	}
	if err := s.End(); err != nil {
		return nil, err
	}
	if r[caddyLoggedTS] == nil || r[accesslog.ColURL] == nil || r[accesslog.ColStatus] == nil {
		return nil, errNotAccess
	}
	if r[accesslog.ColTS], err = p.clock.Read(p.seconds.Of(r[caddyLoggedTS])); err != nil {
		return nil, err
	}
	r[accesslog.ColTS] = r[accesslog.ColTS][:min(len(r[accesslog.ColTS]), len(time.DateTime+".000000"))] // MySQL goes no finer; logged_ts does
	if r[accesslog.ColClient] == nil {
		r[accesslog.ColClient] = r[caddyRemoteIP]
	}
	for _, column := range [...]int{accesslog.ColRemoteUser, caddyRemotePort} { // Caddy logs "" for none
		if len(r[column]) == 0 {
			r[column] = nil
		}
	}
	r[caddyRequestHeaders], r[accesslog.ColExtra] = p.headers.Close(), p.extra.Close()
	return r, nil
}

// Review skips what other loggers say of a request, since the access log has it too.
func (p *caddyParser) Review(_ []byte, err error) error {
	logger, isHTTP := bytes.CutPrefix(p.record[caddyLogger], []byte("http."))
	if err == nil && isHTTP && !bytes.HasPrefix(logger, []byte("log.access")) {
		return logformat.ErrSkipped
	}
	return err
}

// set reads a key's value into its column, or into extra if it has none or that is taken.
func (p *caddyParser) set(column int, path string, key []byte) {
	if column == accesslog.ColExtra || p.record[column] != nil {
		p.extra.Add(path, key, p.json.Raw())
	} else {
		p.record[column] = p.json.Value()
	}
}

func (p *caddyParser) parseRequest() {
	r, s := p.record, &p.json
	for key, ok := s.FirstKey(); ok; key, ok = s.NextKey() {
		switch {
		case string(key) == "headers" && s.Peek() == '{':
			p.parseHeaders()
		case string(key) == "remote_addr": // before Caddy 2.5
			address := s.Value()
			if r[caddyRemoteIP], r[caddyRemotePort], ok = accesslog.CutPort(address); !ok {
				r[caddyRemoteIP] = address
			}
		default:
			p.set(caddyRequestColumn(key), "request.", key)
		}
	}
}

// parseHeaders takes out the referer and the user agent. One that was sent twice also stays in.
func (p *caddyParser) parseHeaders() {
	s := &p.json
	for key, ok := s.FirstKey(); ok; key, ok = s.NextKey() {
		column := accesslog.ColUserAgent
		if string(key) == "Referer" {
			column = accesslog.ColReferer
		}
		if column != accesslog.ColReferer && string(key) != "User-Agent" || s.Peek() != '[' {
			p.headers.Add("", key, s.Raw())
			continue
		}
		start, values := s.At, 0
		for more := s.FirstItem(); more; more = s.NextItem() {
			value := s.Value()
			if values == 0 {
				p.record[column] = value
			}
			values++
		}
		if values != 1 {
			p.headers.Add("", key, s.Text[start:s.At])
		}
	}
}

func caddyColumn(key []byte) int {
	switch string(key) {
	case "ts":
		return caddyLoggedTS
	case "level":
		return caddyLevel
	case "logger":
		return caddyLogger
	case "msg":
		return caddyMessage
	case "bytes_read":
		return caddyReceived
	case "user_id":
		return accesslog.ColRemoteUser
	case "duration":
		return caddyDuration
	case "size":
		return accesslog.ColBytes
	case "status":
		return accesslog.ColStatus
	case "resp_headers":
		return caddyResponseHeaders
	default:
		return accesslog.ColExtra
	}
}

func caddyRequestColumn(key []byte) int {
	switch string(key) {
	case "remote_ip":
		return caddyRemoteIP
	case "remote_port":
		return caddyRemotePort
	case "client_ip":
		return accesslog.ColClient
	case "proto":
		return accesslog.ColProtocol
	case "method":
		return accesslog.ColMethod
	case "host":
		return caddyHost
	case "uri":
		return accesslog.ColURL
	case "tls":
		return caddyTLS
	default:
		return accesslog.ColExtra
	}
}
