package rewrite

import (
	"bytes"
	"encoding/binary"
	"net/netip"
	"slices"
	"strconv"

	"stageload/transform/ascii"
	"stageload/transform/shape/funcs/urltext"
)

// IsPlainName reports whether a name has only bytes that need no escape in a URL.
func IsPlainName(name []byte) bool {
	return len(name) > 0 && !slices.ContainsFunc(name, func(c byte) bool { return !isNameByte(c) })
}

// MayHaveParam quickly reports whether a value that has no odd escapes may have one of some parameters with plain names.
func MayHaveParam(value []byte, names [][]byte) bool {
	for _, name := range names {
		if indexName(value, name) >= 0 {
			return true
		}
	}
	return false
}

// FromParam quickly returns a URL from the first parameter on that may have a name, or nil.
func FromParam(url, name []byte) []byte {
	start := indexName(url, name)
	if start < 0 {
		return nil
	}
	return url[bytes.LastIndexAny(url[:start], "?&#;")+1:]
}

// indexName returns where text first has a name before something that may end a parameter's, or -1.
// It looks for those ends, as they are rarer than the name's letters and have no case.
func indexName(text, name []byte) int {
	first := -1
	for _, ender := range []byte("=%[") {
		for end := len(name); end < len(text); end++ {
			skip := bytes.IndexByte(text[end:], ender)
			if skip < 0 {
				break
			}
			end += skip
			if start := end - len(name); text[start]|0x20 == name[0]|0x20 && bytes.EqualFold(text[start:end], name) {
				first, text = start, text[:end]
			}
		}
	}
	return first
}

// indexFold returns where text first has a word in any case, or -1. It tests the word's first, middle and last
// byte at eight positions at once, since bytes.Index is slow where the first is common.
func indexFold(text, word []byte) int {
	const ones, highs, lowerCase = 0x0101010101010101, 0x8080808080808080, 0x2020202020202020
	if len(word) == 0 || len(text) < len(word) {
		return -1
	}
	end := len(text) - len(word) + 1
	first, middle, last := text[:end], text[len(word)/2:][:end], text[len(word)-1:][:end]
	a, b, c := ones*uint64(word[0]|0x20), ones*uint64(word[len(word)/2]|0x20), ones*uint64(word[len(word)-1]|0x20)
	for at := 0; at < end; {
		for ; at+8 <= end; at += 8 {
			differences := (binary.LittleEndian.Uint64(first[at:at+8]) | lowerCase ^ a) |
				(binary.LittleEndian.Uint64(middle[at:at+8]) | lowerCase ^ b) | (binary.LittleEndian.Uint64(last[at:at+8]) | lowerCase ^ c)
			if (differences-ones)&^differences&highs != 0 { // one of its bytes is zero
				break
			}
		}
		for stop := min(at+8, end); at < stop; at++ {
			if first[at]|0x20 == byte(a) && bytes.EqualFold(text[at:at+len(word)], word) {
				return at
			}
		}
	}
	return -1
}

// Needle tells quickly that a value which has no odd escapes lacks an address, in any spelling.
type Needle struct {
	octets [4]byte
	group  [len("ffff")]byte // the largest of an IPv6 address
	size   int               // of that, or 0 for IPv4
}

// Set makes it the needle of an address.
func (n *Needle) Set(addr netip.Addr) {
	if addr.Is4() {
		n.octets, n.size = addr.As4(), 0
		return
	}
	var largest uint16
	for all, i := addr.As16(), 0; i < len(all); i += 2 {
		largest = max(largest, binary.BigEndian.Uint16(all[i:]))
	}
	n.size = len(strconv.AppendUint(n.group[:0], uint64(largest), 16))
}

// IsIn reports whether a value may have the address.
func (n *Needle) IsIn(value []byte) bool {
	if n.size > 0 {
		return indexFold(value, n.group[:n.size]) >= 0 || indexFold(value, []byte("ip6")) >= 0
	}
	// The third octet stands between the second and the fourth, either way round. Any one digit is rarer than dots are.
	second, third, fourth := n.octets[1], n.octets[2], n.octets[3]
	for at := len("0.0.0") / 2; at < len(value); at++ {
		skip := bytes.IndexByte(value[at:len(value)-1], '0'+third%10)
		if skip < 0 {
			break
		}
		at += skip
		if separator := value[at+1]; separator == '.' || separator == '-' {
			start := at
			for start > max(at-2, 2) && ascii.IsDigit(value[start-1]) {
				start--
			}
			before, after := value[start-2]-'0', octetAt(value, at+2)
			if value[start-1] == separator && octetAt(value, start) == int(third) &&
				(after == int(fourth) && before == second%10 || after == int(second) && before == fourth%10) {
				return true
			}
		}
	}
	for at := 0; ; at++ {
		skip := bytes.IndexByte(value[at:], ':')
		at += skip
		if skip < 0 || endsInMapping(value[:at]) {
			return skip >= 0
		}
	}
}

// endsInMapping reports whether an IPv4 address in the digits of IPv6 may follow some text and a colon, as in ::ffff:cb00:7107.
func endsInMapping(text []byte) bool {
	const lowerCase, ffff = 0x20202020, 0x66666666
	return len(text) >= 4 && binary.LittleEndian.Uint32(text[len(text)-4:])|lowerCase == ffff
}

// octetAt returns the number of up to three digits at a position.
func octetAt(text []byte, at int) (octet int) {
	for end := min(at+3, len(text)); at < end && ascii.IsDigit(text[at]); at++ {
		octet = 10*octet + int(text[at]-'0')
	}
	return octet
}

// HasOddEscapes reports whether text may have a letter, digit, dot, dash or underscore in an escape, or the colon of a mapping. If it has
// none, a search for those needs no decoding.
func HasOddEscapes(text []byte) bool {
	for rest := text; ; {
		at := bytes.IndexByte(rest, '%')
		if at < 0 {
			return bytes.IndexByte(text, '\\') >= 0 && bytes.Contains(text, []byte(`\u00`))
		}
		c, size := urltext.Unpercent(rest[at:], urltext.Deepest)
		if isNameByte(c) || c == ':' && endsInMapping(rest[:at]) {
			return true
		}
		rest = rest[at+size:]
	}
}
