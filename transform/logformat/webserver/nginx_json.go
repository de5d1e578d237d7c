package webserver

import (
	"errors"
	"time"

	"stageload/shards"
	"stageload/stage/specs"
	"stageload/transform/logformat"
	"stageload/transform/logformat/accesslog"
	"stageload/transform/logformat/jsonlog"
)

// NginxJSON reads objects whose keys are named after nginx's variables.
func NginxJSON(_ specs.InputFormat, zone *time.Location) (logformat.Format, error) {
	return nginxLog.Format(zone), nil
}

const (
	nginxForwarded = accesslog.CommonCount
	nginxRequest   = accesslog.CommonCount + len(nginxOwn)
	nginxQuery     = nginxRequest + 1

	nginxURLKeys    = "request_uri uri url path"
	nginxStatusKeys = "status response_status status_code"
)

var nginxOwn = [...]jsonlog.Field{
	{Name: "forwarded_for", Type: shards.PlainText, Keys: "http_x_forwarded_for x_forwarded_for forwarded_for"},
	{Name: "client_port", Type: accesslog.PortType, Keys: "remote_port"},
	{Name: "host", Type: shards.MediumText, Keys: "host http_host vhost"},
	{Name: "server_name", Type: shards.PlainText, Keys: "server_name"},
	{Name: "scheme", Type: accesslog.NameType, Keys: "scheme"},
	{Name: "request_id", Type: shards.PlainText, Keys: "request_id req_id http_x_request_id"},
	{Name: "request_length", Type: shards.BigIntUnsigned, Keys: "request_length"},
	{Name: "request_time", Type: accesslog.SecondsType, Keys: "request_time"},
	{Name: "upstream_addr", Type: shards.PlainText, Keys: "upstream_addr"},
	{Name: "upstream_status", Type: shards.PlainText, Keys: "upstream_status"},
	{Name: "upstream_response_time", Type: shards.PlainText, Keys: "upstream_response_time"},
	{Name: "upstream_cache_status", Type: accesslog.NameType, Keys: "upstream_cache_status"},
	{Name: "ssl_protocol", Type: accesslog.NameType, Keys: "ssl_protocol"},
	{Name: "ssl_cipher", Type: accesslog.NameType, Keys: "ssl_cipher"},
}

var nginxLog = jsonlog.Log{
	Fraction: 3,
	Layouts:  accesslog.BracketLayouts,
	Common: [accesslog.CommonCount]string{
		accesslog.ColTS:         "msec time_iso8601 time_local @timestamp timestamp time ts",
		accesslog.ColClient:     "remote_addr remote_ip client_ip clientip client",
		accesslog.ColRemoteUser: "remote_user",
		accesslog.ColMethod:     "request_method method",
		accesslog.ColURL:        nginxURLKeys,
		accesslog.ColProtocol:   "server_protocol request_proto protocol",
		accesslog.ColStatus:     nginxStatusKeys,
		accesslog.ColBytes:      "body_bytes_sent bytes_sent bytes",
		accesslog.ColReferer:    "http_referer http_referrer referer referrer",
		accesslog.ColUserAgent:  "http_user_agent user_agent agent",
	},
	Own:   nginxOwn[:],
	Parts: []string{"request", "args query_string request_query"},
	// A time, a request and a status may as well be a help desk's, so one key must be nginx's alone.
	Signs: []string{
		nginxStatusKeys, "request " + nginxURLKeys,
		"remote_addr time_local time_iso8601 request_uri body_bytes_sent http_referer http_referrer http_user_agent",
	},
	ErrOther: errors.New("the object lacks a time, a status, a request or URL, or any key that only nginx has, such as remote_addr; " +
		"to load other JSON, use --format json"),
	Finish: finishNginx,
}

func finishNginx(e *jsonlog.Entry) {
	if e.Values[accesslog.ColClient] == nil {
		e.Values[accesslog.ColClient] = accesslog.FirstAddress(e.Values[nginxForwarded])
	}
	if e.Values[nginxRequest] == nil {
		if e.Values[accesslog.ColURL] != nil && !e.IsFrom(accesslog.ColURL, "request_uri") { // whose query no rewrite has changed
			e.AddQuery(nginxQuery)
		}
		return
	}
	var request [accesslog.CommonCount][]byte
	accesslog.SetRequest(request[:], e.Use(nginxRequest))
	for _, column := range [...]int{accesslog.ColMethod, accesslog.ColURL, accesslog.ColProtocol} {
		if request[column] != nil {
			e.Replace(column, request[column])
		}
	}
}
