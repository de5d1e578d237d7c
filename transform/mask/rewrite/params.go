package rewrite

import (
	"bytes"
	"strings"

	"stageload/transform/ascii"
	"stageload/transform/shape/funcs/urltext"
)

// Syntax says what a value is, and so where URLs start and end in it.
type Syntax int8

// The syntaxes. Except in a URL, spaces, quotes and the like end one.
const (
	Prose   Syntax = iota // in which name=value by itself is no parameter
	Headers               // in which it may be, as in a cookie
	URL                   // the whole value is a URL, or a query
)

const afterURL = "\"|} \t\r\n"

// endOfURL returns where a URL ends that goes on at a position.
func (e *Editor) endOfURL(from int, syntax Syntax) int {
	for end := from; end < len(e.text) && (syntax != URL || e.isJSON); end++ {
		if c := e.text[end]; !ascii.IsAlnum(c) && strings.IndexByte(afterURL, c) >= 0 && !e.isEncoded(end) {
			return end
		}
	}
	return len(e.text)
}

// WithoutParams removes some parameters from each URL, as url_without does.
func (e *Editor) WithoutParams(value []byte, names []string, syntax Syntax) []byte {
	e.openDecoding(value, `\`)
	for start := 0; start < len(e.text); {
		end := e.endOfURL(start, syntax)
		url := bytes.TrimLeft(e.text[start:end], "{[('")
		start = end - len(url)
		remover := urltext.NewRemover(url, names, syntax != Prose || bytes.IndexByte(url, '&') >= 0)
		for from, to := remover.Next(); from < to; from, to = remover.Next() {
			e.replace(start+from, start+to, nil)
		}
		start = end + 1
	}
	return e.result()
}

// WithoutQueries removes the query and fragment of each URL.
func (e *Editor) WithoutQueries(value []byte, syntax Syntax) []byte {
	if bytes.IndexByte(value, '/') < 0 && bytes.IndexByte(value, '?') < 0 {
		return value
	}
	e.open(value)
	hasSlash := syntax == URL
	for i := 0; i < len(e.text); i++ {
		switch c := e.text[i]; {
		case c == '/':
			hasSlash = true
		case ascii.IsAlnum(c) || e.isEncoded(i):
		case hasSlash && (c == '?' || c == '#'):
			e.replace(i, e.endOfURL(i, syntax), nil)
			i = e.done - 1
		case syntax != URL && strings.IndexByte(afterURL, c) >= 0:
			hasSlash = false
		}
	}
	return e.result()
}
