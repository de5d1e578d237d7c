// Package jsonlines reads files with one JSON object on each line.
package jsonlines

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"stageload/stage/specs"
	"stageload/transform/jsonstring"
	"stageload/transform/logformat"
	"stageload/transform/logformat/jsonscan"
	"stageload/transform/logformat/tabular"
)

const (
	// restField holds the keys that are no field. A top-level key of that name is the field
	// restKey.
	restField = "extra"
	restKey   = ".extra"

	// afterFirstLine is the state once the first line has shown how the input is laid out.
	afterFirstLine = "lines"
)

const (
	errJSONArray  logformat.InputError = "the file is a JSON array, not one object per line; convert it with jq -c '.[]'"
	errPrettyJSON logformat.InputError = "the JSON is pretty-printed, not one object per line; convert it with jq -c ."
)

// Format is the format that has an object on each line.
func Format(r specs.InputFormat, _ *time.Location) (logformat.Format, error) {
	if r.Dialect != (specs.Dialect{Null: r.Dialect.Null, NoHeader: r.Dialect.NoHeader}) {
		return logformat.Format{}, errors.New("the options of LOAD DATA are for csv, tsv and mysql; leave them out for json")
	}
	fields := r.Fields
	if !slices.Contains(fields, restField) {
		fields = slices.Concat(fields, []string{restField})
	}
	paths := newJSONPaths(fields)
	rest := slices.Index(fields, restField)
	format := tabular.Format(fields, func() logformat.Parser {
		return &jsonParser{
			paths: maps.Clone(paths), restAt: rest, refusesRest: r.ChoseAll && !slices.Contains(r.Fields, restField),
			fields: fields, revision: r.Revision,
			record: make(logformat.Record, len(fields)), seen: make([]bool, len(fields)),
		}
	})
	format.IsTabularLog = r.Revision > 0 && isAccessLog(fields)
	// The column of the rest keeps its name, whichever key came first to it.
	if i := slices.IndexFunc(fields, func(field string) bool { return tabular.ColumnNameOf(field) == restField }); i != rest {
		format.Columns[i], format.Columns[rest] = format.Columns[rest], format.Columns[i]
	}
	return format, nil
}

// isAccessLog knows the names of nginx's variables. With escape=json it logs what a client sent
// byte for byte, also a TLS handshake in place of a request.
func isAccessLog(fields []string) bool {
	has := func(name string) bool { return slices.Contains(fields, name) }
	// A request and a status alone may as well be a help desk's.
	ownNames := []string{"request_uri", "request_method", "remote_addr", "time_local", "time_iso8601", "body_bytes_sent", "http_user_agent"}
	return has("status") && slices.ContainsFunc(ownNames, has)
}

// jsonPath says what is wanted of the value at a path of keys.
type jsonPath struct {
	fields   []int // that take it
	isParent bool  // some field lies within it
}

func newJSONPaths(fields []string) map[string]jsonPath {
	paths := map[string]jsonPath{}
	for i, field := range fields {
		switch field {
		case restField:
			continue
		case restKey:
			field = restField
		}
		paths[field] = jsonPath{append(paths[field].fields, i), paths[field].isParent}
		for end := range len(field) {
			parent := field[:end]
			if field[end] == '.' {
				paths[parent] = jsonPath{paths[parent].fields, true}
			}
		}
	}
	return paths
}

type jsonParser struct {
	tabular.Unread
	paths       map[string]jsonPath // also those of the unread fields
	fields      []string
	revision    int
	restAt      int
	refusesRest bool // no column takes it, and nobody has said to leave it out
	state       string

	scan     jsonscan.Scanner
	record   logformat.Record
	seen     []bool // by field
	path     []byte
	rest     []byte // the object of other keys, not yet closed
	standard []byte // arrays and objects, respelled
}

func (p *jsonParser) State() string         { return p.state }
func (p *jsonParser) SetState(state string) { p.state = state }
func (p *jsonParser) MayChange([]byte) bool { return p.state == "" }

func (p *jsonParser) Lacks(field int) bool {
	return field < len(p.seen) && field != p.restAt && !p.seen[field]
}

