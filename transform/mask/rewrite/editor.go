// Package rewrite finds addresses, parameters and words in text, however they are percent-encoded or escaped
// there, and replaces them. It leaves all other bytes as they are, and JSON valid.
package rewrite

import (
	"bytes"
	"sort"

	"stageload/transform/ascii"
	"stageload/transform/jsonstring"
	"stageload/transform/shape/funcs/urltext"
)

// Editor rewrites one value at a time. It is for one goroutine, and allocates only to grow. Each method
// returns the value itself if it changes nothing, and otherwise text that is valid until Reset.
type Editor struct {
	source  []byte
	text    []byte // the source, with its escapes decoded
	escapes []escape
	isJSON  bool

	decoded []byte // backs text
	out     []byte // all results since Reset
	start   int    // of the result at hand in out
	done    int    // how much of text that result stands for

	sought    []spelled
	spellings []byte // backs their text
	usual     []byte // one of them in its usual spelling
}

// escape is a part of the source that stands for text[start:end].
type escape struct {
	start, end int
	sourceEnd  int
	isPercent  bool
}

// Reset frees the results so far.
func (e *Editor) Reset() { e.out = e.out[:0] }

func (e *Editor) openAsWritten(source []byte) {
	e.source, e.text, e.escapes, e.start, e.done = source, source, e.escapes[:0], len(e.out), 0
	e.isJSON = startsAsJSON(source)
}

func (e *Editor) open(source []byte) { e.openDecoding(source, `%\`) }

// openDecoding decodes the escapes that start with some marks, of which the last is a backslash.
func (e *Editor) openDecoding(source []byte, marks string) {
	e.openAsWritten(source)
	// Elsewhere a backslash is itself, as in CORP\nick.
	hasBackslashes := bytes.IndexByte(source, '\\') >= 0 &&
		(e.isJSON || bytes.Contains(source, []byte(`\"`)) || bytes.Contains(source, []byte(`\u00`)))
	if !hasBackslashes {
		marks = marks[:len(marks)-1]
	}
	if !bytes.ContainsAny(source, marks) {
		return
	}
	e.decoded = e.decoded[:0]
	at := 0
	for next := bytes.IndexAny(source, marks); next >= 0; next = bytes.IndexAny(source[at:], marks) {
		e.decoded = append(e.decoded, source[at:at+next]...)
		at += next
		x := escape{start: len(e.decoded)}
		var size int
		if source[at] == '\\' {
			e.decoded, size = jsonstring.AppendEscape(e.decoded, source[at:])
		} else {
			var c byte
			c, size = urltext.Unpercent(source[at:], urltext.Deepest)
			e.decoded, x.isPercent = append(e.decoded, c), size > 1
		}
		at += size
		x.end, x.sourceEnd = len(e.decoded), at
		e.escapes = append(e.escapes, x)
	}
	e.decoded = append(e.decoded, source[at:]...)
	e.text = e.decoded
}

func startsAsJSON(text []byte) bool {
	text = bytes.TrimSpace(text)
	return len(text) > 1 && (text[0] == '{' || text[0] == '[' || text[0] == '"')
}

// firstEscapeFrom returns the position of the first escape that ends after a position in the text.
func (e *Editor) firstEscapeFrom(i int) int {
	return sort.Search(len(e.escapes), func(n int) bool { return e.escapes[n].end > i })
}

// offset returns the position in the source of one in the text.
func (e *Editor) offset(i int) int {
	if len(e.escapes) == 0 {
		return i
	}
	n := e.firstEscapeFrom(i)
	if n == 0 {
		return i
	}
	return e.escapes[n-1].sourceEnd + i - e.escapes[n-1].end
}

// isEncoded reports whether a byte of the text was percent-encoded.
func (e *Editor) isEncoded(i int) bool {
	n := e.firstEscapeFrom(i)
	return n < len(e.escapes) && e.escapes[n].start <= i && e.escapes[n].isPercent
}

// at returns a byte of the text, or 0 outside it.
func (e *Editor) at(i int) byte {
	if i < 0 || i >= len(e.text) {
		return 0
	}
	return e.text[i]
}

// followsCode reports whether a byte's code comes before a position, as HAProxy's #22 or CloudFront's \x20.
func (e *Editor) followsCode(i int) bool {
	return (e.at(i-3) == '#' || e.at(i-3) == 'x' && e.at(i-4) == '\\') && ascii.IsHex(e.at(i-2)) && ascii.IsHex(e.at(i-1))
}

// isInNumberAt reports whether a digit comes before a position, other than that of a byte's code.
func (e *Editor) isInNumberAt(i int) bool { return ascii.IsDigit(e.at(i-1)) && !e.followsCode(i) }

// replace puts other text in the place of text[from:to], which must not start before the end of the last that was replaced.
func (e *Editor) replace(from, to int, with []byte) {
	e.out = append(append(e.out, e.source[e.offset(e.done):e.offset(from)]...), with...)
	e.done = to
}

// replaceWithString is replace with text in quotes.
func (e *Editor) replaceWithString(from, to int, with []byte) {
	e.replace(from, to, nil)
	e.out = append(append(append(e.out, '"'), with...), '"')
}

func (e *Editor) result() []byte {
	if e.done == 0 {
		return e.source
	}
	e.out = append(e.out, e.source[e.offset(e.done):]...)
	if e.out == nil {
		return []byte{} // as nil is NULL
	}
	return e.out[e.start:len(e.out):len(e.out)]
}

func isNameByte(c byte) bool { return ascii.IsAlnum(c) || c == '.' || c == '-' || c == '_' }
