package webserver

import (
	"bytes"
	"errors"
	"time"

	"stageload/stage/specs"
	"stageload/transform/logformat"
	"stageload/transform/logformat/scan"
)

// CaddyConsole reads the console form of Caddy's access log, which has tabs between these fields:
//
//	time level logger message {the rest of the JSON form}
func CaddyConsole(_ specs.InputFormat, zone *time.Location) (logformat.Format, error) {
	all := caddyColumns()
	return logformat.Format{Columns: all, NewParser: func() logformat.Parser { return consoleParser{newCaddyParser(len(all), zone)} }}, nil
}

var errNotConsole = errors.New("the line does not have a time, level, logger, message and JSON object with tabs between, " +
	"so it is no entry of Caddy's access log")

type consoleParser struct{ caddy *caddyParser }

func (p consoleParser) Parse(line []byte) (logformat.Record, error) {
	r := p.caddy.record
	clear(r)
	for _, column := range [...]int{caddyLoggedTS, caddyLevel, caddyLogger, caddyMessage} {
		var found bool
		if r[column], line, found = bytes.Cut(line, []byte("\t")); !found {
			return nil, errNotConsole
		}
	}
	r[caddyLevel] = bytes.TrimSuffix(scan.SkipColours(r[caddyLevel]), []byte("\x1b[0m"))
	return p.caddy.parseObject(line)
}

func (p consoleParser) Review(line []byte, err error) error { return p.caddy.Review(line, err) }
