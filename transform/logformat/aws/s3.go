package aws

import (
	"bytes"
	"errors"
	"time"

	"stageload/shards"
	"stageload/stage/specs"
	"stageload/transform/logformat"
	"stageload/transform/logformat/accesslog"
	"stageload/transform/logformat/scan"
)

// S3 reads Amazon S3's server access logs. AWS appends fields from time to time, so a line may
// stop anywhere after the user agent:
//
//	owner bucket [time] client requester id operation key "request" status error bytes size
//	    ms ms "referer" "agent" [version host_id ...] [extra]
//
// S3 escapes nothing between the quotes, and for its own actions logs a bare dash in their place.
func S3(r specs.InputFormat, zone *time.Location) (logformat.Format, error) {
	all := accesslog.Columns(0, []shards.Column{
		{Name: "bucket_owner", Type: accesslog.NameType},
		{Name: "bucket", Type: accesslog.NameType},
		{Name: "request_id", Type: accesslog.NameType},
		{Name: "operation", Type: accesslog.NameType},
		{Name: "object_key", Type: shards.PlainText},
		{Name: "error_code", Type: accesslog.NameType},
		{Name: "object_size", Type: accesslog.NumberType},
		{Name: "total_ms", Type: accesslog.NumberType},
		{Name: "turnaround_ms", Type: accesslog.NumberType},
		{Name: "version_id", Type: shards.PlainText},
		{Name: "host_id", Type: accesslog.NameType},
		{Name: "signature_version", Type: accesslog.NameType},
		{Name: "ssl_cipher", Type: accesslog.NameType},
		{Name: "authentication_type", Type: accesslog.NameType},
		{Name: "host", Type: shards.PlainText},
		{Name: "ssl_protocol", Type: accesslog.NameType},
		{Name: "access_point_arn", Type: shards.PlainText},
		{Name: "acl_required", Type: accesslog.NameType},
		{Name: "source_region", Type: accesslog.NameType},
	}...)
	return logformat.Format{Columns: all, NewParser: func() logformat.Parser {
		return &s3Parser{revision: r.Revision, record: make(logformat.Record, len(all)), clock: accesslog.NewClock(zone, accesslog.BracketLayouts[0])}
	}}, nil
}

const (
	s3Owner = accesslog.CommonCount + iota
	s3Bucket
	s3RequestID
	s3Operation
	s3Key
	s3Error
	s3Size
	s3TotalTime
	s3Turnaround
	s3Version
)

var (
	s3BeforeRequest = []int{accesslog.ColClient, accesslog.ColRemoteUser, s3RequestID, s3Operation, s3Key}
	s3AfterRequest  = []int{accesslog.ColStatus, s3Error, accesslog.ColBytes, s3Size, s3TotalTime, s3Turnaround}

	errNoBucket    = errors.New("the line does not start with a bucket's owner and name, and then the time")
	errNoS3Request = errors.New("the time is not followed by a client, requester, id, operation, key, request and status")
	errNoVersion   = errors.New("the referer, user agent and version are not all there; the line may be cut off")
)

type s3Parser struct {
	revision int
	record   logformat.Record
	clock    accesslog.Clock
}

func (p *s3Parser) Parse(line []byte) (logformat.Record, error) {
	r := p.record
	clear(r)
	before, logged, rest, err := accesslog.CutTime(line)
	if err != nil {
		return nil, err
	}
	owner, before := scan.CutWord(before)
	bucket, before := scan.CutWord(before)
	if len(bucket) == 0 || len(before) > 0 {
		return nil, errNoBucket
	}
	r[s3Owner], r[s3Bucket] = scan.OrNull(owner), scan.OrNull(bucket)
	if r[accesslog.ColTS], err = p.clock.Read(logged); err != nil {
		return nil, err
	}
	request, rest, ok := cutUnescaped(accesslog.SetWords(r, s3BeforeRequest, rest), accesslog.IsStatus)
	if !ok {
		return nil, errNoS3Request
	}
	accesslog.SetRequest(r, request)
	if r[accesslog.ColReferer], rest, ok = cutUnescaped(accesslog.SetWords(r, s3AfterRequest, rest), startsS3Field); !ok {
		return nil, errNoVersion
	}
	if n := len(rest); p.revision > 0 && (scan.IsDash(rest) || n > 1 && rest[0] == '"' && rest[n-1] == '"') { // from before versions
		r[accesslog.ColUserAgent], rest = scan.OrNull(bytes.TrimSuffix(bytes.TrimPrefix(rest, []byte(`"`)), []byte(`"`))), nil
	} else if r[accesslog.ColUserAgent], rest, ok = cutS3Agent(rest); !ok {
		return nil, errNoVersion
	}
	if _, _, _, err := accesslog.CutTime(r[accesslog.ColUserAgent]); err == nil && bytes.Contains(r[accesslog.ColUserAgent], []byte(`" `)) {
		return nil, accesslog.ErrRunOn
	}
	for column := s3Version; column < len(r) && len(rest) > 0; column++ {
		r[column], rest = scan.CutWord(rest)
		r[column] = scan.OrNull(r[column])
	}
	accesslog.SetExtra(r, rest)
	return r, nil
}

// cutUnescaped returns a first field that is a dash or in quotes. It ends at the first quote
// after which comes a word that can follow it.
func cutUnescaped(text []byte, follows func(word []byte) bool) (value, rest []byte, ok bool) {
	if len(text) == 0 || text[0] != '"' {
		dash, rest := scan.CutWord(text)
		next, _ := scan.CutWord(rest)
		return nil, rest, scan.IsDash(dash) && follows(next)
	}
	for end := 1; ; end++ {
		i := bytes.Index(text[end:], []byte(`" `))
		if i < 0 {
			return nil, nil, false
		}
		end += i
		if next, _ := scan.CutWord(text[end+2:]); follows(next) {
			return scan.OrNull(text[1:end]), text[end+2:], true
		}
	}
}

func startsS3Field(word []byte) bool { return scan.IsDash(word) || bytes.HasPrefix(word, []byte(`"`)) }

// cutS3Agent returns the user agent, which runs to the last quote: no later field has one.
func cutS3Agent(text []byte) (agent, rest []byte, ok bool) {
	if text[0] != '"' {
		_, rest = scan.CutWord(text)
		return nil, rest, len(rest) > 0
	}
	end := bytes.LastIndex(text, []byte(`" `))
	if end < 1 {
		return nil, nil, false
	}
	return scan.OrNull(text[1:end]), scan.SkipSpaces(text[end+2:]), true
}
