// Package ascii tells the classes of ASCII bytes apart.
package ascii

// IsDigit reports whether a byte is one of 0 to 9.
func IsDigit(c byte) bool { return c-'0' <= 9 }

// IsLetter reports whether a byte is one of a to z, in either case.
func IsLetter(c byte) bool { return (c|0x20)-'a' <= 'z'-'a' }

// IsAlnum reports whether a byte is a digit or a letter.
func IsAlnum(c byte) bool { return IsDigit(c) || IsLetter(c) }

// IsHex reports whether a byte is a hexadecimal digit.
func IsHex(c byte) bool { return IsDigit(c) || (c|0x20)-'a' <= 'f'-'a' }

// Cut splits a text before its first byte that is not in a class.
func Cut(text []byte, isInClass func(byte) bool) (run, rest []byte) {
	n := 0
	for n < len(text) && isInClass(text[n]) {
		n++
	}
	return text[:n], text[n:]
}
