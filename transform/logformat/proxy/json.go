package proxy

import (
	"errors"
	"time"

	"stageload/shards"
	"stageload/stage/specs"
	"stageload/transform/logformat"
	"stageload/transform/logformat/accesslog"
	"stageload/transform/logformat/jsonlog"
)

// EnvoyJSON reads the JSON of Istio and of Envoy Gateway, into the columns of Istio.
func EnvoyJSON(_ specs.InputFormat, zone *time.Location) (logformat.Format, error) {
	return envoyLog.Format(zone), nil
}

// envoyPeer is the position of the client's address with its port.
const envoyPeer = istioPort + 1

var envoyLog = jsonlog.Log{
	Fraction: 3,
	Common: [accesslog.CommonCount]string{
		accesslog.ColTS:        "start_time",
		accesslog.ColMethod:    "method",
		accesslog.ColURL:       "path x-envoy-origin-path",
		accesslog.ColProtocol:  "protocol",
		accesslog.ColStatus:    "response_code",
		accesslog.ColBytes:     "bytes_sent",
		accesslog.ColReferer:   "referer",
		accesslog.ColUserAgent: "user_agent user-agent",
	},
	Own:      envoyFields,
	Parts:    []string{"downstream_remote_address"},
	Signs:    []string{"response_code", "response_flags"},
	ErrOther: errors.New("the object has no start_time, response_code and response_flags, so it is no entry of Envoy's access log"),
	Finish: func(e *jsonlog.Entry) {
		if peer := e.Use(envoyPeer); peer != nil {
			setPeer(e.Values, peer)
		} else {
			e.Values[accesslog.ColClient] = accesslog.FirstAddress(e.Values[envoyForwarded])
		}
	},
}

// TraefikJSON reads Traefik's JSON, in which any field may be dropped.
func TraefikJSON(_ specs.InputFormat, zone *time.Location) (logformat.Format, error) {
	return traefikLog.Format(zone), nil
}

var traefikLog = jsonlog.Log{
	Fraction: 6,
	Common: [accesslog.CommonCount]string{
		accesslog.ColTS:         "StartUTC StartLocal time",
		accesslog.ColClient:     "ClientHost",
		accesslog.ColRemoteUser: "ClientUsername",
		accesslog.ColMethod:     "RequestMethod",
		accesslog.ColURL:        "RequestPath",
		accesslog.ColProtocol:   "RequestProtocol",
		accesslog.ColStatus:     "DownstreamStatus",
		accesslog.ColBytes:      "DownstreamContentSize",
		accesslog.ColReferer:    "request_Referer",
		accesslog.ColUserAgent:  "request_User-Agent",
	},
	Own: []jsonlog.Field{
		{Name: "client_list", Type: shards.PlainText}, // at traefikClientList
		{Name: "request_count", Type: shards.BigIntUnsigned, Keys: "RequestCount"},
		{Name: "route_name", Type: shards.PlainText, Keys: "RouterName"},
		{Name: "upstream_addr", Type: shards.PlainText, Keys: "ServiceURL ServiceAddr"},
		{Name: "total_ns", Type: accesslog.NumberType, Keys: "Duration"},
		{Name: "client_port", Type: accesslog.PortType, Keys: "ClientPort"},
		{Name: "host", Type: shards.MediumText, Keys: "RequestHost"},
		{Name: "scheme", Type: accesslog.NameType, Keys: "RequestScheme"},
		{Name: "received_bytes", Type: accesslog.NumberType, Keys: "RequestContentSize"},
		{Name: "entry_point", Type: accesslog.NameType, Keys: "entryPointName"},
		{Name: "upstream_name", Type: shards.PlainText, Keys: "ServiceName"},
		{Name: "origin_status", Type: shards.SmallIntUnsigned, Keys: "OriginStatus"},
		{Name: "origin_ns", Type: accesslog.NumberType, Keys: "OriginDuration"},
		{Name: "retries", Type: accesslog.NumberType, Keys: "RetryAttempts"},
		{Name: "tls_version", Type: accesslog.NameType, Keys: "TLSVersion"},
		{Name: "ssl_cipher", Type: accesslog.NameType, Keys: "TLSCipher"},
		{Name: "forwarded_for", Type: shards.PlainText, Keys: "request_X-Forwarded-For"},
		{Name: "request_id", Type: shards.PlainText, Keys: "request_X-Request-Id"},
	},
	Signs:    []string{"DownstreamStatus OriginStatus RouterName entryPointName", "RequestPath RequestHost RequestMethod ClientHost"},
	ErrOther: errors.New("the object lacks a time, or keys like DownstreamStatus and RequestPath, so it is no entry of Traefik's access log"),
	Finish: func(e *jsonlog.Entry) {
		if clients := e.Values[accesslog.ColClient]; clients != nil {
			setClients(e.Values, clients)
		}
	},
}
