package urltext

import "bytes"

// AppendWithout appends a URL without the parameters of some names, and with every other byte as it is.
//
// The parameters may be secrets, so it looks wherever a server or a redirect would find one: in the
// query, the fragment, the path's ;name=value, and a URL that is another parameter's value, even an
// encoded one. A name matches in any letter case, percent-encoded, and with brackets after it.
// No name may be empty.
func AppendWithout(dst, url []byte, names []string) []byte {
	r, kept := NewRemover(withoutProtocol(url), names, true), 0
	for from, to := r.Next(); from < to; from, to = r.Next() {
		dst, kept = append(dst, url[kept:from]...), to
	}
	return append(dst, url[kept:]...)
}

// Remover finds the bytes that AppendWithout removes.
type Remover struct {
	text    []byte
	names   []string
	pathEnd int // or -1 until it is needed
	done    int // all before it is dealt with
	// isAtStart says that the text's first bytes have yet to be tried as a parameter.
	isAtStart bool
}

// NewRemover returns a remover for a URL, which may or may not start with a parameter.
func NewRemover(url []byte, names []string, mayBeQuery bool) Remover {
	return Remover{text: url, names: names, pathEnd: -1, isAtStart: mayBeQuery}
}

// Next returns the next bytes to remove, which are none at the end.
func (r *Remover) Next() (from, to int) {
	for from == to {
		s, ok := separator{kind: '?'}, true
		if !r.isAtStart {
			s, ok = r.nextSeparator(r.done)
		}
		if !ok {
			break
		}
		from, to = r.removal(s)
		r.done, r.isAtStart = max(s.end, to), false
	}
	return from, to
}

// separator is what a parameter may follow. One that is empty stands for the start of the text.
type separator struct {
	kind       byte  // one of ?&;#, or the = before a query that is encoded as a value
	size       uint8 // of the spelling of separators in its list, less one
	start, end int
}

func (s separator) isEncoded() bool { return s.size > 0 }

// isFirst reports whether the separator starts a list of parameters.
func (s separator) isFirst() bool { return s.kind == '?' || s.kind == '#' || s.kind == '=' }

// startsSeparator has the bytes that a separator may start with.
var startsSeparator = [256]bool{'&': true, '%': true, '?': true, ';': true, '#': true}

// caseBit is all that an ASCII letter's cases differ in.
const caseBit = 'a' - 'A'

// nextSeparator returns the first separator from a position on that one of the names may follow.
func (r *Remover) nextSeparator(from int) (separator, bool) {
	for i, c := range r.text[from:] {
		if !startsSeparator[c] {
			continue
		}
		at := from + i
		isDeep := c == '%' && at+2 < len(r.text) && r.text[at+1] == '2' && r.text[at+2] == '5'
		if isDeep || c == '%' && at+2 < len(r.text) && r.text[at+2]|caseBit == 'd' {
			for _, name := range r.names { // which may end here, at an encoded equals sign
				if equals := at - len(name) - 1; equals >= from && r.text[equals] == '=' {
					return r.separatorAt(equals)
				}
			}
		}
		if !isDeep && !r.mayLeadToName(at) {
			continue
		}
		if s, ok := r.separatorAt(at); ok {
			return s, true
		}
	}
	return separator{}, false
}

// mayLeadToName quickly reports whether the first letter of a name may follow a separator at a position.
func (r *Remover) mayLeadToName(at int) bool {
	next := at + 1
	if r.text[at] == '%' {
		next = at + len("%26")
	}
	if next >= len(r.text) {
		return false
	}
	first := r.text[next]
	for _, name := range r.names {
		if first|caseBit == name[0]|caseBit {
			return true
		}
	}
	return first == '%' || first == '+'
}

func (r *Remover) separatorAt(at int) (separator, bool) {
	if at == len(r.text) {
		return separator{}, false
	}
	c, size := Unpercent(r.text[at:], Deepest)
	s := separator{kind: c, size: uint8(size - 1), start: at, end: at + size}
	if c == ';' && s.end < len(r.text) { // as between cookies
		if next, size := decodeByte(r.text[s.end:], Deepest); next == ' ' && r.text[s.end] != ' ' {
			s.end += size
		}
	}
	if c == '=' && size == 1 {
		s.size = uint8(len("%26") - 1)
		return s, true
	}
	return s, c == '&' || c == '?' || c == '#' || c == ';'
}

// removal returns the bytes to remove at a separator, which are none unless one of the names
// follows it. The first separator of a list stays for as long as the list has a parameter.
func (r *Remover) removal(s separator) (from, to int) {
	end, ok := r.paramEnd(s)
	if !ok {
		return 0, 0
	}
	for s.isFirst() {
		next, ok := r.separatorAt(end)
		if !ok || next.isFirst() || next.size != s.size {
			break
		}
		if end, ok = r.paramEnd(next); !ok {
			return s.end, next.end
		}
	}
	if s.kind == '=' {
		return s.end, end
	}
	return s.start, end
}

// paramEnd returns where the parameter after a separator ends, if it has one of the names.
func (r *Remover) paramEnd(s separator) (end int, ok bool) {
	for _, name := range r.names {
		if rest, ok := cutName(r.text[s.end:], name); ok && r.endsName(s, rest) {
			return r.valueEnd(s, len(r.text)-len(rest)), true
		}
	}
	return 0, false
}

// cutName returns what follows a name at the start of text, however the name is spelled.
func cutName(text []byte, name string) (rest []byte, ok bool) {
	for i := range len(name) {
		if len(text) == 0 {
			return nil, false
		}
		c, size := decodeByte(text, Deepest)
		if lower(c) != lower(name[i]) && text[0] != name[i] {
			return nil, false
		}
		text = text[size:]
	}
	return text, true
}

// endsName reports whether a name that rest follows is whole. Only in a query can it do without a value.
func (r *Remover) endsName(s separator, rest []byte) bool {
	if len(rest) == 0 || rest[0] == '&' || rest[0] == '#' {
		return !r.isInPath(s) && !s.isEncoded() && s.kind != '#' && s.kind != ';'
	}
	c, _ := Unpercent(rest, Deepest)
	return c == '=' || c == '['
}

// isInPath reports whether a separator comes before the query and the fragment.
func (r *Remover) isInPath(s separator) bool {
	if r.pathEnd < 0 {
		r.pathEnd = 0
		if !isBareQuery(r.text) {
			r.pathEnd = len(before(before(r.text, '?'), '#'))
		}
	}
	return s.start < r.pathEnd
}

// valueEnd returns where the value ends that starts at a position, in the parameter after a separator.
func (r *Remover) valueEnd(s separator, at int) int {
	isInPath := s.kind == ';' && !s.isEncoded() && r.isInPath(s)
	for ; at < len(r.text); at++ {
		switch c := r.text[at]; {
		case c == '&', c == '#', isInPath && (c == '/' || c == '?' || c == ';'), c == ';' && startsWithName(bytes.TrimPrefix(bytes.TrimPrefix(r.text[at+1:], []byte("+")), []byte("%20"))):
			return at
		case c == '%' && s.isEncoded():
			if c, _ = Unpercent(r.text[at:], int(s.size)/2); c == '&' || c == '#' {
				return at
			}
		}
	}
	return at
}
