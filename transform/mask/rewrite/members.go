package rewrite

import (
	"bytes"

	"stageload/transform/jsonstring"
)

// Members replaces the value of each member of a JSON object, at any depth, with what replace returns, unless that is nil. It gives replace
// a string decoded, and any other value but null as it is written. The replacement becomes a string, and must need no escape.
func (e *Editor) Members(value []byte, replace func(key, text []byte, isNested bool) []byte) []byte {
	if len(value) == 0 || value[0] != '{' {
		return value
	}
	e.openAsWritten(value)
	for at, depth := 0, 0; at < len(value); at++ {
		switch value[at] {
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		case '"':
			length, _ := jsonstring.Scan(value[at+1:])
			key := value[at+1 : at+1+length]
			at += length + 1
			if rest := bytes.TrimLeft(value[min(at+1, len(value)):], " \t\r\n"); len(rest) > 0 && rest[0] == ':' {
				at = e.member(value, key, len(value)-len(rest)+1, depth, replace) - 1
			}
		}
	}
	return e.result()
}

// mostWhole is the depth down to which an object or an array may be replaced as a whole. Each level reads its values once more.
const mostWhole = 4

// member offers replace the value at start, and returns where to go on: after it if it is replaced, and otherwise in it.
func (e *Editor) member(value, key []byte, start, depth int, replace func(key, text []byte, isNested bool) []byte) int {
	if rest := bytes.TrimLeft(value[start:], " \t\r\n"); depth > mostWhole && len(rest) > 0 && (rest[0] == '{' || rest[0] == '[') {
		return start
	}
	end := endOfItem(value, start)
	if end >= len(value) {
		return end
	}
	written := bytes.TrimSpace(value[start:end])
	text := written
	if len(written) > 1 && written[0] == '"' {
		e.decoded, _ = jsonstring.AppendIfValid(e.decoded[:0], written[1:len(written)-1])
		text = e.decoded
	}
	if len(text) > 0 && string(written) != "null" {
		if with := replace(key, text, depth > 1); with != nil {
			e.replaceWithString(start, end, with)
			return end
		}
	}
	return start
}

// endOfItem returns the position of the colon, comma or bracket that ends a key or a value of JSON, or else the text's length.
func endOfItem(text []byte, at int) int {
	for depth := 0; at < len(text); at++ {
		switch c := text[at]; {
		case c == '"':
			length, _ := jsonstring.Scan(text[at+1:])
			at += length + 1
		case c == '{' || c == '[':
			depth++
		case depth == 0 && (c == ':' || c == ',' || c == '}'):
			return at
		case c == '}' || c == ']':
			depth--
		}
	}
	return len(text)
}
