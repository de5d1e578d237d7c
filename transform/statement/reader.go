// Package statement reads the text of a LOAD DATA statement, and evaluates nothing. Its [Reader] also serves
// the few other statements that a client sends.
package statement

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// MaxBytes is the length of the longest statement.
const MaxBytes = 1 << 20

// The two ways in which a statement is refused.
var (
	ErrSyntax      = errors.New("the statement has a syntax error")
	ErrUnsupported = errors.New("stageload does not take this statement")
)

func syntaxError(text string, at int, problem string) error {
	place := "at its end"
	if at < len(text) {
		place = fmt.Sprintf("in line %d, near %.40q", 1+strings.Count(text[:at], "\n"), text[at:])
	}
	return fmt.Errorf("%w %s: %s", ErrSyntax, place, problem)
}

// Reader takes the tokens of a statement one by one. After its first error it has no more, so its caller need
// check only [Reader.Finish].
type Reader struct {
	scanner scanner
	next    Token
	// taken is the text of the tokens since it was last reset, with a space wherever they had a gap.
	taken    strings.Builder
	takenEnd int
	err      error
}

// NewReader returns a reader at the start of a statement.
func NewReader(text string) *Reader {
	r := &Reader{scanner: scanner{text: text}}
	if len(text) > MaxBytes {
		r.Refuse("it is longer than 1 MiB")
	}
	r.Take()
	return r
}

// Peek returns the next token without taking it.
func (r *Reader) Peek() Token { return r.next }

// Take takes the next token.
func (r *Reader) Take() Token {
	if r.err != nil {
		return Token{}
	}
	t := r.next
	// Two minuses that a space follows would start a comment.
	if r.taken.Len() > 0 && (t.start > r.takenEnd || strings.HasPrefix(r.scanner.text[max(t.start-1, 0):], "--")) {
		r.taken.WriteByte(' ')
	}
	r.taken.WriteString(r.scanner.text[t.start:t.end])
	r.takenEnd = t.end
	next, err := r.scanner.next()
	if r.next = next; err != nil {
		r.fail(err)
	}
	return t
}

// Spelling calls read, and returns the tokens that it has taken as they are written, less any comments.
func (r *Reader) Spelling(read func()) string {
	r.taken.Reset()
	read()
	return r.taken.String()
}

// IsAt reports whether the next token is one of some keywords or symbols, which are in upper case.
func (r *Reader) IsAt(choices ...string) bool {
	return (r.next.Kind == Word || r.next.Kind == Symbol) && slices.ContainsFunc(choices, r.next.spells)
}

// Accept takes the next token if it is one of some keywords or symbols.
func (r *Reader) Accept(choices ...string) bool {
	isAt := r.IsAt(choices...)
	if isAt {
		r.Take()
	}
	return isAt
}

// Expect takes some keywords or symbols, one after another.
func (r *Reader) Expect(sequence ...string) {
	for _, word := range sequence {
		if !r.Accept(word) {
			r.Lack(word)
		}
	}
}

// Name takes the name of a database, a table or a column.
func (r *Reader) Name() string {
	if r.next.Kind != Word && r.next.Kind != QuotedName || r.next.Value == "" {
		r.Lack("a name")
	}
	return r.Take().Value
}

// NameOrString takes a name that may be in any quotes, such as that of a character set.
func (r *Reader) NameOrString() string {
	if r.next.Kind == String {
		return r.Take().Value
	}
	return r.Name()
}

// Lack fails with a syntax error that says what should have come next.
func (r *Reader) Lack(what string) {
	r.fail(syntaxError(r.scanner.text, r.next.start, "expected "+what))
}

// Refuse fails for something that MySQL would take.
func (r *Reader) Refuse(format string, args ...any) {
	r.fail(fmt.Errorf("%w: %s", ErrUnsupported, fmt.Sprintf(format, args...)))
}

func (r *Reader) fail(err error) {
	if r.err == nil {
		r.err, r.next = err, Token{}
	}
}

// Finish returns the first error, or one for any text that is left.
func (r *Reader) Finish() error {
	for r.IsAt(";") {
		r.Take()
	}
	if r.next.Kind != End {
		r.Lack("the end of the statement")
	}
	return r.err
}
