// Package cloud reads the JSON request logs of Cloudflare and of Google Cloud.
package cloud

import (
	"errors"
	"time"

	"stageload/shards"
	"stageload/stage/specs"
	"stageload/transform/logformat"
	"stageload/transform/logformat/accesslog"
	"stageload/transform/logformat/jsonlog"
)

// Cloudflare reads Logpush's dataset of HTTP requests, with any choice of fields that has a time.
func Cloudflare(_ specs.InputFormat, zone *time.Location) (logformat.Format, error) {
	return cloudflareLog.Format(zone), nil
}

var cloudflareLog = jsonlog.Log{
	Fraction: 6,
	Common: [accesslog.CommonCount]string{
		accesslog.ColTS:        "EdgeStartTimestamp EdgeEndTimestamp",
		accesslog.ColClient:    "ClientIP",
		accesslog.ColMethod:    "ClientRequestMethod",
		accesslog.ColURL:       "ClientRequestURI ClientRequestPath",
		accesslog.ColProtocol:  "ClientRequestProtocol",
		accesslog.ColStatus:    "EdgeResponseStatus",
		accesslog.ColBytes:     "EdgeResponseBytes",
		accesslog.ColReferer:   "ClientRequestReferer",
		accesslog.ColUserAgent: "ClientRequestUserAgent",
	},
	Own: []jsonlog.Field{
		{Name: "request_id", Type: accesslog.NameType, Keys: "RayID"},
		{Name: "host", Type: shards.MediumText, Keys: "ClientRequestHost"},
		{Name: "scheme", Type: accesslog.NameType, Keys: "ClientRequestScheme"},
		{Name: "client_port", Type: accesslog.PortType, Keys: "ClientSrcPort"},
		{Name: "client_country", Type: accesslog.NameType, Keys: "ClientCountry"},
		{Name: "client_asn", Type: accesslog.NumberType, Keys: "ClientASN"},
		{Name: "received_bytes", Type: shards.BigIntUnsigned, Keys: "ClientRequestBytes"},
		{Name: "content_type", Type: shards.PlainText, Keys: "EdgeResponseContentType"},
		{Name: "edge_location", Type: accesslog.NameType, Keys: "EdgeColoCode"},
		{Name: "cache_status", Type: accesslog.NameType, Keys: "CacheCacheStatus"},
		{Name: "first_byte_ms", Type: accesslog.NumberType, Keys: "EdgeTimeToFirstByteMs"},
		{Name: "origin_ip", Type: accesslog.NameType, Keys: "OriginIP"},
		{Name: "origin_status", Type: shards.SmallIntUnsigned, Keys: "OriginResponseStatus"},
		{Name: "origin_ms", Type: accesslog.NumberType, Keys: "OriginResponseDurationMs"},
		{Name: "tls_version", Type: accesslog.NameType, Keys: "ClientSSLProtocol"},
		{Name: "ssl_cipher", Type: accesslog.NameType, Keys: "ClientSSLCipher"},
	},
	ErrOther: errors.New("the object has no EdgeStartTimestamp, so it is none of Cloudflare's HTTP requests; add that field to the Logpush job, " +
		"or use --format json"),
}
