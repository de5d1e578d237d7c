package dialect

import (
	"bytes"
	"encoding/hex"
	"errors"
	"slices"

	"stageload/stage/specs"
)

// This file has the spellings of bytes that a column names for itself.

// NewSpellingDecoder returns nil for bytes that are written as they are.
func NewSpellingDecoder(spelling specs.ByteSpelling) BinaryDecoder {
	switch spelling {
	case specs.BytesHex:
		return decodeHex
	case specs.BytesEscaped:
		return decodeByteEscapes
	default:
		return nil
	}
}

var (
	errNotHex     = errors.New("is not pairs of hexadecimal digits, as `bytes: hex` says")
	errNotEscaped = errors.New("has a backslash that does not start an escape like \\x5C, as `bytes: escaped` says")
)

func decodeHex(dst, value []byte) ([]byte, error) {
	decoded, err := hex.AppendDecode(dst, bytes.TrimPrefix(value, []byte("0x")))
	if err != nil {
		return nil, errNotHex
	}
	return decoded, nil
}

// IsHex reports whether a value is like 0x00FF or 00FF.
func IsHex(value []byte) bool {
	digits := bytes.TrimPrefix(value, []byte("0x"))
	return len(digits)%2 == 0 && !slices.ContainsFunc(digits, func(c byte) bool { return !isHexDigit(c) })
}

func decodeByteEscapes(dst, value []byte) ([]byte, error) {
	for at := 0; at < len(value); at++ {
		c := value[at]
		if c == '\\' {
			if !startsWithByteEscape(value[at:]) {
				return nil, errNotEscaped
			}
			c, _ = leadingByte(value[at+2:], 16, 2)
			at += len("x5C")
		}
		dst = append(dst, c)
	}
	return dst, nil
}

// CountByteEscapes counts those like \x5C, and reports whether all the rest of a value is printable ASCII without a backslash.
func CountByteEscapes(value []byte) (escapes int, ok bool) {
	for at, c := range value {
		switch {
		case c < ' ' || c > '~', c == '\\' && !startsWithByteEscape(value[at:]):
			return 0, false
		case c == '\\':
			escapes++
		}
	}
	return escapes, true
}

func startsWithByteEscape(text []byte) bool {
	return len(text) >= len(`\x5C`) && text[1] == 'x' && isHexDigit(text[2]) && isHexDigit(text[3])
}
