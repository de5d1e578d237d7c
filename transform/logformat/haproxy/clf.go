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

// CLF reads the lines of option httplog clf, and those for failed connections:
//
//	[syslog] client - - [time] "request" status bytes "" "" port ms "frontend" "backend" "server" TR Tw Tc Tr Ta
//	    state actconn feconn beconn srv_conn retries srv_queue backend_queue "cookie" "cookie" [extra]
func CLF(r specs.InputFormat, zone *time.Location) (logformat.Format, error) {
	format, err := Format(r, zone)
	native := format.NewParser
	all := append(format.Columns, shards.Column{Name: "accept_ms", Type: shards.SmallIntUnsigned}) //nolint:gocritic // Format made the slice for this call
	format.Columns, format.NewParser = all, func() logformat.Parser {
		return &clfParser{native: native(), record: make(logformat.Record, len(all)), clock: accesslog.NewClock(zone, accesslog.BracketLayouts[0])}
	}
	return format, err
}

// haAcceptMillis is no part of ts: it belongs to the time at which HAProxy began to wait for the request.
const haAcceptMillis = haError + 1

var (
	errNotCLF = errors.New(`the line is not like client - - [time] "request" status bytes "" "" port ms "frontend" "backend" "server" ` +
		"and then the timers, state, counts and cookies")
	errFailureZone = errors.New("the time of a failed connection names no zone; add --timezone with that of the server that wrote it")
)

type clfParser struct {
	native  logformat.Parser
	record  logformat.Record
	clock   accesslog.Clock
	decoder scan.Decoder
	rest    []byte // of the line
	isSound bool   // so far
}

func (p *clfParser) Parse(line []byte) (logformat.Record, error) {
	r := p.record
	clear(r)
	p.decoder.Reset()
	before, logged, rest, err := accesslog.CutTime(line)
	if err != nil {
		return nil, err
	}
	before, isCLF := bytes.CutSuffix(before, []byte(" - - "))
	if !isCLF {
		return p.parseFailure(line)
	}
	if r[accesslog.ColTS], err = p.clock.Read(logged); err != nil {
		return nil, err
	}
	syslog, client := scan.CutLastWord(before)
	if len(syslog) > 0 {
		r[haSyslog] = syslog
	}
	r[accesslog.ColClient] = scan.OrNull(client)
	p.rest, p.isSound = rest, true
	p.parseSession()
	if !p.isSound {
		return nil, errNotCLF
	}
	if _, _, _, err := accesslog.CutTime(p.rest); err == nil && bytes.Contains(p.rest, []byte(`] "`)) {
		return nil, accesslog.ErrRunOn
	}
	accesslog.SetExtra(r, p.rest)
	return r, nil
}

// parseSession reads what follows the time, up to the captured headers.
func (p *clfParser) parseSession() {
	r := p.record
	if request := p.quoted(); string(request) != "TCP " { // of option tcplog clf
		accesslog.SetRequest(r, request)
	}
	if status := p.number(); string(status) != "-1" { // or no response came
		r[accesslog.ColStatus] = status
	}
	r[accesslog.ColBytes], _ = cutPlus(p.number())
	r[accesslog.ColReferer], r[accesslog.ColUserAgent] = p.quoted(), p.quoted()
	r[haPort], r[haAcceptMillis] = p.number(), p.number()
	r[haFrontend], r[haBackend], r[haServer] = p.quoted(), p.quoted(), p.quoted()
	for column := haRequestTime; column <= haTotalTime; column++ {
		r[column] = p.number()
	}
	r[haState], p.rest = scan.CutWord(p.rest)
	for column := haActive; column <= haBackendQueue; column++ {
		r[column] = p.number()
	}
	r[haRequestCookie], r[haResponseCookie] = p.quoted(), p.quoted()
	r[haTotalTime], r[haEarly] = cutPlus(r[haTotalTime])
	r[haRetries], r[haRedispatched] = cutPlus(r[haRetries])
}

func (p *clfParser) number() (number []byte) {
	number, p.rest = scan.CutWord(p.rest)
	p.isSound = p.isSound && scan.IsInteger(number)
	return number
}

// quoted reads a field that is NULL if empty. HAProxy writes a quote inside it as #22.
func (p *clfParser) quoted() []byte {
	text, opens := bytes.CutPrefix(p.rest, []byte(`"`))
	field, rest, closes := bytes.Cut(text, []byte(`"`))
	p.rest, p.isSound = scan.SkipSpaces(rest), p.isSound && opens && closes
	if len(field) == 0 {
		return nil
	}
	return p.decoder.HexText(scan.OrNull(field), '#')
}

// parseFailure reads the line for a failed connection, which the option does not change.
func (p *clfParser) parseFailure(line []byte) (logformat.Record, error) {
	r, err := p.native.Parse(line)
	switch {
	case errors.Is(err, accesslog.ErrNoZone):
		return nil, errFailureZone
	case err != nil || r[haError] == nil:
		return nil, errNotCLF
	}
	copy(p.record, r)
	return p.record, nil
}
