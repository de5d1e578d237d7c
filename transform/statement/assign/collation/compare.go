package collation

import (
	"bytes"
	"cmp"
	"strings"
	"unicode/utf8"

	"stageload/transform/ascii"
)

// compareCharacters goes along two texts until they surely differ, or it loses track of their weights.
func (c Collation) compareCharacters(a, b []byte) Order {
	// soFar is Equal, Unequal if only case or accents have told the texts apart, or Undecided.
	soFar := Equal
	for len(a) > 0 && len(b) > 0 {
		r, sizeA := utf8.DecodeRune(a)
		s, sizeB := utf8.DecodeRune(b)
		if r == utf8.RuneError || s == utf8.RuneError {
			return Undecided
		}
		if c.family == unknownFamily && r|0x20 == 'c' && s|0x20 == 'c' && startsWithH(a[1:]) != startsWithH(b[1:]) {
			return c.compareLoosely(a, b)
		}
		if r != s {
			x, y := c.characterOf(r), c.characterOf(s)
			switch {
			case c.differ(x, y) && soFar == Undecided:
				return Unequal
			case c.differ(x, y):
				return c.order(r, s)
			case x.class < variant || y.class < variant:
				return c.compareLoosely(a, b)
			}
			soFar = max(soFar, c.compareVariants(x, y))
		}
		a, b = a[sizeA:], b[sizeB:]
	}
	order := c.compareWithEnd(a)
	if len(b) > 0 {
		order = c.compareWithEnd(b).reversed()
	}
	if order == Equal {
		return soFar
	}
	if soFar == Undecided {
		return max(order, Unequal)
	}
	return order
}

// startsWithH matters after a C, since one Lithuanian collation takes CH for C.
func startsWithH(text []byte) bool { return len(text) > 0 && text[0]|0x20 == 'h' }

// tailoredSigns each weigh as much as a space or a letter in some collation.
const tailoredSigns = "\t\n\v\f\r`~"

func (c Collation) characterOf(r rune) character {
	x := characterOf(r)
	switch {
	case x.class == sign && (c.family == general || c.family == unicodeRoot):
		x.class = foreign
	case x.class == sign, c.family == unknownFamily && strings.ContainsRune(tailoredSigns, r):
		x.class = obscure
	case c.family == unknownFamily && x.class < basic && x.isLatin():
		x.class = compound // as German takes ä for ae
	}
	return x
}

// differ reports whether the first weights of two characters surely do.
func (c Collation) differ(x, y character) bool {
	switch {
	case x.class == obscure || y.class == obscure:
		return false
	case x.class == foreign || y.class == foreign:
		return x.isLatin() || y.isLatin()
	case x.isLatin() != y.isLatin() || c.family == general || c.family == unicodeRoot:
		return x.base != y.base
	case x.class == basic && y.class == basic:
		return c.group(x.base) != c.group(y.base)
	case c.family == singleByte && max(x.class, y.class) == basic:
		return x.base != y.base && (!strings.ContainsRune(nordicBases, x.base) || !strings.ContainsRune(nordicBases, y.base))
	default:
		return false
	}
}

// nordicBases are those that a single-byte collation may confuse, as latin1_swedish_ci takes Ü for Y and Å for [.
const nordicBases = `AOUY[\]`

// group returns one letter for all that the collation may take for the same, as Latin does I and J, and Lithuanian I and Y.
func (c Collation) group(base rune) rune {
	switch {
	case c.family != unknownFamily:
		return base
	case base == 'J' || base == 'Y':
		return 'I'
	case base == 'V' || base == 'W':
		return 'U'
	default:
		return base
	}
}

// compareVariants is for two characters that are not the same, but have one weight each, which may be.
func (c Collation) compareVariants(x, y character) Order {
	ignores := maybe
	switch {
	case x.base != y.base:
	case x.class == basic && y.class == basic:
		ignores = c.ignoresCase
	case min(x.class, y.class) == accented && (c.ignoresAccents == yes || x.class != y.class):
		ignores = c.ignoresAccents
	}
	return [...]Order{maybe: Undecided, yes: Equal, no: Unequal}[ignores]
}

// order is for two characters that differ.
func (c Collation) order(r, s rune) Order {
	if max(r, s) >= utf8.RuneSelf {
		return Unequal
	}
	x, y := byte(characterOf(r).base), byte(characterOf(s).base)
	switch {
	case ascii.IsDigit(x) && ascii.IsDigit(y), c.family == general, c.family != unknownFamily && ascii.IsAlnum(x) && ascii.IsAlnum(y):
		return Order(cmp.Compare(x, y))
	case c.family == unicodeRoot && ascii.IsAlnum(x):
		return Greater
	case c.family == unicodeRoot && ascii.IsAlnum(y):
		return Less
	default:
		return Unequal
	}
}

// compareWithEnd compares what is left of one text with the end of the other.
func (c Collation) compareWithEnd(tail []byte) Order {
	rest := bytes.TrimLeft(tail, " ")
	switch {
	case len(tail) == 0, len(rest) == 0 && c.padsSpace == yes:
		return Equal
	case len(rest) < len(tail) && c.padsSpace == no:
		return Greater
	case len(rest) > 0 && ascii.IsAlnum(rest[0]) && c.family != unknownFamily:
		return Greater
	}
	for len(rest) > 0 {
		r, size := utf8.DecodeRune(rest)
		if r == utf8.RuneError {
			break
		}
		if c.isVisible(r) {
			return Unequal
		}
		rest = rest[size:]
	}
	return Undecided
}

// isVisible reports whether a character surely has a weight, other than that of a space.
func (c Collation) isVisible(r rune) bool {
	if r < ' ' && (c.family == general || c.family == singleByte) {
		return true
	}
	return r != ' ' && (c.characterOf(r).class != obscure || characterOf(r).class == sign)
}

// compareLoosely can still tell that two texts differ if one is ASCII, and lacks letters or digits that the other has.
func (c Collation) compareLoosely(a, b []byte) Order {
	if utf8.Valid(a) && utf8.Valid(b) && (c.lacks(a, b) || c.lacks(b, a)) {
		return Unequal
	}
	return Undecided
}

func (c Collation) lacks(plain, other []byte) bool {
	if bytes.ContainsFunc(plain, func(r rune) bool { return r >= utf8.RuneSelf || c.characterOf(r).class == obscure }) {
		return false
	}
	for len(other) > 0 {
		r, size := utf8.DecodeRune(other)
		other = other[size:]
		x := c.characterOf(r)
		if x.class != obscure && !x.isLatin() {
			return true
		}
		if r >= utf8.RuneSelf || !ascii.IsAlnum(byte(r)) || c.family == unknownFamily && x.base == 'H' {
			continue
		}
		at := bytes.IndexFunc(plain, func(s rune) bool { return c.group(characterOf(s).base) == c.group(x.base) })
		if at < 0 {
			return true
		}
		plain = plain[at+1:]
	}
	return false
}
