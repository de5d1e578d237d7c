package aws

import (
	"errors"
	"time"

	"stageload/shards"
	"stageload/stage/specs"
	"stageload/transform/logformat"
	"stageload/transform/logformat/accesslog"
	"stageload/transform/logformat/scan"
)

// ALB reads the lines of AWS's Application Load Balancer: the type of request, the fields of a
// Classic one, and then more. AWS appends fields from time to time, so a line may stop early.
func ALB(_ specs.InputFormat, zone *time.Location) (logformat.Format, error) {
	all := append(elbColumns(), []shards.Column{
		{Name: "type", Type: accesslog.NameType},
		{Name: "target_group_arn", Type: accesslog.NameType},
		{Name: "trace_id", Type: shards.PlainText},
		{Name: "domain_name", Type: shards.PlainText},
		{Name: "chosen_cert_arn", Type: accesslog.NameType},
		{Name: "matched_rule_priority", Type: accesslog.NumberType},
		{Name: "request_creation_time", Type: shards.DateTimeOf(6)},
		{Name: "actions_executed", Type: accesslog.NameType},
		{Name: "redirect_url", Type: shards.MediumText},
		{Name: "error_reason", Type: accesslog.NameType},
		{Name: "target_list", Type: shards.PlainText},
		{Name: "target_status_list", Type: shards.PlainText},
		{Name: "classification", Type: accesslog.NameType},
		{Name: "classification_reason", Type: accesslog.NameType},
		{Name: "conn_trace_id", Type: accesslog.NameType},
		{Name: "transformed_host", Type: shards.PlainText},
		{Name: "transformed_uri", Type: shards.MediumText},
		{Name: "request_transform_status", Type: accesslog.NameType},
	}...)
	return logformat.Format{Columns: all, NewParser: func() logformat.Parser {
		return &albParser{elb: newELBParser(len(all), zone), created: accesslog.NewClock(zone, time.RFC3339)}
	}}, nil
}

const (
	albType = elbCount + iota
	albTargetGroup
	_
	_
	_
	_
	albCreated
)

var errNoTargetGroup = errors.New("the line ends before the target group; it may be cut off")

type albParser struct {
	elb     *elbParser
	created accesslog.Clock
}

func (p *albParser) Parse(line []byte) (logformat.Record, error) {
	kind, rest := scan.CutWord(line)
	rest, err := p.elb.parseKnown(rest)
	if err != nil {
		return nil, err
	}
	if len(rest) == 0 {
		return nil, errNoTargetGroup
	}
	r := p.elb.record
	r[albType] = kind
	for column := albTargetGroup; column < len(r); column++ {
		if r[column], rest, err = p.elb.cutField(rest); err != nil {
			return nil, err
		}
	}
	if r[albCreated] != nil {
		if r[albCreated], err = p.created.Read(r[albCreated]); err != nil {
			return nil, err
		}
	}
	accesslog.SetExtra(r, rest)
	return r, nil
}
