package rule

import (
	"math"
	"unicode/utf16"
	"unicode/utf8"
)

// newHashMod is ShardingSphere's HASH_MOD, which goes by Java's hashCode.
func newHashMod(_ Params, column Key, n int) (Func, error) {
	return func(key []byte) int {
		code, ok := hashCode(key, column)
		if !ok {
			return NoShard
		}
		return int(max(int64(code), -int64(code)) % int64(n))
	}, nil
}

func hashCode(key []byte, column Key) (code int32, ok bool) {
	if column.IsText {
		return int32(javaHash(key, 0, math.MaxInt)), key != nil
	}
	if v, ok := readInt64(key); ok && column.IsJavaInteger {
		return int32(v), true
	} else if ok {
		return int32(v ^ v>>32), true
	}
	v, ok := readUint64(key) // past a Long, it can only be a BigInteger
	return 31*int32(v>>32) + int32(v), ok
}

// javaHash folds the UTF-16 units from start to before end as String.hashCode does, but in 64 bits.
func javaHash(text []byte, start, end int) (hash int64) {
	at := 0
	add := func(unit rune) {
		if start <= at && at < end {
			hash = 31*hash + int64(unit)
		}
		at++
	}
	for len(text) > 0 && at < end {
		r, size := utf8.DecodeRune(text)
		text = text[size:]
		if r > 0xFFFF {
			var high rune
			high, r = utf16.EncodeRune(r)
			add(high)
		}
		add(r)
	}
	return hash
}

// javaLength counts UTF-16 units.
func javaLength(text []byte) (units int) {
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		text, units = text[size:], units+utf16.RuneLen(r)
	}
	return units
}
