package w3c

import (
	"bytes"
	"strings"
	"time"

	"stageload/shards"
	"stageload/stage/specs"
	"stageload/transform/logformat"
	"stageload/transform/logformat/accesslog"
	"stageload/transform/logformat/scan"
)

// CloudFront reads CloudFront's standard logs, which are W3C extended ones with tabs.
func CloudFront(r specs.InputFormat, zone *time.Location) (logformat.Format, error) {
	maker := edge
	if r.Revision > 0 { // AWS has appended fields over the years
		fields := strings.Fields(edge.usual[0])
		maker.usual = []string{edge.usual[0], strings.Join(fields[:26], " "), strings.Join(fields[:24], " ")}
	}
	return maker.format(r, zone), nil
}

var edge = extended{
	own: []extendedColumn{
		{"edge_location", accesslog.NameType, "x-edge-location"},
		{"distribution_host", accesslog.NameType, "cs(host)"},
		{"cookie", shards.MediumText, "cs(cookie)"},
		{"result_type", accesslog.NameType, "x-edge-result-type"},
		{"request_id", accesslog.NameType, "x-edge-request-id"},
		{"host", shards.PlainText, "x-host-header"},
		{"scheme", accesslog.NameType, "cs-protocol"},
		{"received_bytes", shards.BigIntUnsigned, "cs-bytes"},
		{"time_taken", accesslog.SecondsType, "time-taken"},
		{"forwarded_for", shards.PlainText, "x-forwarded-for"},
		{"ssl_protocol", accesslog.NameType, "ssl-protocol"},
		{"ssl_cipher", accesslog.NameType, "ssl-cipher"},
		{"response_result_type", accesslog.NameType, "x-edge-response-result-type"},
		{"fle_status", accesslog.NameType, "fle-status"},
		{"fle_encrypted_fields", accesslog.NumberType, "fle-encrypted-fields"},
		{"client_port", accesslog.PortType, "c-port"},
		{"time_to_first_byte", accesslog.SecondsType, "time-to-first-byte"},
		{"detailed_result_type", accesslog.NameType, "x-edge-detailed-result-type"},
		{"content_type", shards.PlainText, "sc-content-type"},
		{"content_length", accesslog.NumberType, "sc-content-len"},
		{"range_start", accesslog.NumberType, "sc-range-start"},
		{"range_end", accesslog.NumberType, "sc-range-end"},
	},
	usual: []string{"date time x-edge-location sc-bytes c-ip cs-method cs(Host) cs-uri-stem sc-status cs(Referer) cs(User-Agent) " +
		"cs-uri-query cs(Cookie) x-edge-result-type x-edge-request-id x-host-header cs-protocol cs-bytes time-taken x-forwarded-for " +
		"ssl-protocol ssl-cipher x-edge-response-result-type cs-protocol-version fle-status fle-encrypted-fields c-port " +
		"time-to-first-byte x-edge-detailed-result-type sc-content-type sc-content-len sc-range-start sc-range-end"},
	split:   splitCloudFront,
	decodes: true,
}

// splitCloudFront splits a line at tabs. CloudFront percent-encodes what it logs, also the
// percent signs of a URL, so decoding once gives what the client sent.
func splitCloudFront(values [][]byte, line []byte, d *scan.Decoder) [][]byte {
	return splitEncoded(values, line, []byte("\t"), d)
}

func splitEncoded(values [][]byte, line, separator []byte, d *scan.Decoder) [][]byte {
	for more := true; more && len(values) <= maxFields; {
		var field []byte
		field, line, more = bytes.Cut(line, separator)
		values = append(values, d.HexText(scan.OrNull(field), '%'))
	}
	return values
}
