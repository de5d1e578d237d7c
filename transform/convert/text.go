package convert

import (
	"bytes"
	"fmt"
	"unicode/utf8"

	"stageload/shards"
)

// textFitter is for CHAR, VARCHAR and the TEXTs.
type textFitter struct {
	t                   shards.Type
	cut, tabular, typed bool
	spelled             []byte
}

func (f *textFitter) fit(_, value []byte) ([]byte, bool, error) {
	if !utf8.Valid(value) {
		if f.tabular {
			return nil, false, errEncoding(value, f.typed)
		}
		f.spelled = appendUTF8(f.spelled[:0], value)
		value = f.spelled
	}
	kept := value[:f.fittingLength(value)]
	if len(kept) < len(value) && !f.cut {
		if f.t.Kind == shards.Text {
			return nil, false, errTooLong(value, len(value), "bytes", f.t)
		}
		return nil, false, errTooLong(value, utf8.RuneCount(value), "characters", f.t)
	}
	if f.t.Kind == shards.Char {
		kept = bytes.TrimRight(kept, " ")
		if len(kept) < len(value) && utf8.RuneCount(value) == f.t.Size { // it is padded, as a CHAR is
			return kept, false, nil
		}
		if len(kept) < len(value) && !f.cut {
			return nil, false, reject(value, "and CHAR drops trailing spaces; use VARCHAR, or set `cut`")
		}
	}
	return kept, len(kept) < len(value), nil
}

// fittingLength returns the length of the longest run of whole characters that fits.
func (f *textFitter) fittingLength(value []byte) int {
	if f.t.Kind == shards.Text {
		n := int(min(int64(len(value)), f.t.MaxBytes()))
		for n < len(value) && !utf8.RuneStart(value[n]) {
			n--
		}
		return n
	}
	if len(value) <= f.t.Size {
		return len(value)
	}
	n := 0
	for range f.t.Size {
		_, size := utf8.DecodeRune(value[n:])
		n += size
	}
	return n
}

func errEncoding(value []byte, typed bool) error {
	if typed {
		return reject(value, "which is not UTF-8; give the column a binary type, such as MEDIUMBLOB")
	}
	return reject(value, "which is not UTF-8; name the input's character set with --encoding, such as windows-1252")
}

func errTooLong(value []byte, length int, unit string, t shards.Type) error {
	if _, isUUID := shards.ParseUUID(value); isUUID && len(value) > uuidDigits {
		return fmt.Errorf("is a UUID, which is too long for %s; use BINARY(16), or CHAR(%d)", t, len(value))
	}
	return fmt.Errorf("has %d %s, too many for %s; choose a longer type, or set `cut`", length, unit, t)
}

// appendUTF8 appends value with each byte that is not UTF-8 spelled as \xHH.
func appendUTF8(dst, value []byte) []byte {
	const hex = "0123456789ABCDEF"
	for len(value) > 0 {
		r, size := utf8.DecodeRune(value)
		if r == utf8.RuneError && size == 1 {
			dst = append(dst, '\\', 'x', hex[value[0]>>4], hex[value[0]&15])
		} else {
			dst = append(dst, value[:size]...)
		}
		value = value[size:]
	}
	return dst
}

// binaryFitter is for BINARY, VARBINARY and the BLOBs.
type binaryFitter struct {
	t             shards.Type
	cut, swapUUID bool
}

func (f *binaryFitter) fit(dst, value []byte) ([]byte, bool, error) {
	if TakesUUID(f.t) && len(value) > uuidBytes {
		if id, isUUID := shards.ParseUUID(trim(value)); isUUID {
			return appendUUID(dst, id, f.swapUUID), false, nil
		} else if !f.cut {
			return nil, false, reject(value, "neither a UUID nor 16 bytes"+nullsHint)
		}
	}
	switch most := f.t.MaxBytes(); {
	case int64(len(value)) > most && f.cut:
		return value[:most], true, nil
	case int64(len(value)) > most:
		return nil, false, errTooLong(value, len(value), "bytes", f.t)
	case f.t.Kind != shards.Binary || len(value) == f.t.Size:
		return value, false, nil
	case len(value) == 0:
		return nil, false, nil
	default:
		return nil, false, fmt.Errorf("has %d bytes, which %s would pad with zeros; use VARBINARY", len(value), f.t)
	}
}
