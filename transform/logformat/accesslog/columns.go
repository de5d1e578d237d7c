// Package accesslog holds what all access logs share: their first columns, and how times, requests and
// addresses are read into them.
package accesslog

import (
	"bytes"
	"errors"

	"stageload/shards"
	"stageload/transform/logformat"
	"stageload/transform/logformat/scan"
)

// The positions of the columns that every log format starts with.
const (
	ColTS = iota
	ColClient
	ColRemoteUser
	ColMethod
	ColURL
	ColProtocol
	ColStatus
	ColBytes
	ColReferer
	ColUserAgent
	ColExtra
	CommonCount
)

const (
	maxMethod   = 32
	maxProtocol = 16
)

// Columns returns the common columns, with as many digits of a second as the format logs,
// and then the format's own.
func Columns(fraction int, own ...shards.Column) []shards.Column {
	return append([]shards.Column{
		ColTS:         {Name: "ts", Type: shards.DateTimeOf(fraction), NotNull: true},
		ColClient:     {Name: "client", Type: shards.VarCharOf(255)},
		ColRemoteUser: {Name: "remote_user", Type: shards.PlainText},
		ColMethod:     {Name: "method", Type: shards.VarCharOf(maxMethod)},
		ColURL:        {Name: "url", Type: shards.MediumText},
		ColProtocol:   {Name: "protocol", Type: shards.VarCharOf(maxProtocol)},
		ColStatus:     {Name: "status", Type: shards.SmallIntUnsigned},
		ColBytes:      {Name: "bytes", Type: shards.BigIntUnsigned},
		ColReferer:    {Name: "referer", Type: shards.MediumText},
		ColUserAgent:  {Name: "user_agent", Type: shards.MediumText},
		ColExtra:      {Name: "extra", Type: shards.MediumText},
	}, own...)
}

// The types of the formats' own columns.
var (
	NameType    = shards.VarCharOf(255) // for what the server makes up; a client's text is MediumText
	FlagType    = shards.Type{Kind: shards.Integer, Size: 1, Unsigned: true}
	PortType    = shards.SmallIntUnsigned
	NumberType  = shards.Type{Kind: shards.Integer, Size: 8} // signed, as servers log -1 for "never"
	SecondsType = shards.DecimalOf(18, 6)
)

// IsStatus reports whether a field can be an HTTP status.
func IsStatus(field []byte) bool {
	return len(field) <= 3 && scan.DigitChars.Spans(field) || scan.IsDash(field)
}

// SetWords gives each column a word of text, and returns the rest.
func SetWords(r logformat.Record, columns []int, text []byte) (rest []byte) {
	for _, column := range columns {
		r[column], text = scan.CutWord(text)
		r[column] = scan.OrNull(r[column])
	}
	return text
}

// SetExtra keeps what follows the last known field, if anything does.
func SetExtra(r logformat.Record, rest []byte) {
	if len(rest) > 0 {
		r[ColExtra] = rest
	}
}

// SetRequest fills method, url and protocol. Joined by spaces they give the request again:
// one of any other shape goes whole into url.
func SetRequest(r logformat.Record, request []byte) {
	r[ColMethod], r[ColURL], r[ColProtocol] = nil, request, nil
	n := scan.TokenChars.Prefix(request)
	if n == 0 || n > maxMethod || n+1 >= len(request) || request[n] != ' ' {
		return
	}
	method, url := request[:n], request[n+1:]
	last := len(url) - len(" HTTP/1.1")
	if isUsual := last >= 0 && (string(url[last:]) == " HTTP/1.1" || string(url[last:]) == " HTTP/2.0"); !isUsual {
		last = bytes.LastIndexByte(url, ' ')
		if !isProtocol(url[last+1:]) {
			if scan.MethodChars.Spans(method) {
				r[ColMethod], r[ColURL] = method, url
			}
			return
		}
	}
	if last > 0 {
		r[ColMethod], r[ColURL], r[ColProtocol] = method, url[:last], url[last+1:]
	}
}

// isProtocol reports whether text is like HTTP/1.1.
func isProtocol(text []byte) bool {
	if len(text) > maxProtocol {
		return false
	}
	name, version, _ := bytes.Cut(text, []byte("/"))
	return scan.VersionChars.Spans(version) && (scan.MethodChars.Spans(name) || string(name) == "http")
}

// WithoutPort returns the host of 192.0.2.1:80 or [2001:db8::1]:80, and any other text whole.
func WithoutPort(address []byte) []byte {
	colon := len(address) - 1
	for colon > 0 && scan.DigitChars[address[colon]] {
		colon--
	}
	if colon > 0 && address[colon] == ':' && colon+1 < len(address) {
		if host := address[:colon]; host[colon-1] == ']' || bytes.IndexByte(host, ':') < 0 {
			address = host
		}
	}
	if n := len(address); n > 2 && address[0] == '[' && address[n-1] == ']' {
		return address[1 : n-1]
	}
	return address
}

// CutPort splits an address that always has a port, so that IPv6 needs no brackets.
func CutPort(address []byte) (host, port []byte, ok bool) {
	colon := bytes.LastIndexByte(address, ':')
	if colon < 1 || !scan.DigitChars.Spans(address[colon+1:]) {
		return nil, nil, false
	}
	host = address[:colon]
	if len(host) > 2 && host[0] == '[' && host[len(host)-1] == ']' {
		host = host[1 : len(host)-1]
	}
	return host, address[colon+1:], true
}

// ErrNoClientPort is for a client that CutPort cannot split.
var ErrNoClientPort = errors.New("the client is not an address and a port, like 192.0.2.1:4000")
