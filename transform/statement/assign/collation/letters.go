package collation

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// class is how much is known of the weights of a character.
type class int

const (
	// obscure may have no weight, or any.
	obscure class = iota
	// sign is foreign in Unicode, but a single-byte collation may give it any weight.
	sign
	// foreign has a weight that nothing in ASCII has, nor any Latin letter.
	foreign
	// compound may have several weights. The first is that of its base, or one that no other base has.
	compound
	// variant has one weight: that of its base, or one that no other base has.
	variant
	// accented is a variant that has the weight of its base wherever accents are ignored.
	accented
	// basic is its base, in either case.
	basic
)

type character struct {
	class class
	// base is in upper case.
	base rune
}

func (c character) isLatin() bool { return c.class > foreign && c.base < utf8.RuneSelf }

// unmarkedLetters has the Latin letters that do not decompose into their base and a mark.
var unmarkedLetters = map[rune]character{
	'Ø': {variant, 'O'}, 'Ł': {variant, 'L'}, 'Đ': {variant, 'D'}, 'Ð': {variant, 'D'}, 'Ħ': {variant, 'H'},
	'Æ': {compound, 'A'}, 'Œ': {compound, 'O'}, 'ß': {compound, 'S'}, 'Þ': {compound, 'T'},
}

// foreignScripts have no letter that a collation takes for a Latin one.
var foreignScripts = []*unicode.RangeTable{
	unicode.Greek, unicode.Cyrillic, unicode.Armenian, unicode.Georgian, unicode.Hebrew, unicode.Arabic, unicode.Devanagari,
	unicode.Bengali, unicode.Tamil, unicode.Thai, unicode.Hiragana, unicode.Katakana, unicode.Han,
}

const (
	signs = "¡¢£¤¥§©«®°±¶»¿×÷–—‘’‚“”„†‡•‰€、。「」"
	// smallKana each come just before the full size of the same syllable.
	smallKana = "ぁぃぅぇぉっゃゅょゎ"
	// finalsPerSyllable is how many Hangul syllables in a row start with the same consonant and vowel.
	finalsPerSyllable = 28
)

func characterOf(r rune) character {
	switch {
	case r >= 'a' && r <= 'z':
		return character{basic, r - 'a' + 'A'}
	case r >= ' ' && r <= '~', r >= '\t' && r <= '\r', r >= '一' && r <= '龥':
		return character{basic, r}
	case r >= 'À' && r <= 'ž' && unicode.IsLetter(r), r >= 'Ș' && r <= 'ț', r >= 'Ạ' && r <= 'ỹ':
		return latinLetter(r)
	case r >= 'А' && r <= 'я', r == 'Ё', r == 'ё', r >= 'Α' && r <= 'ώ' && unicode.IsLetter(r):
		if base := withoutMarks(r); base != r || r == 'ς' {
			return character{variant, unicode.ToUpper(base)}
		}
		return character{basic, unicode.ToUpper(r)}
	case r >= 'ぁ' && r <= 'ん':
		return kana(r)
	case r >= 'ァ' && r <= 'ン':
		return kana(r - 'ァ' + 'ぁ')
	case r >= '가' && r <= '힣':
		return character{compound, r - (r-'가')%finalsPerSyllable}
	case r == '\u0622', r == '\u0625': // the Persian collations take these two forms of alef for A and Æ
		return character{}
	case strings.ContainsRune(signs, r):
		return character{class: sign}
	case r >= '🌀' && r <= '🧿', r < 0x3100 && unicode.In(r, unicode.Lu, unicode.Ll, unicode.Lo) && unicode.In(r, foreignScripts...):
		return character{class: foreign}
	default:
		return character{}
	}
}

func latinLetter(r rune) character {
	if base := withoutMarks(r); base < utf8.RuneSelf {
		return character{accented, unicode.ToUpper(base)}
	}
	return unmarkedLetters[unicode.ToUpper(r)]
}

func kana(hiragana rune) character {
	if strings.ContainsRune(smallKana, hiragana) {
		hiragana++
	}
	return character{variant, withoutMarks(hiragana)}
}

func withoutMarks(r rune) rune {
	if parts := norm.NFD.PropertiesString(string(r)).Decomposition(); parts != nil {
		r, _ = utf8.DecodeRune(parts)
	}
	return r
}
