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

// IngressNginx reads the default lines of Kubernetes' ingress-nginx, which are combined ones
// followed by:
//
//	length time [upstream] [alternative] addresses lengths times statuses id [extra]
func IngressNginx(r specs.InputFormat, zone *time.Location) (logformat.Format, error) {
	all := append(combinedColumns(), []shards.Column{
		{Name: "request_length", Type: shards.BigIntUnsigned},
		{Name: "request_time", Type: accesslog.SecondsType},
		{Name: "upstream_name", Type: accesslog.NameType},
		{Name: "alternative_upstream_name", Type: accesslog.NameType},
		{Name: "upstream_addr", Type: shards.PlainText},
		{Name: "upstream_response_length", Type: shards.PlainText},
		{Name: "upstream_response_time", Type: shards.PlainText},
		{Name: "upstream_status", Type: shards.PlainText},
		{Name: "request_id", Type: shards.PlainText},
	}...)
	return logformat.Format{Columns: all, NewParser: func() logformat.Parser {
		return &ingressParser{combinedParser{revision: r.Revision, record: make(logformat.Record, len(all)), clock: accesslog.NewClock(zone, accesslog.BracketLayouts...)}}
	}}, nil
}

const (
	ingressLength = combinedCount + iota
	ingressTime
	ingressUpstream
	ingressAlternative
	ingressAddresses
	ingressLengths
	ingressTimes
	ingressStatuses
	ingressID
)

var (
	errNoUpstream  = errors.New("no request length, time and [upstream name] follow the user agent; try --format combined")
	errUpstreamCut = errors.New("the upstream's address, length, time and status are not all there; the line may be cut off")

	numberListChars = scan.NewCharSet(scan.Digits + ".,:- ")
)

type ingressParser struct{ combined combinedParser }

func (p *ingressParser) Parse(line []byte) (logformat.Record, error) {
	r, err := p.combined.Parse(line)
	if err != nil {
		return nil, err
	}
	length, rest := scan.CutWord(r[accesslog.ColExtra])
	took, rest := scan.CutWord(rest)
	r[ingressLength], r[ingressTime], r[accesslog.ColExtra] = scan.OrNull(length), scan.OrNull(took), nil
	r[ingressUpstream], rest = cutName(rest)
	if r[ingressUpstream] == nil || !numberListChars.Spans(length) || !numberListChars.Spans(took) {
		return nil, errNoUpstream
	}
	r[ingressAlternative], rest = cutName(rest) // old versions have none
	r[ingressUpstream], r[ingressAlternative] = scan.OrNull(r[ingressUpstream]), scan.OrNull(r[ingressAlternative])
	for column := ingressAddresses; column <= ingressStatuses; column++ {
		var list []byte
		list, rest = scan.CutJoined(rest)
		if column != ingressAddresses && !numberListChars.Spans(list) {
			return nil, errUpstreamCut
		}
		r[column] = scan.OrNull(list)
	}
	if id, rest := scan.CutWord(rest); len(id) > 0 {
		r[ingressID] = scan.OrNull(id)
		accesslog.SetExtra(r, rest)
	}
	return r, nil
}

// cutName returns the name in a first word like [name], or nil and all of text.
func cutName(text []byte) (name, rest []byte) {
	word, rest := scan.CutWord(text)
	if !bytes.HasPrefix(word, []byte("[")) || !bytes.HasSuffix(word, []byte("]")) {
		return nil, text
	}
	return word[1 : len(word)-1], rest
}
