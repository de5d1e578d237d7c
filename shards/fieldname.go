package shards

import (
	"cmp"
	"hash/crc32"
	"strings"
	"unicode"
)

// MatchesField reports whether a column is named for a field: order_id is for "Order ID", orderId
// and order.id alike.
func MatchesField(column, field string) bool {
	letters := lettersOf(column)
	return column == field || letters != "" && letters == lettersOf(field)
}

// FieldHash returns a hash of a name. It is the same for a column and a field that match.
func FieldHash(name string) uint32 { return crc32.ChecksumIEEE([]byte(cmp.Or(lettersOf(name), name))) }

// lettersOf returns a name's letters and digits, in lower case.
func lettersOf(name string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}
