package w3c

import (
	"bytes"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"stageload/stage/specs"
	"stageload/transform/logformat"
	"stageload/transform/logformat/accesslog"
	"stageload/transform/logformat/jsonlog"
	"stageload/transform/logformat/scan"
)

// cloudFrontName finds a field that no other maker has.
var cloudFrontName = regexp.MustCompile(`(?i)\b(?:x-edge-|x-host-header|cs-protocol-version|sc-content-len|time-to-first-byte|origin-[fl]bl|` +
	`cache-behavior-path-pattern|DistributionId|timestamp\(ms\))`)

// FormatOf returns the name of the format that a #Fields line belongs to.
func FormatOf(fields []byte) string {
	names := strings.Fields(string(fields))
	has := func(name string) bool { return slices.Contains(names, name) }
	switch {
	case !cloudFrontName.Match(fields):
		return "w3c"
	case has("timestamp(ms)") || has("timestamp") && (!has("date") || !has("time")):
		return "cloudfront-v2"
	default:
		return "cloudfront"
	}
}

// CloudFrontV2 reads the W3C and plain output of standard logging v2, whose time may be a timestamp with milliseconds.
func CloudFrontV2(r specs.InputFormat, zone *time.Location) (logformat.Format, error) {
	maker := edge
	maker.fraction, maker.isV2, maker.split = 3, true, splitCloudFrontV2
	maker.usual = []string{edge.usual[0], "timestamp DistributionId " + edge.usual[0]}
	return maker.format(r, zone), nil
}

// splitCloudFrontV2 also takes spaces between the fields, since a value has %20 for one.
func splitCloudFrontV2(values [][]byte, line []byte, d *scan.Decoder) [][]byte {
	if bytes.IndexByte(line, '\t') >= 0 {
		return splitCloudFront(values, line, d)
	}
	return splitEncoded(values, line, []byte(" "), d)
}

// isPlainHeader knows a line of names with no #Fields before them. No name has a digit, and every time has.
func isPlainHeader(line []byte) bool {
	return !bytes.ContainsAny(line, scan.Digits) && bytes.Contains(line, []byte("time")) && cloudFrontName.Match(line)
}

func hasPlainHeader(records []byte) bool {
	for line := range bytes.Lines(records) {
		if isPlainHeader(line) {
			return true
		}
	}
	return false
}

// CloudFrontJSON reads the JSON output of standard logging v2, into the same columns.
func CloudFrontJSON(_ specs.InputFormat, _ *time.Location) (logformat.Format, error) {
	log := jsonlog.Log{
		Fraction: 3,
		Layouts:  []string{time.DateTime},
		Common: [accesslog.CommonCount]string{
			accesslog.ColTS: "timestamp(ms)", accesslog.ColClient: "c-ip", accesslog.ColMethod: "cs-method", accesslog.ColURL: "cs-uri-stem",
			accesslog.ColProtocol: "cs-protocol-version", accesslog.ColStatus: "sc-status", accesslog.ColBytes: "sc-bytes",
			accesslog.ColReferer: "cs(Referer)", accesslog.ColUserAgent: "cs(User-Agent)",
		},
		Parts: []string{"cs-uri-query", "date", "time", "timestamp"},
		Signs: []string{"x-edge-location x-edge-request-id x-edge-result-type x-host-header cs-protocol-version DistributionId timestamp(ms)",
			"x-edge-location x-edge-request-id x-host-header c-ip cs-uri-stem sc-status"},
		ErrOther: errors.New("the object lacks a time, or keys like x-edge-location and timestamp(ms), so it is no entry of CloudFront's log"),
		Finish:   finishCloudFront,
		Decodes:  true,
	}
	keyOf := strings.NewReplacer("(host)", "(Host)", "(cookie)", "(Cookie)").Replace
	for _, own := range edge.own {
		log.Own = append(log.Own, jsonlog.Field{Name: own.name, Type: own.typ, Keys: keyOf(own.fields)})
	}
	return log.Format(time.UTC), nil
}

func finishCloudFront(e *jsonlog.Entry) {
	query := accesslog.CommonCount + len(edge.own)
	date, timeOfDay, seconds := query+1, query+2, query+3
	r := e.Values
	e.AddQuery(query)
	for column := range query {
		r[column] = e.Decoder.HexText(r[column], '%')
	}
	switch {
	case r[date] != nil && r[timeOfDay] != nil:
		moment := e.Decoder.Join(e.Use(date), " ", e.Use(timeOfDay))
		if r[accesslog.ColTS] == nil {
			r[accesslog.ColTS] = moment
		}
	case r[accesslog.ColTS] == nil:
		r[accesslog.ColTS] = e.Use(seconds)
	}
}
