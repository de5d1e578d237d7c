package jsonlines

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"stageload/stage/specs"
	"stageload/transform/logformat"
	"stageload/transform/logformat/jsonscan"
	"stageload/transform/logformat/tabular"
)

const (
	// maxJSONFields keeps a row of text columns within InnoDB's half page, where each may take 41
	// bytes. Further keys go to the rest.
	maxJSONFields = 150
	// maxJSONPath is how many keys deep a field is looked for.
	maxJSONPath = 8
	// maxJSONKeys is how many paths are gathered from a sample.
	maxJSONKeys = 2000
)

// Infer takes the fields from the keys in a sample.
func Infer(r specs.InputFormat, sample []byte) (specs.InputFormat, error) {
	keys := jsonKeys{hasValue: map[string]bool{}}
	var objects int
	var fault error
	for line := range bytes.Lines(sample) {
		line = logformat.Trim(line)
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		if err := checkJSONLayout(line); err != nil && objects == 0 && fault == nil {
			return r, err
		}
		if err := keys.addLine(line); err != nil {
			fault = cmp.Or(fault, err)
		} else {
			objects++
		}
	}
	switch {
	case len(r.Fields) > 0:
		_, hasOthers, err := compareSample(r, sample)
		r.ChoseAll = r.Chosen && !hasOthers
		return r, cmp.Or(err, keys.check(r.Fields))
	case fault != nil && objects == 0:
		return r, fmt.Errorf("no line at the start is a JSON object (%w); check --format", cmp.Or(tabular.EncodingFault(logformat.Trim(sample)), fault))
	case objects == 0:
		return r, errors.New("there is no object yet to take the columns from; wait for one, or list them under columns: in the job file")
	default:
		r.Fields = keys.fields()
	}
	return r, nil
}

// compareSample reads a sample, and returns the fields that no object has, and whether any has a key
// that is no field.
func compareSample(r specs.InputFormat, sample []byte) (absent []string, hasOthers bool, err error) {
	format, err := Format(r, nil)
	if err != nil {
		return nil, false, err
	}
	p, _ := format.NewParser().(*jsonParser)
	present, objects := make([]bool, len(p.seen)), 0
	for line := range bytes.Lines(sample) {
		if _, err := p.Parse(logformat.Trim(line)); err == nil {
			objects++
			hasOthers = hasOthers || len(p.rest) > 0
			for i, seen := range p.seen {
				present[i] = present[i] || seen
			}
		}
	}
	for i, field := range r.Fields {
		if !present[i] && field != restField && objects > 0 {
			absent = append(absent, field)
		}
	}
	return absent, hasOthers, nil
}

// CheckKeys refuses the source of a column if no object in a sample of JSON has that key. It may
// be rare, or else misspelled and NULL in every row. Known fields are exempt.
func CheckKeys(r specs.InputFormat, known []string, sample []byte) error {
	if r.Format != "json" || !r.Chosen {
		return nil
	}
	absent, _, err := compareSample(r, sample)
	absent = slices.DeleteFunc(absent, func(field string) bool { return slices.Contains(known, field) })
	if len(absent) == 0 {
		return err
	}
	return fmt.Errorf("no object at the start has %s; %w; or if that key is only rare, add --fields %s",
		tabular.QuoteNames(absent), tabular.ErrWrongSource, logformat.ShellWord(strings.Join(r.Fields, ",")))
}

// jsonKeys gathers the paths of values, in the order in which they first come.
type jsonKeys struct {
	scan     jsonscan.Scanner
	paths    []string
	hasValue map[string]bool // other than null
}

func (k *jsonKeys) addLine(line []byte) error {
	k.scan.Reset(line)
	if k.scan.Peek() != '{' {
		k.scan.Fail("an object")
	}
	k.scan.Raw()
	if err := k.scan.End(); err != nil {
		return err
	}
	k.scan.Reset(line)
	k.addObject("", 1)
	return nil
}

func (k *jsonKeys) addObject(parent string, depth int) (members int) {
	for key, ok := k.scan.FirstKey(); ok; key, ok = k.scan.NextKey() {
		members++
		if len(parent)+len(key) > tabular.MaxFieldName {
			k.scan.Raw()
			continue
		}
		path, hasValue := parent+string(key), false
		if k.scan.Peek() != '{' || depth == maxJSONPath {
			hasValue = k.scan.Value() != nil
		} else if k.addObject(path+".", depth+1) > 0 {
			continue
		}
		if _, known := k.hasValue[path]; !known {
			if len(k.paths) == maxJSONKeys {
				continue
			}
			k.paths = append(k.paths, path)
		}
		k.hasValue[path] = k.hasValue[path] || hasValue
	}
	return members
}

// check refuses a field that the sample has only in another spelling, and fields of which it has
// none. Any one key may be too rare to be in a sample.
func (k *jsonKeys) check(fields []string) error {
	if len(k.paths) == maxJSONKeys {
		return nil // the field may be among those that were not gathered
	}
	anySeen := len(k.paths) == 0
	for _, field := range fields {
		key := strings.TrimPrefix(field, ".")
		if field == restField || slices.ContainsFunc(k.paths, func(path string) bool { return path == key || strings.HasPrefix(path, key+".") }) {
			anySeen = true
		} else if i := slices.IndexFunc(k.paths, func(path string) bool { return tabular.ColumnNameOf(path) == tabular.ColumnNameOf(field) }); i >= 0 {
			return fmt.Errorf("the objects have no key %q, but have %q; %w", field, k.paths[i], tabular.ErrWrongSource)
		}
	}
	if !anySeen {
		return fmt.Errorf("the objects have none of the keys %s, but have %s; %w", tabular.QuoteNames(fields), tabular.QuoteNames(k.paths), tabular.ErrWrongSource)
	}
	return nil
}

// fields leaves out an object that is sometimes null or empty, and keys that cannot be named.
func (k *jsonKeys) fields() (fields []string) {
	for _, path := range k.paths {
		isWithin := func(other string) bool { return strings.HasPrefix(other, path+".") }
		switch {
		case len(fields) == maxJSONFields:
			return fields
		case path == "" || path == restKey || !utf8.ValidString(path):
		case !k.hasValue[path] && slices.ContainsFunc(k.paths, isWithin):
		case path == restField:
			fields = append(fields, restKey)
		default:
			fields = append(fields, path)
		}
	}
	return fields
}