func (p *jsonParser) Parse(line []byte) (logformat.Record, error) {
	if p.state == "" {
		if err := checkJSONLayout(line); err != nil {
			return nil, err
		}
		p.state = afterFirstLine
	}
	clear(p.record)
	clear(p.seen)
	p.path, p.rest, p.standard = p.path[:0], p.rest[:0], p.standard[:0]
	p.scan.Reset(line)
	p.object(true)
	if len(p.rest) > p.restLimit() {
		p.rest = jsonstring.AppendStandard(p.rest[:0], bytes.TrimSpace(line))
		p.record[p.restAt] = p.rest
	} else if len(p.rest) > 0 {
		p.rest[0] = '{'
		p.rest = append(p.rest, '}')
		p.record[p.restAt] = p.rest
	}
	return p.record, p.scan.End()
}

// restLimit is the length past which the whole line takes the place of the rest. Each key there
// repeats its parent's path, so the rest could outgrow its line a thousand times.
func (p *jsonParser) restLimit() int {
	if p.revision == 0 {
		return logformat.MaxLine
	}
	return min(4*len(p.scan.Text), logformat.MaxLine)
}

func (p *jsonParser) Review(_ []byte, err error) error {
	if err != nil || !p.refusesRest || len(p.rest) == 0 {
		return err
	}
	p.scan.Reset(p.rest)
	for key, ok := p.scan.FirstKey(); ok; key, ok = p.scan.NextKey() {
		if p.scan.Value() != nil {
			return logformat.InputError(fmt.Sprintf("the key %.64q is new or comes twice, and no column takes it; under columns: in the job file "+
				"add one for it, or a column named extra for all such keys; or to leave them out add --fields %s",
				key, logformat.ShellWord(strings.Join(p.fields, ","))))
		}
	}
	return nil
}

// checkJSONLayout knows from its first line a document that is not one object per line. Some of
// its inner lines might pass for rows.
func checkJSONLayout(line []byte) error {
	line = bytes.TrimSpace(line)
	if inner, isArray := bytes.CutPrefix(line, []byte("[")); isArray {
		inner = bytes.TrimSpace(inner)
		if len(inner) == 0 || bytes.ContainsAny(inner[:1], `{[]"`) {
			return errJSONArray
		}
	}
	if bytes.HasPrefix(line, []byte("{")) && bytes.ContainsAny(line[len(line)-1:], "{[,") {
		return errPrettyJSON
	}
	return nil
}

// object reads the members of the object at p.path. With keep, those that no field takes go to
// the rest, as does a key that comes a second time.
func (p *jsonParser) object(keep bool) {
	parent := len(p.path)
	for key, ok := p.scan.FirstKey(); ok; key, ok = p.scan.NextKey() {
		p.path = append(p.path[:parent], key...)
		wanted, known := p.paths[string(p.path)]
		if keep && !known && p.HasRoomFor(len(p.path)) {
			p.paths[string(p.path)] = jsonPath{}
			p.Add(string(p.path))
		}
		first, start := p.scan.Peek(), p.scan.At
		taken := len(wanted.fields) > 0 && !p.seen[wanted.fields[0]]
		switch {
		case taken:
			p.take(wanted.fields, first)
		case wanted.isParent && first == '{':
		case keep && (first != 'n' || !wanted.isParent):
			p.keep()
		default:
			p.scan.Raw()
		}
		if wanted.isParent && first == '{' && p.scan.Wanted == "" {
			p.path, p.scan.At = append(p.path, '.'), start
			p.object(keep && !taken)
		}
	}
}

func (p *jsonParser) take(fields []int, first byte) {
	value := p.scan.Value()
	if first == '{' || first == '[' {
		start := len(p.standard)
		p.standard = jsonstring.AppendStandard(p.standard, value)
		value = p.standard[start:]
	}
	for _, field := range fields {
		p.record[field], p.seen[field] = value, true
	}
}

func (p *jsonParser) keep() {
	if len(p.rest) > p.restLimit() {
		p.scan.Raw()
		return
	}
	p.rest = jsonstring.AppendEncoded(append(p.rest, `,"`...), p.path)
	p.rest = jsonstring.AppendStandard(append(p.rest, `":`...), p.scan.Raw())
}
