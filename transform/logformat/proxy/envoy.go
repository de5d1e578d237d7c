// Package proxy reads the logs of Envoy, Istio and Traefik, whose text formats escape nothing.
package proxy

import (
	"bytes"
	"errors"
	"time"

	"stageload/shards"
	"stageload/stage/specs"
	"stageload/transform/logformat"
	"stageload/transform/logformat/accesslog"
	"stageload/transform/logformat/jsonlog"
	"stageload/transform/logformat/scan"
)

// Envoy reads Envoy's default lines:
//
//	[time] "request" status flags received sent duration upstream_time "forwarded" "agent" "id" "host" "upstream" [extra]
func Envoy(_ specs.InputFormat, zone *time.Location) (logformat.Format, error) {
	return envoyFormat(envoyLog.Columns()[:envoyCount], zone), nil
}

// Istio reads the default lines of Istio 1.9 and later. They are Envoy's, with more fields after the flags and at the end:
//
//	... flags details termination "failure" received ... "upstream" cluster upstream_local local remote server_name route [extra]
func Istio(_ specs.InputFormat, zone *time.Location) (logformat.Format, error) {
	return envoyFormat(envoyLog.Columns(), zone), nil
}

func envoyFormat(all []shards.Column, zone *time.Location) logformat.Format {
	return logformat.Format{Columns: all, NewParser: func() logformat.Parser {
		return &envoyParser{isIstio: len(all) > envoyCount, record: make(logformat.Record, len(all)), clock: accesslog.NewClock(zone, time.RFC3339)}
	}}
}

// envoyFields are Istio's own columns, which start with Envoy's, and their keys in JSON.
var envoyFields = []jsonlog.Field{
	{Name: "response_flags", Type: accesslog.NameType, Keys: "response_flags"},
	{Name: "received_bytes", Type: shards.BigIntUnsigned, Keys: "bytes_received"},
	{Name: "total_ms", Type: accesslog.NumberType, Keys: "duration"},
	{Name: "upstream_ms", Type: accesslog.NumberType, Keys: "upstream_service_time x-envoy-upstream-service-time"},
	{Name: "forwarded_for", Type: shards.PlainText, Keys: "x_forwarded_for x-forwarded-for"},
	{Name: "request_id", Type: shards.PlainText, Keys: "request_id x-request-id"},
	{Name: "host", Type: shards.MediumText, Keys: "authority :authority"},
	{Name: "upstream_addr", Type: shards.PlainText, Keys: "upstream_host"},
	{Name: "response_code_details", Type: shards.PlainText, Keys: "response_code_details"},
	{Name: "termination_details", Type: shards.PlainText, Keys: "connection_termination_details"},
	{Name: "upstream_failure", Type: shards.PlainText, Keys: "upstream_transport_failure_reason"},
	{Name: "upstream_name", Type: shards.PlainText, Keys: "upstream_cluster"},
	{Name: "upstream_local_addr", Type: accesslog.NameType, Keys: "upstream_local_address"},
	{Name: "local_addr", Type: accesslog.NameType, Keys: "downstream_local_address"},
	{Name: "server_name", Type: shards.PlainText, Keys: "requested_server_name"},
	{Name: "route_name", Type: shards.PlainText, Keys: "route_name"},
	{Name: "client_port", Type: accesslog.PortType},
}

const (
	envoyFlags = accesslog.CommonCount + iota
	envoyReceived
	envoyTotal
	envoyUpstreamTime
	envoyForwarded
	envoyID
	envoyHost
	envoyUpstream
	istioDetails
	istioTermination
	istioFailure
	istioCluster
	istioUpstreamLocal
	istioLocal
	istioServerName
	istioRoute
	istioPort

	envoyCount = istioDetails
)

var (
	errEnvoyStart   = errors.New(`the line does not start like [2024-03-25T10:00:00.000Z] "GET / HTTP/1.1" 200`)
	errEnvoyNumbers = errors.New("the sizes and durations are not where this format has them; Envoy's and Istio's formats differ there")
	errEnvoyHeaders = errors.New("the forwarded addresses, user agent, request ID, host and upstream are not all there; the line may be cut off")
	errIstioEnd     = errors.New("the cluster, three addresses, server name and route are not all there; the line may be cut off")

	quote, betweenQuoted = []byte(`"`), []byte(`" "`)
)

type envoyParser struct {
	isIstio bool
	record  logformat.Record
	clock   accesslog.Clock
}

func (p *envoyParser) Parse(line []byte) (logformat.Record, error) {
	r := p.record
	clear(r)
	before, logged, rest, err := accesslog.CutTime(line)
	if err != nil {
		return nil, err
	}
	rest, ok := cutRequest(r, rest)
	if len(before) > 0 || !ok {
		return nil, errEnvoyStart
	}
	if r[accesslog.ColTS], err = p.clock.Read(logged); err != nil {
		return nil, err
	}
	if rest, ok = p.parseOutcome(rest); !ok {
		return nil, errEnvoyNumbers
	}
	if rest, err = p.parseHeaders(rest); err != nil {
		return nil, err
	}
	if p.isIstio {
		return r, p.parseRoute(rest)
	}
	r[accesslog.ColClient] = accesslog.FirstAddress(r[envoyForwarded])
	accesslog.SetExtra(r, rest)
	return r, nil
}

