// Package address reads and masks IP addresses as logs have them: with brackets, a port or a zone,
// or in a list such as X-Forwarded-For. It allocates nothing for a plain address.
package address

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"net/netip"
	"unsafe"
)

// First returns the address that text is, or that its list starts with.
func First(text []byte) (netip.Addr, bool) {
	first, _, _ := bytes.Cut(text, []byte(","))
	return parse(first)
}

// LeadingIPv4 returns the IPv4 address that text starts with and its length, or else a length of 0.
func LeadingIPv4(text []byte) (addr netip.Addr, size int) {
	var bits uint32
	for n := 1; size < len(text) && text[size]-'0' <= 9; n++ {
		octet := uint32(text[size] - '0')
		for size++; size < len(text) && text[size]-'0' <= 9; size++ {
			octet = 10*octet + uint32(text[size]-'0')
			if octet < 10 || octet > 255 { // one below 10 has a leading zero
				return netip.Addr{}, 0
			}
		}
		bits = bits<<8 | octet
		if n == 4 {
			var octets [4]byte
			binary.BigEndian.PutUint32(octets[:], bits)
			return netip.AddrFrom4(octets), size
		}
		if size == len(text) || text[size] != '.' {
			break
		}
		size++
	}
	return netip.Addr{}, 0
}

// OnlyIPv4 quickly returns the IPv4 address that is all of text, as most clients' are.
func OnlyIPv4(text []byte) (netip.Addr, bool) {
	addr, size := LeadingIPv4(text)
	return addr, size > 0 && size == len(text)
}

func parse(text []byte) (netip.Addr, bool) {
	text = bytes.TrimSpace(text)
	if inner, isBracketed := bytes.CutPrefix(text, []byte("[")); isBracketed {
		text, _, _ = bytes.Cut(inner, []byte("]"))
	}
	colon := bytes.LastIndexByte(text, ':')
	if colon < 0 {
		return parseBare(text)
	}
	if bytes.IndexByte(text, ':') < colon {
		unzoned, _, _ := bytes.Cut(text, []byte("%"))
		if addr, ok := parseBare(unzoned); ok {
			return addr, true
		}
	}
	// HAProxy writes a port after an IPv6 address too, with no brackets.
	if port := text[colon+1:]; len(port) == 0 || len(bytes.TrimLeft(port, "0123456789")) > 0 {
		return netip.Addr{}, false
	}
	return parseBare(text[:colon])
}

func parseBare(text []byte) (netip.Addr, bool) {
	// The string is not kept: the error is dropped, and so is the zone.
	addr, err := netip.ParseAddr(unsafe.String(unsafe.SliceData(text), len(text)))
	return addr.WithZone(""), err == nil
}

// Mask says how many leading bits of an address are kept.
type Mask struct{ v4, v6 int }

// NewMask returns the mask with a prefix length for each family.
func NewMask(v4, v6 int) (Mask, error) {
	if v4 < 0 || v4 > 32 || v6 < 0 || v6 > 128 {
		return Mask{}, fmt.Errorf("the prefix lengths are %d and %d; give 0 to 32 for IPv4 and then 0 to 128 for IPv6, such as 24 and 48", v4, v6)
	}
	return Mask{v4: v4, v6: v6}, nil
}

// Append appends an address or a list of them, masked and without ports or zones. An entry of a list
// that is no address becomes "unknown", as in RFC 7239. If text has no address, Append adds nothing
// and reports false.
func (m Mask) Append(dst, text []byte) ([]byte, bool) {
	if addr, ok := OnlyIPv4(text); ok {
		return m.apply(addr).AppendTo(dst), true
	}
	start, hasAddress := len(dst), false
	for more := true; more; {
		var entry []byte
		entry, text, more = bytes.Cut(text, []byte(","))
		if addr, ok := parse(entry); ok {
			dst, hasAddress = m.apply(addr).AppendTo(dst), true
		} else {
			dst = append(dst, "unknown"...)
		}
		if more {
			dst = append(dst, ", "...)
		}
	}
	if !hasAddress {
		return dst[:start], false
	}
	return dst, true
}

// sixToFour is the prefix that a whole IPv4 address follows in 6to4, by RFC 3056.
var sixToFour = netip.PrefixFrom(netip.AddrFrom16([16]byte{0x20, 0x02}), 16)

func (m Mask) apply(addr netip.Addr) netip.Addr {
	bits := m.v6
	switch {
	case addr.Is4():
		bits = m.v4
	case addr.Is4In6():
		bits = 96 + m.v4
	case m.v4 < 32 && sixToFour.Contains(addr):
		bits = min(bits, sixToFour.Bits()+m.v4)
	}
	return netip.PrefixFrom(addr, bits).Masked().Addr()
}
