// Package pathfield reads fields from an input's path: the named groups of --from-path, Hive's
// key=value folders, and the file's name.
package pathfield

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"stageload/shards"
	"stageload/stage/ledger"
	"stageload/stage/specs"
)

const (
	// FileName is the field that has the last step of the path.
	FileName = "file_name"
	// PathPrefix before a name asks for the path's field, where the lines have one of that name too.
	PathPrefix = "path_"
	// LinePrefix before a name asks for the lines' field, where a group has taken its name.
	LinePrefix = "line_"
)

// Reader gives the values of some fields for any path. It is safe for concurrent use.
type Reader struct {
	pattern Pattern
	fault   error // of the pattern, which every path then has
	used    []string
	// known has the result of Values by URL, since a plan compares each path with many.
	known sync.Map
}

// NewReader returns a reader of the fields that a stage uses.
func NewReader(fields specs.PathFields) *Reader {
	pattern, err := Compile(fields.Pattern)
	return &Reader{pattern: pattern, fault: err, used: fields.Used}
}

// IsUsed reports whether there is any field to read.
func (r *Reader) IsUsed() bool { return len(r.used) > 0 }

// Values returns a value for each field, or the reason why a file at this URL cannot be loaded.
// The caller must not change the values.
func (r *Reader) Values(url string) ([]ledger.PathValue, error) {
	if r.fault != nil {
		return nil, fmt.Errorf("--from-path: %w", r.fault)
	}
	if !r.IsUsed() {
		return nil, nil
	}
	if values, ok := r.known.Load(url); ok {
		return values.([]ledger.PathValue), nil
	}
	values, err := r.read(url)
	if err == nil {
		r.known.Store(url, values)
	}
	return values, err
}

func (r *Reader) read(url string) (values []ledger.PathValue, err error) {
	for _, name := range r.used {
		value, err := r.value(url, name)
		if err != nil {
			return nil, err
		}
		if !utf8.ValidString(value.Text) {
			return nil, errors.New("a value in its path is not UTF-8; rename it")
		}
		values = append(values, value)
	}
	return values, nil
}

func (r *Reader) value(url, name string) (ledger.PathValue, error) {
	bare := strings.TrimPrefix(name, PathPrefix)
	for _, name := range []string{name, bare} {
		if r.pattern.HasGroup(name) {
			return r.pattern.value(url, name)
		}
		if strings.EqualFold(name, FileName) {
			return ledger.PathValue{Text: path.Base(url)}, nil
		}
		switch values := hiveValues(url, name); len(values) {
		case 0:
		case 1:
			return values[0], nil
		default:
			return ledger.PathValue{}, fmt.Errorf("its folders give %s as both %s and %s; choose one with a group in --from-path", name, quote(values[0]), quote(values[1]))
		}
	}
	return ledger.PathValue{}, fmt.Errorf("its path has no folder %s=VALUE, which the job reads; move it into one, or leave it out with --exclude", bare)
}

// Offers reports whether a path has a field without the help of a pattern.
func Offers(url, name string) bool {
	return slices.ContainsFunc([]string{name, strings.TrimPrefix(name, PathPrefix)}, func(name string) bool {
		return strings.EqualFold(name, FileName) || len(hiveValues(url, name)) > 0
	})
}

// Describe names the first field in which two lists of values differ, with both values.
func (r *Reader) Describe(values, others []ledger.PathValue) string {
	for i, name := range r.used {
		if values[i] != others[i] {
			return fmt.Sprintf("%s %s, not %s", name, quote(values[i]), quote(others[i]))
		}
	}
	return "the same values"
}

func quote(value ledger.PathValue) string {
	if value.IsNull {
		return "NULL"
	}
	return shards.Excerpt([]byte(value.Text))
}
