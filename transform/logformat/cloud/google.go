package cloud

import (
	"bytes"
	"errors"
	"time"

	"stageload/shards"
	"stageload/stage/specs"
	"stageload/transform/logformat"
	"stageload/transform/logformat/accesslog"
	"stageload/transform/logformat/jsonlog"
)

// Google reads the LogEntry objects of Google Cloud's load balancers, and any others that have an httpRequest.
func Google(_ specs.InputFormat, zone *time.Location) (logformat.Format, error) {
	return googleLog.Format(zone), nil
}

// The positions of the first of its own columns.
const (
	googleLatency = accesslog.CommonCount + iota
	googlePort
)

var googleLog = jsonlog.Log{
	Fraction: 6,
	Common: [accesslog.CommonCount]string{
		accesslog.ColTS:        "timestamp",
		accesslog.ColClient:    "httpRequest.remoteIp",
		accesslog.ColMethod:    "httpRequest.requestMethod",
		accesslog.ColURL:       "httpRequest.requestUrl",
		accesslog.ColProtocol:  "httpRequest.protocol",
		accesslog.ColStatus:    "httpRequest.status",
		accesslog.ColBytes:     "httpRequest.responseSize",
		accesslog.ColReferer:   "httpRequest.referer",
		accesslog.ColUserAgent: "httpRequest.userAgent",
	},
	Own: []jsonlog.Field{
		{Name: "request_time", Type: shards.DecimalOf(18, 9), Keys: "httpRequest.latency"},
		{Name: "client_port", Type: accesslog.PortType},
		{Name: "received_bytes", Type: shards.BigIntUnsigned, Keys: "httpRequest.requestSize"},
		{Name: "server_ip", Type: accesslog.NameType, Keys: "httpRequest.serverIp"},
		{Name: "status_details", Type: shards.PlainText, Keys: "jsonPayload.statusDetails jsonPayload.proxyStatus"},
		{Name: "level", Type: accesslog.NameType, Keys: "severity"},
		{Name: "insert_id", Type: shards.PlainText, Keys: "insertId"},
		{Name: "trace_id", Type: shards.PlainText, Keys: "trace"},
		{Name: "resource_type", Type: accesslog.NameType, Keys: "resource.type"},
		{Name: "project_id", Type: accesslog.NameType, Keys: "resource.labels.project_id"},
		{Name: "forwarding_rule", Type: accesslog.NameType, Keys: "resource.labels.forwarding_rule_name"},
		{Name: "backend", Type: accesslog.NameType, Keys: "resource.labels.backend_service_name resource.labels.backend_target_name"},
	},
	Signs:    []string{"httpRequest", "logName insertId resource"},
	ErrOther: errors.New("the object is no LogEntry with a timestamp and an httpRequest; to load other entries, use --format json"),
	Finish: func(e *jsonlog.Entry) {
		r := e.Values
		r[googleLatency] = bytes.TrimSuffix(r[googleLatency], []byte("s"))
		address := r[accesslog.ColClient] // regional load balancers add the port
		r[accesslog.ColClient] = accesslog.WithoutPort(address)
		if host, port, ok := accesslog.CutPort(address); ok && bytes.Equal(host, r[accesslog.ColClient]) {
			r[googlePort] = port
		}
	},
}
