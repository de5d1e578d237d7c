// Package parquettext is the text in which a Parquet file's rows go through the pipeline: a line for each row, with
// its values in the form of a chunk, under a header that names the columns. Rejects are kept and printed in that
// text, and a stage of Parquet files also loads a file of it.
package parquettext

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"stageload/shards"
	"stageload/stage/specs"
	"stageload/transform/logformat"
	"stageload/transform/logformat/tabular"
	"stageload/transform/pathfield"
)

const headerMark = "#parquet "

// Header describes a file, and the lines that are made of it.
type Header struct {
	// Columns are those that the lines have, and Unread names the file's others.
	Columns []Column `json:"columns"`
	Unread  []string `json:"unread,omitempty"`
	// Folders are the keys of the key=value folders that the file lies in.
	Folders []string `json:"folders,omitempty"`
}

// Column is a top-level column of a file.
type Column struct {
	Name string      `json:"name"`
	Type shards.Type `json:"type,omitzero"`
	// Fault says why its values cannot be read.
	Fault string `json:"fault,omitempty"`
}

// IsHeader reports whether a text starts with a header.
func IsHeader(text []byte) bool { return bytes.HasPrefix(text, []byte(headerMark+"{")) }

// Line returns the header as the first line of a text.
func (h Header) Line() ([]byte, error) {
	encoded, err := json.Marshal(h)
	return slices.Concat([]byte(headerMark), encoded, []byte{'\n'}), err
}

// ErrNotParquet is for a text that has no header.
const ErrNotParquet logformat.InputError = "it is not a Parquet file; copy it again, or leave it out with --exclude"

func parseHeader(text []byte) (h Header, err error) {
	line, _, _ := bytes.Cut(text, []byte{'\n'})
	if !IsHeader(line) || json.Unmarshal(line[len(headerMark):], &h) != nil {
		return h, ErrNotParquet
	}
	return h, nil
}

// match lays a stage's fields over all of the file's columns. Those that the lines have come first.
func (h Header) match(fields []string) tabular.Match {
	var names []string
	for _, c := range h.Columns {
		names = append(names, c.Name)
	}
	return tabular.NewMatch(append(names, h.Unread...), fields)
}

// Narrow returns the header of lines that have only some fields, and where h has each of its columns.
func (h Header) Narrow(fields []string) (narrow Header, positions []int) {
	m := h.match(fields)
	narrow.Folders = h.Folders
	for i, c := range h.Columns {
		if slices.Contains(m.Source, i) {
			narrow.Columns, positions = append(narrow.Columns, Column{Name: m.Names[i], Fault: c.Fault}), append(positions, i)
		} else {
			narrow.Unread = append(narrow.Unread, m.Names[i])
		}
	}
	return narrow, positions
}

// TypesOf returns the type of each field's column, or the zero Type if there is none.
func (h Header) TypesOf(fields []string) []shards.Type {
	types := make([]shards.Type, len(fields))
	for field, at := range h.match(fields).Source {
		if at >= 0 {
			types[field] = h.Columns[at].Type
		}
	}
	return types
}

// check refuses a file of which values would be lost, by the rules for a CSV file's header.
func (h Header) check(m tabular.Match, r specs.InputFormat) error {
	if !m.HasEnough() {
		return logformat.InputError(fmt.Sprintf("the file has %s, and hardly any of the columns %s; give it a stage of its own, or leave it out with --exclude",
			tabular.QuoteNames(m.Names), tabular.QuoteNames(m.Fields)))
	}
	if err := m.Check(r, "the file"); err != nil {
		return err
	}
	if keys := h.unreadFolders(m, r.Path); len(keys) > 0 && !r.Chosen {
		return logformat.InputError(fmt.Sprintf("its folders give %s, which the table lacks; list it with the others under columns: in the job file",
			tabular.QuoteNames(keys)))
	}
	return h.checkReadable(m)
}

// unreadFolders returns the keys that are neither columns of the file nor fields that the stage takes from paths.
func (h Header) unreadFolders(m tabular.Match, path specs.PathFields) []string {
	return slices.DeleteFunc(slices.Clone(h.Folders), func(key string) bool {
		return slices.ContainsFunc(slices.Concat(m.Names, path.Used), func(name string) bool {
			return shards.MatchesField(name, key) || shards.MatchesField(name, pathfield.PathPrefix+key)
		})
	})
}

func (h Header) checkReadable(m tabular.Match) error {
	for _, cell := range m.Source {
		switch {
		case cell >= len(h.Columns):
			return logformat.InputError(fmt.Sprintf("its lines lack %q, which the job has gained since they were printed; print them again", m.Names[cell]))
		case cell >= 0 && h.Columns[cell].Fault != "":
			return logformat.InputError(h.Columns[cell].Fault)
		}
	}
	return nil
}

// Infer takes the fields and their types from the header that starts a sample.
func Infer(r specs.InputFormat, sample []byte) (specs.InputFormat, error) {
	h, err := parseHeader(sample)
	if err != nil {
		return r, err
	}
	if r.Encoding != "" || r.Dialect != (specs.Dialect{Null: r.Dialect.Null}) || r.Wrapping.Wrapper != "" {
		return r, errors.New("it is a Parquet file, which has no character set, separators or wrapper to choose; leave out those settings")
	}
	if len(r.Fields) == 0 {
		r.Fields = h.match(nil).Names
	}
	m := h.match(r.Fields)
	if missing := m.Missing(); r.Chosen && len(missing) > 0 {
		return r, fmt.Errorf("the file lacks %s; it has %s; %w", tabular.QuoteNames(missing), tabular.QuoteNames(m.Names), tabular.ErrWrongSource)
	}
	r.ChoseAll, r.Schema = r.Chosen && len(m.Unknown()) == 0, nil
	for i, c := range h.Columns {
		if c.Type != (shards.Type{}) {
			r.Schema = append(r.Schema, shards.Column{Name: m.Names[i], Type: c.Type})
		}
	}
	return r, h.checkReadable(m)
}