// cutRequest reads `"request" status`. The request ends at the first quote that a status follows.
func cutRequest(r logformat.Record, text []byte) (rest []byte, ok bool) {
	text, ok = bytes.CutPrefix(text, quote)
	for from := 0; ok; from++ {
		i := bytes.Index(text[from:], []byte(`" `))
		if i < 0 {
			break
		}
		from += i
		if status, rest := scan.CutWord(text[from+2:]); accesslog.IsStatus(status) {
			if request := text[:from]; string(request) != "- - -" { // as for a TCP connection
				accesslog.SetRequest(r, request)
			}
			r[accesslog.ColStatus] = scan.OrNull(status)
			return rest, true
		}
	}
	return nil, false
}

// parseOutcome reads the fields from the flags to the upstream's time.
func (p *envoyParser) parseOutcome(text []byte) (rest []byte, ok bool) {
	r := p.record
	rest = accesslog.SetWords(r, []int{envoyFlags}, text)
	if p.isIstio {
		rest, ok = bytes.CutPrefix(accesslog.SetWords(r, []int{istioDetails, istioTermination}, rest), quote)
		if !ok {
			return nil, false
		}
		r[istioFailure], rest, _ = bytes.Cut(rest, []byte(`" `))
		r[istioFailure] = scan.OrNull(r[istioFailure])
	}
	for _, column := range [...]int{envoyReceived, accesslog.ColBytes, envoyTotal, envoyUpstreamTime} {
		var number []byte
		if number, rest = scan.CutWord(rest); !scan.DigitChars.Spans(number) && !scan.IsDash(number) {
			return nil, false
		}
		r[column] = scan.OrNull(number)
	}
	return rest, true
}

// parseHeaders reads the five quoted fields. A client may put quotes into the first three, and into the path.
// So no later field may look like the last of them, and the first must not hold the end of another request.
func (p *envoyParser) parseHeaders(text []byte) (rest []byte, err error) {
	r := p.record
	text, ok := bytes.CutPrefix(text, quote)
	for _, column := range [...]int{envoyForwarded, accesslog.ColUserAgent, envoyID, envoyHost} {
		var field []byte
		field, text, _ = bytes.Cut(text, betweenQuoted)
		if bytes.HasPrefix(text, betweenQuoted[1:]) { // either quote may open the next field
			return nil, accesslog.ErrTwoReadings
		}
		r[column] = scan.OrNull(field)
	}
	upstream, rest, isUpstream := cutUpstream(text)
	switch {
	case hasLaterUpstream(text) || bytes.Contains(r[envoyForwarded], betweenQuoted[:2]):
		return nil, accesslog.ErrTwoReadings
	case !ok || !isUpstream:
		return nil, errEnvoyHeaders
	}
	r[envoyUpstream] = scan.OrNull(upstream)
	return scan.SkipSpaces(rest), nil
}

// cutUpstream reads up to a closing quote, and reports whether that is an upstream's address or a dash.
func cutUpstream(text []byte) (upstream, rest []byte, ok bool) {
	upstream, rest, ok = bytes.Cut(text, quote)
	return upstream, rest, ok && (len(rest) == 0 || rest[0] == ' ') && (scan.IsDash(upstream) || bytes.ContainsAny(upstream, ":/@"))
}

// hasLaterUpstream reports whether a quoted field after the first of a text could be the upstream.
func hasLaterUpstream(text []byte) bool {
	for {
		_, next, found := bytes.Cut(text, betweenQuoted)
		if _, _, ok := cutUpstream(next); ok || !found {
			return ok
		}
		text = next
	}
}

// parseRoute reads the words that end Istio's line.
func (p *envoyParser) parseRoute(text []byte) error {
	r := p.record
	remote, rest := scan.CutWord(accesslog.SetWords(r, []int{istioCluster, istioUpstreamLocal, istioLocal}, text))
	rest = accesslog.SetWords(r, []int{istioServerName}, rest)
	if len(rest) == 0 {
		return errIstioEnd
	}
	accesslog.SetExtra(r, accesslog.SetWords(r, []int{istioRoute}, rest))
	setPeer(r, scan.OrNull(remote))
	return nil
}

// setPeer fills the client and its port. A pipe or an internal listener has no port.
func setPeer(r logformat.Record, address []byte) {
	var hasPort bool
	if r[accesslog.ColClient], r[istioPort], hasPort = accesslog.CutPort(address); !hasPort {
		r[accesslog.ColClient] = address
	}
}
