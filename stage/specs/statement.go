package specs

import "strings"

// Statement is what a LOAD DATA statement says of its file, beside the dialect and the fields.
type Statement struct {
	// Charset is MySQL's name for the character set of the fields, other than those of binary columns.
	Charset string `json:"charset,omitempty"`
	// Collation is that by which Set compares text, or "" if it is not known.
	Collation string `json:"collation,omitempty"`
	// Set is the assignments that follow SET.
	Set string `json:"set,omitempty"`
}

// VariableMark starts the name of a field that is a variable.
const VariableMark = "@"

// IsVariable reports whether a field is there only for Set to read, or to be left out.
func (s Statement) IsVariable(field string) bool {
	return s != Statement{} && strings.HasPrefix(field, VariableMark)
}

// IsUTF8 reports whether the fields' bytes are taken as they are, and so must be UTF-8 for a column of text.
func (s Statement) IsUTF8() bool {
	return s.Charset == "" || s.Charset == "binary" || s.Charset == "ascii" || strings.HasPrefix(s.Charset, "utf8")
}
