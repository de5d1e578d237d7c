package w3c

import (
	"bytes"
	"time"

	"stageload/shards"
	"stageload/stage/specs"
	"stageload/transform/logformat"
	"stageload/transform/logformat/accesslog"
	"stageload/transform/logformat/scan"
)

// IIS reads the W3C extended logs of IIS and of its Advanced Logging module.
func IIS(r specs.InputFormat, zone *time.Location) (logformat.Format, error) {
	return iis.format(r, zone), nil
}

// The fields that IIS logs by default, and all that it offers.
const (
	iisDefault = "date time s-ip cs-method cs-uri-stem cs-uri-query s-port cs-username c-ip cs(User-Agent) cs(Referer) " +
		"sc-status sc-substatus sc-win32-status time-taken"
	iisAll = "date time s-sitename s-computername s-ip cs-method cs-uri-stem cs-uri-query s-port cs-username c-ip cs-version " +
		"cs(User-Agent) cs(Cookie) cs(Referer) cs-host sc-status sc-substatus sc-win32-status sc-bytes cs-bytes time-taken"
)

var iis = extended{
	fraction: 3,
	own: []extendedColumn{
		{"site_name", accesslog.NameType, "s-sitename"},
		{"server_name", accesslog.NameType, "s-computername"},
		{"server_ip", accesslog.NameType, "s-ip"},
		{"server_port", accesslog.PortType, "s-port"},
		{"host", shards.PlainText, "cs-host cs(host)"},
		{"cookie", shards.MediumText, "cs(cookie)"},
		{"substatus", accesslog.NumberType, "sc-substatus"},
		{"win32_status", accesslog.NumberType, "sc-win32-status"},
		{"received_bytes", shards.BigIntUnsigned, "cs-bytes"},
		{"time_taken", accesslog.SecondsType, "time-taken timetakenms"}, // IIS logs milliseconds, the standard says seconds
		{"forwarded_for", shards.PlainText, "x-forwarded-for cs(x-forwarded-for)"},
	},
	usual: []string{iisDefault, iisDefault + " x-forwarded-for", iisAll, iisAll + " x-forwarded-for"},
	split: splitW3C,
}

// splitW3C splits a line at tabs if one ends its first field, and else at spaces. A value may be
// in quotes, within which two stand for one.
func splitW3C(values [][]byte, line []byte, d *scan.Decoder) [][]byte {
	separator := byte(' ')
	if first, _ := scan.CutWord(line); bytes.IndexByte(first, '\t') >= 0 {
		separator = '\t'
	}
	for line = scan.SkipSpaces(line); len(line) > 0 && len(values) <= maxFields; line = scan.SkipSpaces(line) {
		end := closingQuote(line, separator)
		if end > 0 {
			values = append(values, scan.OrNull(d.Undouble(line[1:end])))
			end++
		} else {
			end = bytes.IndexByte(line, separator)
			if end < 0 {
				end = len(line)
			}
			values = append(values, scan.OrNull(line[:end]))
		}
		line = line[min(end+1, len(line)):]
	}
	return values
}

// closingQuote returns where the quoted value at the start of text ends, or 0 if there is none.
// IIS itself quotes nothing, so a client's text may start with a stray quote.
func closingQuote(text []byte, separator byte) int {
	if text[0] != '"' {
		return 0
	}
	for end := 1; ; end += 2 {
		i := bytes.IndexByte(text[end:], '"')
		if i < 0 {
			return 0
		}
		end += i
		if end+1 == len(text) || text[end+1] == separator {
			return end
		}
		if text[end+1] != '"' {
			return 0
		}
	}
}
