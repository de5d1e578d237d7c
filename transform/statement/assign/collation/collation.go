// Package collation compares texts as MySQL's collations do, as far as that can be told without their tables of weights.
package collation

import (
	"bytes"
	"strings"
)

// Order is what is known of how one text compares with another.
type Order int

// The orders. The first three are what cmp.Compare returns.
const (
	Less Order = iota - 1
	Equal
	Greater
	// Unequal is Less or Greater.
	Unequal
	Undecided
)

// family is a group of collations that weigh characters alike.
type family int

const (
	// unknownFamily may be any other, or one that is tailored to a language.
	unknownFamily family = iota
	// byCode compares bytes.
	byCode
	// general gives each character of UTF-8 one weight, which for ASCII is its code in upper case.
	general
	// singleByte does so too, but groups the other letters as some language does.
	singleByte
	// unicodeRoot is the Unicode Collation Algorithm with no tailoring.
	unicodeRoot
)

// answer is to a question that may be open.
type answer int

const (
	maybe answer = iota
	yes
	no
)

// Collation is what is known of one. The zero value stands for a collation of which nothing is known.
type Collation struct {
	family                                 family
	padsSpace, ignoresCase, ignoresAccents answer
}

// Binary compares bytes, and nothing else.
var Binary = Collation{family: byCode, padsSpace: no}

var (
	generalRules    = Collation{general, yes, yes, yes}
	singleByteRules = Collation{singleByte, yes, yes, maybe}
	oldUnicodeRules = Collation{unicodeRoot, yes, yes, yes}
)

var known = map[string]Collation{
	"":                   {},
	"binary":             Binary,
	"utf8mb4_0900_bin":   Binary,
	"utf8mb4_0900_ai_ci": {unicodeRoot, no, yes, yes},
	"utf8mb4_0900_as_ci": {unicodeRoot, no, yes, no},
	"utf8mb4_0900_as_cs": {unicodeRoot, no, no, no},

	"utf8mb4_general_ci": generalRules, "utf8mb3_general_ci": generalRules, "utf8_general_ci": generalRules,
	"utf8mb4_unicode_ci": oldUnicodeRules, "utf8mb3_unicode_ci": oldUnicodeRules, "utf8_unicode_ci": oldUnicodeRules,
	"utf8mb4_unicode_520_ci": oldUnicodeRules,

	"ascii_general_ci": singleByteRules, "latin1_swedish_ci": singleByteRules, "latin1_general_ci": singleByteRules,
	"latin2_general_ci": singleByteRules, "cp1250_general_ci": singleByteRules, "cp1251_general_ci": singleByteRules,
	"koi8r_general_ci": singleByteRules,

	"gbk_chinese_ci": {unknownFamily, yes, yes, maybe},
}

// Named returns what is known of a collation of MySQL's or MariaDB's, whose name is in lower case.
func Named(name string) Collation {
	c, isKnown := known[name]
	if isKnown {
		return c
	}
	if c.padsSpace = yes; strings.Contains(name, "_0900_") || strings.Contains(name, "_nopad_") {
		c.padsSpace = no
	}
	if strings.HasSuffix(name, "_bin") {
		c.family = byCode
	} else if strings.HasPrefix(name, "latin7_") || strings.HasSuffix(name, "_czech_cs") { // these pad in ways of their own
		c.padsSpace = maybe
	}
	return c
}

// ComparesBytes reports whether Compare takes texts in their own character set. If not, it takes them in UTF-8.
func (c Collation) ComparesBytes() bool { return c.family == byCode }

// Compare returns the order of two texts.
func (c Collation) Compare(a, b []byte) Order {
	switch {
	case bytes.Equal(a, b):
		return Equal
	case c.family != byCode:
		return c.compareCharacters(a, b)
	case c.padsSpace == no:
		return Order(bytes.Compare(a, b))
	}
	n := min(len(a), len(b))
	if order := Order(bytes.Compare(a[:n], b[:n])); order != Equal {
		return order
	}
	if len(a) > n {
		return compareWithSpaces(a[n:])
	}
	return compareWithSpaces(b[n:]).reversed()
}

func compareWithSpaces(tail []byte) Order {
	switch tail = bytes.TrimLeft(tail, " "); {
	case len(tail) == 0:
		return Equal
	case tail[0] < ' ':
		return Less
	default:
		return Greater
	}
}

func (o Order) reversed() Order {
	if o == Less || o == Greater {
		return -o
	}
	return o
}
