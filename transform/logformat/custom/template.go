// Package custom reads logs that the user describes, by a web server's format string or a regular expression.
package custom

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"stageload/shards"
	"stageload/stage/specs"
	"stageload/transform/logformat"
	"stageload/transform/logformat/accesslog"
	"stageload/transform/logformat/scan"
)

// Template reads the lines that an nginx log_format or an Apache LogFormat writes.
func Template(r specs.InputFormat, zone *time.Location) (logformat.Format, error) {
	t, err := compileTemplate(r.LogFormat)
	if err != nil {
		return logformat.Format{}, fmt.Errorf("--log-format: %w", err)
	}
	if last := &t.steps[len(t.steps)-1]; r.Revision > 0 && len(last.after) == 0 {
		last.endsAtSpace = last.role == accesslog.ColMethod || last.role == accesslog.ColProtocol ||
			last.role == roleNone && last.layout == "" && (last.list || last.typ == accesslog.NameType || last.known.CanBe != nil || last.name == "http_host")
	}
	return logformat.Format{Columns: t.columns[t.first:], IsEditable: true, NewParser: func() logformat.Parser {
		return &templateParser{compiledTemplate: t, record: make(logformat.Record, len(t.columns)), clock: accesslog.NewClock(zone, t.layout)}
	}}, nil
}

// compiledTemplate is a format string, ready to scan lines with.
type compiledTemplate struct {
	columns []shards.Column
	first   int    // the first column in use, which is ts unless no time is logged
	layout  string // of ts
	escapes bool
	prefix  []byte
	steps   []step
}

// step reads a variable and the text after it.
type step struct {
	variable        // with the role that it got
	column   int    // its own, or -1
	after    []byte // empty only at the end of the line
	within   int    // how often the value itself contains after
	last     bool
	known    scan.Variable // zero if its values have no known form
	// endsAtSpace is set for a last variable that has no spaces but those of a list. Fields appended later then go to extra.
	endsAtSpace bool
}

func compileTemplate(config string) (*compiledTemplate, error) {
	p, err := readPasted(config)
	if err != nil {
		return nil, err
	}
	tokens := nginxTokens(p.text)
	if p.apache {
		if tokens, err = apacheTokens(p.text); err != nil {
			return nil, err
		}
	}
	if len(tokens) == 1 {
		return nil, errors.New("it has no variable like $remote_addr or %h; put it in single quotes, so that the shell leaves it alone")
	}
	t := &compiledTemplate{columns: accesslog.Columns(0), first: accesslog.ColTS + 1, escapes: p.escapes, prefix: []byte(tokens[0].after)}
	tokens = joinAdjacent(tokens[1:])
	shareRoles(tokens)
	for _, token := range tokens {
		t.add(token)
	}
	t.steps[len(t.steps)-1].last = true
	return t, nil
}

// joinAdjacent makes one of the variables that nothing separates, such as $host$request_uri.
func joinAdjacent(tokens []token) []token {
	joined := tokens[:1]
	for _, next := range tokens[1:] {
		last := &joined[len(joined)-1]
		if last.after != "" {
			joined = append(joined, next)
			continue
		}
		both := variable{name: last.name + "_" + next.name, typ: shards.MediumText, role: roleNone, fallback: true}
		for _, part := range [...]role{last.role, next.role} {
			if part == accesslog.ColURL || part == rolePath {
				both.role = accesslog.ColURL
			}
		}
		*last = token{both, next.after}
	}
	return joined
}

// shareRoles leaves each role to one variable: the request, else the first that is no fallback,
// else the first.
func shareRoles(tokens []token) {
	rank := func(t *token) int {
		switch {
		case t.role == roleRequest:
			return 0
		case t.role == roleQuery:
			return 3
		case t.fallback:
			return 2
		default:
			return 1
		}
	}
	var ranked []*token
	for i := range tokens {
		ranked = append(ranked, &tokens[i])
	}
	slices.SortStableFunc(ranked, func(a, b *token) int { return rank(a) - rank(b) })
	var taken []role
	for _, t := range ranked {
		switch {
		case slices.Contains(taken, t.role), t.role == roleQuery && !hasRole(tokens, rolePath):
			t.role = roleNone
		case t.role == roleRequest:
			taken = append(taken, roleRequest, accesslog.ColMethod, accesslog.ColURL, rolePath, accesslog.ColProtocol)
		case t.role == accesslog.ColURL || t.role == rolePath:
			taken = append(taken, accesslog.ColURL, rolePath)
		default:
			taken = append(taken, t.role)
		}
	}
}

func hasRole(tokens []token, r role) bool {
	return slices.ContainsFunc(tokens, func(t token) bool { return t.role == r })
}

func (t *compiledTemplate) add(token token) {
	s := step{variable: token.variable, column: -1, after: []byte(token.after), known: scan.Variables[token.name]}
	switch {
	case token.after == "":
	case s.layout != "":
		s.within = strings.Count(accesslog.ExampleTime(s.layout), token.after)
	case s.name == "request":
		s.within = strings.Count("GET / HTTP/1.1", token.after)
	}
	if s.role == accesslog.ColTS {
		t.first, t.layout, t.columns[accesslog.ColTS].Type = accesslog.ColTS, s.layout, shards.DateTimeOf(s.fraction)
	}
	if s.role == roleNone || s.list { // the client is only the first of a list
		s.column = len(t.columns)
		t.columns = append(t.columns, shards.Column{Name: t.freeName(s.name), Type: s.typ})
	}
	t.steps = append(t.steps, s)
}

// freeName returns a column name that is not in use, and short enough for MySQL.
func (t *compiledTemplate) freeName(name string) string {
	const longest = 60
	stem := name[:min(len(name), longest)]
	name = stem
	for n := 2; name == shards.IDColumn.Name || logformat.IndexOfColumn(t.columns, name) >= 0; n++ {
		name = stem + "_" + strconv.Itoa(n)
	}
	return name
}
