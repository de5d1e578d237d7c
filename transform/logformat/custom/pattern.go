package custom

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"stageload/shards"
	"stageload/stage/specs"
	"stageload/transform/logformat"
	"stageload/transform/logformat/accesslog"
	"stageload/transform/logformat/scan"
)

var errNoMatch = errors.New("the line does not match --pattern")

// Pattern reads lines with the user's regular expression. Each name of a group is a column: a
// common one if it has such a name, and else text.
func Pattern(r specs.InputFormat, zone *time.Location) (logformat.Format, error) {
	expression, err := regexp.Compile(r.Pattern)
	if err != nil {
		return logformat.Format{}, fmt.Errorf("--pattern is not in Go's syntax (RE2): %w", err)
	}
	var all []shards.Column
	groups := make([]int, expression.NumSubexp()+1)
	common := accesslog.Columns(6)
	for group, name := range expression.SubexpNames() {
		groups[group] = logformat.IndexOfColumn(all, name)
		if name == "" || groups[group] >= 0 {
			continue
		}
		column := shards.Column{Name: name, Type: shards.MediumText}
		if i := logformat.IndexOfColumn(common, name); i >= 0 {
			column = common[i]
		}
		groups[group], all = len(all), append(all, column)
	}
	if len(all) == 0 {
		return logformat.Format{}, errors.New(`--pattern has no named group; write each column like (?P<client>\S+)`)
	}
	layouts := slices.Concat(accesslog.BracketLayouts, []string{"2006/01/02 15:04:05", time.ANSIC, time.RFC1123Z, accesslog.UnixSeconds})
	return logformat.Format{Columns: all, NewParser: func() logformat.Parser {
		return &patternParser{
			expression: expression, groups: groups, ts: logformat.IndexOfColumn(all, "ts"),
			record: make(logformat.Record, len(all)), clock: accesslog.NewClock(zone, layouts...),
		}
	}}, nil
}

type patternParser struct {
	expression *regexp.Regexp
	groups     []int // each group's column, or -1
	ts         int   // likewise
	record     logformat.Record
	clock      accesslog.Clock
}

// Parse allocates once a line, as package regexp has no other way to return groups.
func (p *patternParser) Parse(line []byte) (_ logformat.Record, err error) {
	match := p.expression.FindSubmatchIndex(line)
	if match == nil {
		return nil, errNoMatch
	}
	clear(p.record)
	for group, column := range p.groups {
		if start, end := match[2*group], match[2*group+1]; column >= 0 && start >= 0 {
			p.record[column] = scan.OrNull(line[start:end])
		}
	}
	if p.ts >= 0 {
		if p.record[p.ts], err = p.clock.Read(p.record[p.ts]); err != nil {
			return nil, err
		}
	}
	return p.record, nil
}
