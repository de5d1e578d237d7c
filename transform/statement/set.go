package statement

import (
	"slices"
	"strings"
	"unicode/utf8"

	"stageload/shards"
)

// Assignment is one of those after SET.
type Assignment struct {
	Column string
	Value  Expression
	// Text is the value as it is written.
	Text string
}

// ParseSet reads the assignments that would follow SET. An empty text has none.
func ParseSet(text string) ([]Assignment, error) {
	if text == "" {
		return nil, nil
	}
	r := NewReader(text)
	set := r.assignments()
	return set, r.Finish()
}

// FormatSet returns the text from which ParseSet reads some assignments.
func FormatSet(set []Assignment) string {
	texts := make([]string, len(set))
	for i, a := range set {
		texts[i] = shards.Quote(a.Column) + " = " + a.Text
	}
	return strings.Join(texts, ", ")
}

// Fields returns the columns and variables that an expression reads, other than as arguments of some functions.
func (e Expression) Fields(except ...string) (fields []string) {
	switch {
	case e.Kind == Field:
		return []string{e.Text}
	case e.Kind == Call && !slices.Contains(except, e.Text):
		for _, arg := range e.Args {
			fields = append(fields, arg.Fields(except...)...)
		}
	}
	return fields
}

// WithAssigned returns some fields, and after them the other columns that get a value from SET.
func WithAssigned(fields []string, set []Assignment) []string {
	fields = slices.Clip(fields)
	isListed := map[string]bool{}
	for _, field := range fields {
		isListed[strings.ToLower(field)] = true
	}
	for _, a := range set {
		if name := strings.ToLower(a.Column); !isListed[name] {
			fields, isListed[name] = append(fields, a.Column), true
		}
	}
	return fields
}

func (r *Reader) assignments() (set []Assignment) {
	for more := true; more; more = r.Accept(",") {
		a := Assignment{Column: r.column()}
		if !r.Accept("=", ":=") {
			r.Lack("=")
		}
		a.Text = r.Spelling(func() { a.Value = r.value() })
		if !utf8.ValidString(a.Text) {
			r.Refuse("the value for %.64q is not UTF-8; write bytes as in x'FF'", a.Column)
		}
		set = append(set, a)
		r.limit(len(set), "assignments")
	}
	return set
}

func (r *Reader) value() Expression {
	if r.Accept("DEFAULT") {
		if r.IsAt("(") {
			r.refuseName("DEFAULT()")
		}
		return Expression{Kind: DefaultValue}
	}
	return r.expression(0)
}
