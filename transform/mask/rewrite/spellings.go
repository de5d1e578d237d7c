package rewrite

import (
	"bytes"
	"encoding/hex"
	"net/netip"
	"slices"
	"strconv"

	"stageload/transform/ascii"
	"stageload/transform/shape/funcs/address"
)

// spelling is a way to write an address other than the usual one, as host names do.
type spelling struct {
	separator            byte
	isReversed, isPadded bool
}

var (
	inAddrArpa = spelling{separator: '.', isReversed: true}

	ipv4Spellings = []spelling{
		{separator: '-'}, {separator: '-', isPadded: true}, {separator: '.', isPadded: true},
		{separator: '-', isReversed: true}, {separator: '-', isReversed: true, isPadded: true},
		inAddrArpa, {separator: '.', isReversed: true, isPadded: true},
	}
	ipv6Spellings = []spelling{{separator: '-'}, {separator: '-', isPadded: true}, {separator: '.', isReversed: true}}
)

func (s spelling) append(dst []byte, addr netip.Addr) []byte {
	if addr.Is4() {
		return s.appendIPv4(dst, addr.As4())
	}
	start, all := len(dst), addr.As16()
	switch {
	case s.isReversed: // digit by digit, as in ip6.arpa
		var digits [2 * len(all)]byte
		hex.Encode(digits[:], all[:])
		for _, digit := range slices.Backward(digits[:]) {
			dst = append(dst, digit, s.separator)
		}
		return dst[:len(dst)-1]
	case s.isPadded:
		for group := range slices.Chunk(all[:], 2) {
			dst = append(hex.AppendEncode(dst, group), s.separator)
		}
		return dst[:len(dst)-1]
	}
	dst = addr.AppendTo(dst)
	for i := start; i < len(dst); i++ {
		if dst[i] == ':' {
			dst[i] = s.separator
		}
	}
	return dst
}

func (s spelling) appendIPv4(dst []byte, octets [4]byte) []byte {
	if s.isReversed {
		slices.Reverse(octets[:])
	}
	for _, octet := range octets {
		if s.isPadded {
			dst = append(dst, '0'+octet/100, '0'+octet/10%10, '0'+octet%10)
		} else {
			dst = strconv.AppendUint(dst, uint64(octet), 10)
		}
		dst = append(dst, s.separator)
	}
	return dst[:len(dst)-1]
}

// spelled is an address in one of its other spellings.
type spelled struct {
	spelling
	addr netip.Addr
	text []byte
}

// seek lists the other spellings of some addresses that the text at hand may have.
func (e *Editor) seek(addresses []netip.Addr) {
	e.sought, e.spellings = e.sought[:0], e.spellings[:0]
	for _, addr := range addresses {
		var needle Needle
		if needle.Set(addr); !needle.IsIn(e.text) {
			continue
		}
		spellings := ipv4Spellings
		if addr.Is6() {
			spellings = ipv6Spellings
		}
		for _, s := range spellings {
			start := len(e.spellings)
			e.spellings = s.append(e.spellings, addr)
			e.sought = append(e.sought, spelled{spelling: s, addr: addr, text: e.spellings[start:]})
		}
	}
}

// otherSpellingAt returns the address that surely starts at a position in another spelling. It takes what the usual one reads there.
func (e *Editor) otherSpellingAt(start int, usual Address) (spelled, bool) {
	if usual.IsValid() && bytes.HasPrefix(e.text[start+len(usual.Text):], []byte(".in-addr.arpa")) {
		octets := usual.As4()
		slices.Reverse(octets[:])
		return spelled{spelling: inAddrArpa, addr: netip.AddrFrom4(octets), text: usual.Text}, true
	}
	if len(e.sought) == 0 || e.isInNumberAt(start) {
		return spelled{}, false
	}
	for _, s := range e.sought {
		end := start + len(s.text)
		if end <= len(e.text) && bytes.EqualFold(e.text[start:end], s.text) && e.isSure(s, start, end) {
			return s, true
		}
	}
	return spelled{}, false
}

// isSure tells an address from a date, a part's number or another address that has the same digits.
func (e *Editor) isSure(s spelled, start, end int) bool {
	if s.addr.Is6() {
		return len(s.text) >= len("2001-db8--1") && !ascii.IsAlnum(e.at(end)) && (s.isReversed || e.at(end) != '-' || !ascii.IsHex(e.at(end+1)))
	}
	first := start - 1
	for ascii.IsDigit(e.at(first - 1)) {
		first--
	}
	followsNumber := e.at(start-1) == s.separator && first < start-1 && !ascii.IsLetter(e.at(first-1)) // and not a word such as ec2
	if followsNumber || ascii.IsDigit(e.at(end)) {
		return false
	}
	if e.isInHostName(end) || !s.isReversed && bytes.HasSuffix(e.text[:start], []byte("ip-")) {
		return true
	}
	octets := s.addr.As4()
	return !s.isReversed && slices.Max(octets[:]) >= 100 && (e.at(end) != s.separator || !ascii.IsDigit(e.at(end+1)))
}

// isInHostName reports whether a name goes on from a position with two more labels, of which the last starts with a letter.
// With only one it may be a file's.
func (e *Editor) isInHostName(from int) bool {
	const longest = 253
	dots := 0
	for i := from; i < from+longest && isNameByte(e.at(i)); i++ {
		if e.text[i] == '.' {
			dots++
			if dots >= 2 && ascii.IsLetter(e.at(i+1)) {
				return true
			}
		}
	}
	return false
}

// respell returns what replace makes of an address, in its spelling if that is an address too.
func (e *Editor) respell(s spelled, replace func(Address) []byte) []byte {
	e.usual = s.addr.AppendTo(e.usual[:0])
	with := replace(Address{Addr: s.addr, Text: e.usual})
	if !bytes.ContainsAny(with, ".:") {
		return with
	}
	if addr, ok := address.First(with); ok {
		e.usual = s.append(e.usual[:0], addr)
		return e.usual
	}
	return with
}
