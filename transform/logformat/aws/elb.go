// Package aws reads the logs of AWS's load balancers and of S3. CloudFront's are in package w3c.
package aws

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

// ELB reads the lines of AWS's Classic Load Balancer:
//
//	time elb client:port target:port seconds seconds seconds status target_status received sent
//	    "request" ["agent" cipher protocol] [extra]
func ELB(_ specs.InputFormat, zone *time.Location) (logformat.Format, error) {
	all := elbColumns()
	return logformat.Format{Columns: all, NewParser: func() logformat.Parser { return newELBParser(len(all), zone) }}, nil
}

func elbColumns() []shards.Column {
	return accesslog.Columns(6, []shards.Column{
		{Name: "elb", Type: accesslog.NameType},
		{Name: "client_port", Type: accesslog.PortType},
		{Name: "target", Type: accesslog.NameType},
		{Name: "request_processing_time", Type: accesslog.SecondsType},
		{Name: "target_processing_time", Type: accesslog.SecondsType},
		{Name: "response_processing_time", Type: accesslog.SecondsType},
		{Name: "target_status", Type: shards.SmallIntUnsigned},
		{Name: "received_bytes", Type: shards.BigIntUnsigned},
		{Name: "ssl_cipher", Type: accesslog.NameType},
		{Name: "ssl_protocol", Type: accesslog.NameType},
	}...)
}

const (
	elbName = accesslog.CommonCount + iota
	elbPort
	elbTarget
	elbRequestTime
	elbTargetTime
	elbResponseTime
	elbTargetStatus
	elbReceived
	elbCipher
	elbProtocol
	elbCount
)

// The columns of the fields between the client and the request, and of those after it.
var (
	elbBeforeRequest = []int{elbTarget, elbRequestTime, elbTargetTime, elbResponseTime, accesslog.ColStatus, elbTargetStatus, elbReceived, accesslog.ColBytes}
	elbAfterRequest  = []int{accesslog.ColUserAgent, elbCipher, elbProtocol}
)

var (
	errNoELBRequest = errors.New("the client is not followed by a target, three times, two statuses, two sizes and a request in quotes")
	errQuoteCut     = errors.New("a field has no closing quote; the line may be cut off")
)

type elbParser struct {
	record  logformat.Record
	clock   accesslog.Clock
	decoder scan.Decoder
}

func newELBParser(width int, zone *time.Location) *elbParser {
	return &elbParser{record: make(logformat.Record, width), clock: accesslog.NewClock(zone, time.RFC3339)}
}

func (p *elbParser) Parse(line []byte) (logformat.Record, error) {
	rest, err := p.parseKnown(line)
	if err != nil {
		return nil, err
	}
	accesslog.SetExtra(p.record, rest)
	return p.record, nil
}

// parseKnown reads the fields from the time to the TLS protocol, which an ALB logs too.
func (p *elbParser) parseKnown(text []byte) (rest []byte, err error) {
	r := p.record
	clear(r)
	p.decoder.Reset()
	logged, text := scan.CutWord(text)
	if r[accesslog.ColTS], err = p.clock.Read(logged); err != nil {
		return nil, err
	}
	r[elbName], text = scan.CutWord(text)
	address, text := scan.CutWord(text)
	var ok bool
	if r[accesslog.ColClient], r[elbPort], ok = accesslog.CutPort(address); !ok && !scan.IsDash(address) {
		return nil, accesslog.ErrNoClientPort
	}
	text = accesslog.SetWords(r, elbBeforeRequest, text)
	if len(text) == 0 || text[0] != '"' {
		return nil, errNoELBRequest
	}
	request, text, err := p.cutField(text)
	if err != nil {
		return nil, err
	}
	p.setRequest(request)
	for _, column := range elbAfterRequest {
		if r[column], text, err = p.cutField(text); err != nil {
			return nil, err
		}
	}
	return text, nil
}

// setRequest allows for the dash that stands for each part that the load balancer could not read.
func (p *elbParser) setRequest(request []byte) {
	if url, unread := bytes.CutPrefix(request, []byte("- ")); unread {
		url, unread = bytes.CutSuffix(bytes.TrimRight(url, " "), []byte(" -"))
		if unread {
			p.record[accesslog.ColURL] = scan.OrNull(url)
			return
		}
	}
	accesslog.SetRequest(p.record, request)
}

// cutField returns the value of the first field, in quotes or not, and NULL if there is none.
func (p *elbParser) cutField(text []byte) (value, rest []byte, err error) {
	switch {
	case len(text) == 0:
		return nil, nil, nil
	case text[0] != '"':
		value, rest = scan.CutWord(text)
		return scan.OrNull(value), rest, nil
	}
	if value, rest, err = accesslog.CutQuoted(text[1:]); err != nil {
		return nil, nil, errQuoteCut
	}
	return p.decoder.Text(value), rest, nil
}
