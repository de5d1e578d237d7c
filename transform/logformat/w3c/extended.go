// Package w3c reads W3C extended logs, in which a #Fields line names the fields, as IIS and CloudFront write them.
package w3c

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"stageload/shards"
	"stageload/stage/specs"
	"stageload/transform/logformat"
	"stageload/transform/logformat/accesslog"
	"stageload/transform/logformat/jsonlog"
	"stageload/transform/logformat/scan"
)

// extended is one maker's use of the W3C extended log format, in which a #Fields line names the
// fields of the lines below it.
type extended struct {
	fraction int // the digits of a second in ts
	own      []extendedColumn
	// usual are the field lists to assume, by their length, for lines with no #Fields above them.
	usual []string
	// split appends the values of a line's fields.
	split   func(values [][]byte, line []byte, d *scan.Decoder) [][]byte
	decodes bool
	// isV2 says that the time may be a timestamp, and that the names may lack their #Fields.
	isV2 bool
}

// extendedColumn is a column, with the fields that can fill it.
type extendedColumn struct {
	name   string
	typ    shards.Type
	fields string // in lower case, with spaces between
}

// extendedCommon is where the fields go that every maker names alike.
var extendedCommon = map[string]int{
	"c-ip": accesslog.ColClient, "cs-username": accesslog.ColRemoteUser, "cs-method": accesslog.ColMethod, "cs-uri-stem": accesslog.ColURL, "cs-uri": accesslog.ColURL,
	"cs-version": accesslog.ColProtocol, "cs-protocol-version": accesslog.ColProtocol, "sc-status": accesslog.ColStatus, "sc-bytes": accesslog.ColBytes,
	"cs(referer)": accesslog.ColReferer, "cs(referrer)": accesslog.ColReferer, "cs(user-agent)": accesslog.ColUserAgent,
}

// FieldsDirective starts the line that names the fields.
const FieldsDirective = "#Fields:"

// maxFields bounds the memory that a line of nothing but separators can take.
const maxFields = 4096

var errNoFields = errors.New("no #Fields line comes before this one, and it does not have the server's usual fields; put that line back")

func (e *extended) format(r specs.InputFormat, zone *time.Location) logformat.Format {
	all := accesslog.Columns(e.fraction)
	for _, own := range e.own {
		all = append(all, shards.Column{Name: own.name, Type: own.typ})
	}
	var usual []*fieldList
	for _, names := range e.usual {
		usual = append(usual, e.compile(names))
	}
	return logformat.Format{Columns: all, Decodes: e.decodes, NewParser: func() logformat.Parser {
		return &extendedParser{
			maker: e, revision: r.Revision, usual: usual, record: make(logformat.Record, len(all)),
			utc: accesslog.NewClock(time.UTC, time.DateTime), local: accesslog.NewClock(zone, time.DateTime),
			unix: accesslog.NewClock(time.UTC, accesslog.UnixSeconds),
		}
	}}
}

// fieldList is a #Fields line, ready for use.
type fieldList struct {
	text              string
	names             []string
	columns           []int // for each field: accesslog.ColTS for a part of the time, accesslog.ColExtra if it has no column
	date, time, query int   // positions among the fields, or -1
	stamp             int   // likewise, of a count since 1970 that gives the time
	local             bool  // the time is not in UTC
	wholeURI          bool  // the URL's field may have the query already
}

// needsDay reports whether the lines take their date from a #Date line.
func (l *fieldList) needsDay() bool { return l.date < 0 && l.stamp < 0 }

func (e *extended) compile(text string) *fieldList {
	lower := strings.Fields(strings.ToLower(text))
	l := &fieldList{text: text, names: strings.Fields(text), query: -1, stamp: -1}
	l.date, l.time = slices.Index(lower, "date"), slices.Index(lower, "time")
	l.local = l.time < 0 || l.date < 0 && slices.Contains(lower, "date-local")
	if l.local {
		l.date, l.time = slices.Index(lower, "date-local"), slices.Index(lower, "time-local")
	}
	if e.isV2 {
		l.findStamp(lower)
	}
	for i, name := range lower {
		column := e.columnOf(name)
		switch {
		case i == l.date || i == l.time || i == l.stamp:
			column = accesslog.ColTS
		case slices.Contains(l.columns, column):
			column = accesslog.ColExtra
		}
		l.columns = append(l.columns, column)
	}
	if url := slices.Index(l.columns, accesslog.ColURL); url >= 0 {
		l.query, l.wholeURI = slices.Index(lower, "cs-uri-query"), lower[url] == "cs-uri"
	}
	return l
}

// findStamp prefers milliseconds to the date and time, and those to seconds. Half of that pair goes to extra.
func (l *fieldList) findStamp(names []string) {
	l.stamp = slices.Index(names, "timestamp(ms)")
	if l.date >= 0 && l.time >= 0 {
		return
	}
	if l.stamp < 0 {
		l.stamp = slices.Index(names, "timestamp")
	}
	if l.stamp >= 0 {
		l.date, l.time = -1, -1
	}
}

func (e *extended) columnOf(field string) int {
	if column, ok := extendedCommon[field]; ok {
		return column
	}
	for i, own := range e.own {
		if slices.Contains(strings.Fields(own.fields), field) {
			return accesslog.CommonCount + i
		}
	}
	return accesslog.ColExtra
}

