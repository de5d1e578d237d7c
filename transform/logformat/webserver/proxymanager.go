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

// ProxyManager reads the proxy format of Nginx Proxy Manager, and its standard one, which lacks what is in braces:
//
//	[time] {cache upstream_status} status - method scheme host "url" [Client address] [Length bytes] [Gzip ratio]
//	    {[Sent-to server]} "agent" "referer" [extra]
func ProxyManager(_ specs.InputFormat, zone *time.Location) (logformat.Format, error) {
	all := accesslog.Columns(0, []shards.Column{
		{Name: "upstream_cache_status", Type: accesslog.NameType},
		{Name: "upstream_status", Type: shards.PlainText},
		{Name: "scheme", Type: accesslog.NameType},
		{Name: "host", Type: shards.MediumText},
		{Name: "gzip_ratio", Type: accesslog.SecondsType},
		{Name: "server", Type: accesslog.NameType},
	}...)
	return logformat.Format{Columns: all, NewParser: func() logformat.Parser {
		return &managerParser{record: make(logformat.Record, len(all)), clock: accesslog.NewClock(zone, accesslog.BracketLayouts...)}
	}}, nil
}

const (
	managerCache = accesslog.CommonCount + iota
	managerUpstreamStatus
	managerScheme
	managerHost
	managerGzip
	managerServer
)

var (
	errManagerStart = errors.New(`the line does not start like [time] - 200 200 - GET https host "/url"`)
	errManagerEnd   = errors.New(`no [Client], [Length], [Gzip], "user agent" and "referer" follow the URL; the line may be cut off`)
)

type managerParser struct {
	record  logformat.Record
	clock   accesslog.Clock
	decoder scan.Decoder
}

func (p *managerParser) Parse(line []byte) (logformat.Record, error) {
	r := p.record
	clear(r)
	p.decoder.Reset()
	before, logged, rest, err := accesslog.CutTime(line)
	if err != nil {
		return nil, err
	}
	words, rest, _ := bytes.Cut(rest, []byte(` "`))
	if len(before) > 0 || !p.parseWords(words) {
		return nil, errManagerStart
	}
	if r[accesslog.ColTS], err = p.clock.Read(logged); err != nil {
		return nil, err
	}
	url, rest, _ := bytes.Cut(rest, []byte(`" `)) // nginx writes a quote in a value as \x22
	client, rest := cutLabelled(rest, "[Client ")
	size, rest := cutLabelled(rest, "[Length ")
	ratio, rest := cutLabelled(rest, "[Gzip ")
	server, rest := cutLabelled(rest, "[Sent-to ")
	if client == nil || size == nil || ratio == nil {
		return nil, errManagerEnd
	}
	r[accesslog.ColURL], r[accesslog.ColClient], r[accesslog.ColBytes] = p.decoder.Text(url), scan.OrNull(client), scan.OrNull(size)
	r[managerGzip], r[managerServer] = scan.OrNull(ratio), p.decoder.Text(server)
	for _, column := range [...]int{accesslog.ColUserAgent, accesslog.ColReferer} {
		if !bytes.HasPrefix(rest, []byte(`"`)) {
			return nil, errManagerEnd
		}
		var field []byte
		if field, rest, err = accesslog.CutQuoted(rest[1:]); err != nil {
			return nil, err
		}
		r[column] = p.decoder.Text(field)
	}
	accesslog.SetExtra(r, rest)
	return r, nil
}

// parseWords reads what is between the time and the URL.
func (p *managerParser) parseWords(words []byte) bool {
	r := p.record
	first, rest := scan.CutWord(words)
	if !scan.DigitChars.Spans(first) {
		var statuses []byte
		statuses, rest = scan.CutJoined(rest)
		r[managerCache], r[managerUpstreamStatus] = scan.OrNull(first), scan.OrNull(statuses)
		first, rest = scan.CutWord(rest)
	}
	dash, rest := scan.CutWord(rest)
	method, rest := scan.CutWord(rest)
	scheme, host := scan.CutWord(rest)
	r[accesslog.ColStatus], r[accesslog.ColMethod] = scan.OrNull(first), p.decoder.Text(method)
	r[managerScheme], r[managerHost] = scan.OrNull(scheme), p.decoder.Text(host)
	return accesslog.IsStatus(first) && scan.IsDash(dash) && len(scheme) > 0
}

// cutLabelled returns the value in a first field like [Label value], or nil and all of text.
func cutLabelled(text []byte, label string) (value, rest []byte) {
	if inside, found := bytes.CutPrefix(text, []byte(label)); found {
		if value, rest, found = bytes.Cut(inside, []byte("] ")); found {
			return value, rest
		}
	}
	return nil, text
}
