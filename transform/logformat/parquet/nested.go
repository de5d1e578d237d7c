package parquet

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"

	"stageload/shards"
	"stageload/stage/chunk"
	"stageload/transform/jsonstring"
	"stageload/transform/logformat"
	"stageload/transform/logformat/parquet/page"
	"stageload/transform/logformat/parquet/value"
)

const (
	maxJSONDepth = 31 // MariaDB's limit
	// maxDocument is well above the longest row, so that a document which is merely too long is one reject.
	maxDocument = 4 * logformat.MaxLine
)

var (
	errLevels       = errors.New("the columns of a nested value do not fit together")
	errLongDocument = errors.New("a value of more than 64 MiB")
)

// mysqlType is LONGTEXT for a nested field whose documents MySQL's JSON might change or refuse.
func (n *node) mysqlType() shards.Type {
	switch {
	case n.shape == primitive:
		return n.leaf.MySQL
	case n.fitsJSON(maxJSONDepth):
		return shards.Type{Kind: shards.JSON}
	default:
		return shards.Type{Kind: shards.Text, Size: 4}
	}
}

func (n *node) fitsJSON(depth int) bool {
	for _, child := range n.children {
		if depth == 0 || !child.fitsJSON(depth-1) {
			return false
		}
	}
	return n.leaf.JSON != value.LongNumber
}

// assembler puts the values of a nested field together as JSON, from the entries of its columns.
type assembler struct {
	root    *node
	columns []*page.Reader
	text    []byte
	key     []byte
	leaf    []byte
}

// appendNext appends the field's value in the next row, in the form of a chunk.
func (a *assembler) appendNext(dst []byte) ([]byte, error) {
	a.text = a.text[:0]
	err := a.append(a.root, 0)
	if string(a.text) == "null" {
		return append(dst, chunk.Null...), err
	}
	return chunk.AppendField(dst, a.text), err
}

func (a *assembler) columnsOf(n *node) []*page.Reader {
	return a.columns[n.first-a.root.first : n.end-a.root.first]
}

// append adds a node's next value, whose first entry in each column must have a given repetition level.
func (a *assembler) append(n *node, repetition uint8) error {
	first := a.columnsOf(n)[0]
	found, definition, err := first.Levels()
	switch {
	case err != nil:
		return err
	case found != repetition || definition < n.parent:
		return errLevels
	case len(a.text) > maxDocument:
		return errLongDocument
	case definition < n.defined:
		a.text = append(a.text, "null"...)
		return a.skip(n, repetition, definition)
	case n.shape == primitive:
		if a.leaf, err = first.AppendNext(a.leaf[:0], ""); err == nil {
			a.text = appendPrimitive(a.text, a.leaf, n.leaf.JSON)
		}
		return err
	}
	brackets := "{}"
	if n.shape == list {
		brackets = "[]"
	}
	a.text = append(a.text, brackets[0])
	switch {
	case n.shape == object:
		err = a.appendMembers(n, repetition)
	case definition == n.defined:
		err = a.skip(n, repetition, definition)
	default:
		err = a.appendItems(n, repetition)
	}
	a.text = append(a.text, brackets[1])
	return err
}

// skip reads past the one entry that each column has for a value that is NULL or empty.
func (a *assembler) skip(n *node, repetition, definition uint8) error {
	for _, column := range a.columnsOf(n) {
		foundRepetition, foundDefinition, err := column.Levels()
		if err != nil {
			return err
		}
		if foundRepetition != repetition || foundDefinition != definition {
			return errLevels
		}
		if _, err := column.AppendNext(nil, ""); err != nil {
			return err
		}
	}
	return nil
}

func (a *assembler) appendMembers(n *node, repetition uint8) error {
	for i, member := range n.children {
		if i > 0 {
			a.text = append(a.text, ',')
		}
		a.key = append(a.key[:0], member.name...)
		a.text = append(appendString(a.text, a.key), ':')
		if err := a.append(member, repetition); err != nil {
			return err
		}
	}
	return nil
}

func (a *assembler) appendItems(n *node, repetition uint8) error {
	for ; ; repetition = n.repetition {
		if n.shape == mapping {
			if err := a.appendKey(n.children[0], repetition); err != nil {
				return err
			}
		}
		if err := a.append(n.children[len(n.children)-1], repetition); err != nil {
			return err
		}
		following, _, err := a.columnsOf(n)[0].Levels()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil || following < n.repetition {
			return err
		}
		a.text = append(a.text, ',')
	}
}

// appendKey makes a string of a map's key, if it is none.
func (a *assembler) appendKey(key *node, repetition uint8) error {
	start := len(a.text)
	if err := a.append(key, repetition); err != nil {
		return err
	}
	if len(a.text) > maxDocument {
		return errLongDocument
	}
	if a.text[start] != '"' {
		a.key = append(a.key[:0], a.text[start:]...)
		a.text = appendString(a.text[:start], a.key)
	}
	a.text = append(a.text, ':')
	return nil
}

func appendPrimitive(dst, text []byte, form value.Form) []byte {
	switch {
	case form == value.Boolean && text[0] == '1':
		return append(dst, "true"...)
	case form == value.Boolean:
		return append(dst, "false"...)
	case form == value.Base64:
		return append(base64.StdEncoding.AppendEncode(append(dst, '"'), text), '"')
	case form == value.Number,
		form == value.LongNumber && text[len(text)-1] <= '9', // NaN and Infinity can only be strings
		form == value.Document && json.Valid(text):
		return append(dst, text...)
	default:
		return appendString(dst, text)
	}
}

func appendString(dst, text []byte) []byte {
	return append(jsonstring.AppendEncoded(append(dst, '"'), text), '"')
}