// fits reports whether values look like the fields: addresses, ports and statuses are in place.
func (l *fieldList) fits(values [][]byte) bool {
	if len(values) != len(l.names) {
		return false
	}
	for i, value := range values {
		switch l.names[i] {
		case "c-ip", "s-ip", "x-forwarded-for":
			if value != nil && !bytes.ContainsAny(value, ".:") {
				return false
			}
		case "s-port", "sc-status", "sc-substatus", "sc-bytes":
			if !scan.DigitChars.Spans(value) {
				return false
			}
		}
	}
	return true
}

type extendedParser struct {
	maker    *extended
	revision int
	day      loggedDay
	usual    []*fieldList
	fields   *fieldList // nil before the first #Fields line

	record           logformat.Record
	values           [][]byte
	extra, date      []byte
	utc, local, unix accesslog.Clock
	seconds          jsonlog.Seconds
	decoder          scan.Decoder
}

// State is the fields, and on a second line the day.
func (p *extendedParser) State() (state string) {
	if p.fields != nil {
		state = p.fields.text
	}
	if p.day != "" {
		state += "\n" + string(p.day)
	}
	return state
}

func (p *extendedParser) SetState(state string) {
	fields, day, _ := strings.Cut(state, "\n")
	p.day = loggedDay(day)
	p.setFields(fields)
}

func (p *extendedParser) setFields(text string) {
	if text == "" {
		p.fields = nil
	} else if p.fields == nil || text != p.fields.text {
		p.fields = p.maker.compile(text)
	}
}

func (p *extendedParser) MayChange(records []byte) bool {
	if p.fields != nil && p.fields.needsDay() || p.maker.isV2 && hasPlainHeader(records) {
		return true
	}
	return bytes.IndexByte(records, '#') >= 0 &&
		(bytes.Contains(records, []byte(FieldsDirective)) || bytes.Contains(records, []byte(dateDirective)))
}

func (p *extendedParser) Parse(line []byte) (logformat.Record, error) {
	if bytes.HasPrefix(line, []byte("#")) {
		return nil, p.parseDirective(line)
	}
	if p.maker.isV2 && isPlainHeader(line) {
		return nil, p.parseDirective(append([]byte(FieldsDirective), line...))
	}
	p.decoder.Reset()
	p.values = p.maker.split(p.values[:0], line, &p.decoder)
	fields := p.fields
	for i := 0; fields == nil && i < len(p.usual); i++ {
		if p.usual[i].fits(p.values) {
			fields = p.usual[i]
		}
	}
	switch {
	case fields == nil:
		return nil, errNoFields
	case fields.stamp < 0 && (fields.time < 0 || fields.date < 0 && (fields.local || p.day == "")):
		return nil, logformat.InputError("a #Fields line does not name both date and time; log both, or read the file with --pattern, " +
			"or with --format cloudfront-v2 in a new stage if it has CloudFront's timestamp")
	case len(p.values) != len(fields.names):
		return nil, fmt.Errorf("the line does not have the %d fields that the #Fields line above it names", len(fields.names))
	}
	return p.fill(fields)
}

func (p *extendedParser) parseDirective(line []byte) error {
	if names, ok := bytes.CutPrefix(line, []byte(FieldsDirective)); ok {
		// Names go into extra, which is not escaped if its line needs no escapes.
		names = bytes.TrimSpace(names)
		if len(names) == 0 || !utf8.Valid(names) || bytes.ContainsAny(names, "\\\x00") {
			return logformat.InputError("a #Fields line is empty, is not UTF-8, or has a backslash or zero byte; repair it, or name the --encoding")
		}
		if p.fields == nil || string(names) != p.fields.text {
			p.setFields(string(names))
		}
	}
	if moment, ok := bytes.CutPrefix(line, []byte(dateDirective)); ok {
		p.day = parseDay(moment)
	}
	return logformat.ErrSkipped
}

// fill moves the values to their columns. Those with none go to extra, as name=value.
func (p *extendedParser) fill(fields *fieldList) (_ logformat.Record, err error) {
	r := p.record
	clear(r)
	p.extra = p.extra[:0]
	query := fields.query
	if fields.wholeURI && (p.revision == 0 || bytes.IndexByte(p.values[slices.Index(fields.columns, accesslog.ColURL)], '?') >= 0) {
		query = -1
	}
	for i, value := range p.values {
		switch column := fields.columns[i]; {
		case column != accesslog.ColExtra:
			r[column] = value
		case value != nil && i != query:
			p.extra = append(append(append(append(p.extra, ' '), fields.names[i]...), '='), value...)
		}
	}
	accesslog.SetExtra(r, scan.SkipSpaces(p.extra))
	if query >= 0 && p.values[query] != nil {
		r[accesslog.ColURL] = p.decoder.Join(r[accesslog.ColURL], "?", p.values[query])
	}
	if fields.stamp >= 0 {
		r[accesslog.ColTS], err = p.unix.Read(p.seconds.Of(p.values[fields.stamp]))
		return r, err
	}
	clock := &p.utc
	if fields.local {
		clock = &p.local
	}
	if fields.date >= 0 {
		r[accesslog.ColTS], err = clock.Read(p.decoder.Join(p.values[fields.date], " ", p.values[fields.time]))
		return r, err
	}
	p.date = append(p.date[:0], p.day[:len(time.DateOnly)]...)
	if r[accesslog.ColTS], err = clock.Read(p.decoder.Join(p.date, " ", p.values[fields.time])); err != nil {
		return nil, err
	}
	return r, p.day.advance(r[accesslog.ColTS])
}
