package rewrite

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"stageload/transform/ascii"
)

// Match says where a word counts.
type Match int8

// The matches. With all but the first, a word that is a part of a decimal number stays.
const (
	Anywhere  Match = iota
	InAnyCase       // of ASCII letters
	NotAsHost       // not at the start of a URL's host
	NotAsSite       // nor at that of its path, as in /grafana/d
)

// Word replaces a word wherever it stands whole. A plus sign matches a space, as in a query, and an e-mail address
// matches in any case. The replacement must need no escape in JSON.
func (e *Editor) Word(value, word []byte, match Match, replacement func() []byte) []byte {
	if len(value) < len(word) || len(word) == 0 {
		return value
	}
	e.open(value)
	anyCase := match == InAnyCase || bytes.IndexByte(word, '@') > 0
	isContainer := e.isJSON && isJSONContainer(value)
	var tracker stringTracker
	for start := 0; start+len(word) <= len(e.text); start++ {
		end := start + len(word)
		if e.joins(start) && !e.followsCode(start) || e.joins(end) || !matches(e.text[start:end], word, anyCase) {
			continue
		}
		switch {
		case e.isKey(start, end), match != Anywhere && e.isInNumber(start, end),
			match >= NotAsHost && e.startsHost(start, end), match == NotAsSite && e.startsPath(start):
			continue
		case !isContainer || tracker.contain(value, e.offset(start), e.offset(end)):
			e.replace(start, end, replacement())
		case isWholeNumber(e.at(start-1), word, e.at(end)):
			e.replaceWithString(start, end, replacement())
		default:
			continue
		}
		start = end - 1
	}
	return e.result()
}

func matches(text, word []byte, anyCase bool) bool {
	for i, c := range word {
		if t := text[i]; t != c && (c != ' ' || t != '+') && (!anyCase || !ascii.IsLetter(c) || t|0x20 != c|0x20) {
			return false
		}
	}
	return true
}

// joins reports whether a position is inside a word.
func (e *Editor) joins(i int) bool { return isWordByte(e.at(i-1)) && isWordByte(e.at(i)) }

func isWordByte(c byte) bool { return ascii.IsAlnum(c) || c >= utf8.RuneSelf }

// isKey reports whether some letters name a value, as in name=value or "name":value.
func (e *Editor) isKey(start, end int) bool {
	return (e.at(end) == '=' || e.at(end) == '"' && e.at(end+1) == ':') &&
		!slices.ContainsFunc(e.text[start:end], func(c byte) bool { return !ascii.IsLetter(c) })
}

func (e *Editor) startsHost(start, end int) bool {
	return bytes.HasSuffix(e.text[:start], []byte("://")) && (e.at(end) == '.' || e.at(end) == '/')
}

func (e *Editor) startsPath(start int) bool {
	if e.at(start-1) != '/' || e.at(start-2) == '/' {
		return false
	}
	before := start - 2
	for isNameByte(e.at(before)) || e.at(before) == ':' {
		before--
	}
	return e.at(before) == '/' && e.at(before-1) == '/' || before == start-2 && (before < 0 || e.at(before) == ' ' || e.at(before) == '"')
}

// isInNumber reports whether a decimal point joins some text to more digits.
func (e *Editor) isInNumber(start, end int) bool {
	isPoint := func(i int) bool { return e.at(i) == '.' && ascii.IsDigit(e.at(i-1)) && ascii.IsDigit(e.at(i+1)) }
	return isPoint(start-1) || isPoint(end)
}

// isJSONContainer reports whether text has the ends of an object or array, and JSON's quotes or only numbers.
func isJSONContainer(text []byte) bool {
	text = bytes.TrimSpace(text)
	first, last := text[0], text[len(text)-1]
	inside := bytes.TrimLeft(text, "[ \t\r\n")
	if first == '{' {
		return last == '}' && bytes.HasPrefix(bytes.TrimSpace(text[1:]), []byte(`"`))
	}
	return first == '[' && last == ']' && (bytes.ContainsAny(inside[:1], `"{-`) || ascii.IsDigit(inside[0]))
}

func isWholeNumber(before byte, word []byte, after byte) bool {
	return before != '-' && before != '+' && before != '.' && after != '.' && !slices.ContainsFunc(word, func(c byte) bool { return !ascii.IsDigit(c) })
}

// stringTracker follows the strings of JSON, forwards.
type stringTracker struct {
	at       int
	isInside bool
}

// contain reports whether text[start:end] lies within one string.
func (t *stringTracker) contain(text []byte, start, end int) bool {
	t.advance(text, start)
	rest := *t
	return t.isInside && !rest.advance(text, end)
}

func (t *stringTracker) advance(text []byte, to int) (metQuote bool) {
	for ; t.at < to; t.at++ {
		switch text[t.at] {
		case '\\':
			t.at++
		case '"':
			t.isInside, metQuote = !t.isInside, true
		}
	}
	return metQuote
}
