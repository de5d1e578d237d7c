package convert

import (
	"bytes"
	"regexp"
	"slices"

	"stageload/shards"
	"stageload/stage/specs"
)

// usualNulls are what programs write for a missing value. Among text they may mean
// themselves: NA is Namibia.
var usualNulls = []string{`\N`, "NULL", "null", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "None", "-", "0000-00-00", "0000-00-00 00:00:00"}

// sample is the values of a field, without spaces around them, empty ones or those that mean NULL.
type sample [][]byte

func newSample(values [][]byte) (s sample, nulls []string) {
	for _, value := range values {
		value = trim(value)
		switch {
		case slices.Contains(usualNulls, string(value)):
			nulls = append(nulls, string(value))
		case value != nil:
			s = append(s, value)
		}
	}
	slices.Sort(nulls)
	return s, slices.Compact(nulls)
}

// guess is a way to read a field.
type guess struct {
	t      shards.Type
	source specs.Source
}

// Suggest returns a generous type, and how to read values for it, under which each of some
// sampled values converts unchanged. What might be misread stays text.
func Suggest(values [][]byte) (shards.Type, specs.Source) {
	s, nulls := newSample(values)
	if len(s) > 0 {
		for _, g := range slices.Concat(s.numberGuesses(), s.timeGuesses()) {
			if s.suits(g) {
				g.source.Nulls = nulls
				return g.t, g.source
			}
		}
	}
	return textTypeFor(values), specs.Source{}
}

func (s sample) suits(g guess) bool {
	c, err := New(shards.Column{Type: g.t}, g.source, shards.PlainText, Options{Tabular: true})
	return err == nil && !slices.ContainsFunc(s, func(value []byte) bool {
		_, _, err := c.Convert(value)
		return err != nil
	})
}

func (s sample) all(pattern *regexp.Regexp) bool {
	return !slices.ContainsFunc(s, func(value []byte) bool { return !pattern.Match(value) })
}

func (s sample) some(pattern *regexp.Regexp) bool { return slices.ContainsFunc(s, pattern.Match) }

func (s sample) hasBoth(pair [2]*regexp.Regexp) bool { return s.some(pair[0]) && s.some(pair[1]) }

// A leading zero or plus sign, or more than 18 digits, marks a code and not a quantity.
var (
	truthShape = regexp.MustCompile(`^(?i:true|false)$`)
	// Both words must be there for these, since F may be a grade and NO a country.
	truthPairs = [][2]*regexp.Regexp{
		{regexp.MustCompile(`^t$`), regexp.MustCompile(`^f$`)}, {regexp.MustCompile(`^(?i:yes)$`), regexp.MustCompile(`^(?i:no)$`)},
	}
	groupedShape = regexp.MustCompile(`^-?(0|[1-9]\d{0,17}|[1-9]\d{0,2}(,\d{3}){1,5})(\.\d+)?$`)
	// surelyGrouped leaves out 1,234, which may be a fraction, and 100,200,300, which may be a list.
	surelyGrouped = regexp.MustCompile(`,.*\.`)
	wholeShape    = regexp.MustCompile(`^(0|-?[1-9]\d{0,17})$`)
	pointShape    = regexp.MustCompile(`^-?(0|[1-9]\d{0,17})(\.\d+)?$`)
	exponentShape = regexp.MustCompile(`^-?((0|[1-9]\d{0,17})(\.\d+)?|\d\.\d+[eE][-+]?\d+|\d[eE][-+]\d+)$`)
	commaShape    = regexp.MustCompile(`^-?(0|[1-9]\d{0,17}|[1-9]\d{0,2}(\.\d{3})+)(,\d+)?$`)
	twoPoints     = regexp.MustCompile(`\..*\.`)
	twoCommas     = regexp.MustCompile(`,.*,`)
	// surelyDecimalComma leaves out 1,234, which may be more than a thousand.
	surelyDecimalComma = regexp.MustCompile(`,(\d{1,2}|\d{4,})$|^-?(0|\d{4,}|.*\..*),`)
)

func (s sample) numberGuesses() []guess {
	switch {
	case s.all(truthShape) || slices.ContainsFunc(truthPairs, s.hasBoth):
		return []guess{{t: shards.Bool}}
	case s.all(wholeShape):
		return []guess{{t: shards.BigInt}}
	case s.all(pointShape):
		return s.fractionGuesses(".", specs.Source{})
	case s.all(exponentShape):
		return []guess{{t: shards.Double}}
	case s.all(commaShape) && s.some(surelyDecimalComma):
		return s.fractionGuesses(",", specs.Source{DecimalComma: true})
	case s.all(groupedShape) && s.some(surelyGrouped):
		return s.fractionGuesses(".", specs.Source{Thousands: ","})
	default:
		return nil
	}
}

// SuggestGroups returns the reading that sampled values such as 1.200.000 prove for a column that is known to hold numbers.
func SuggestGroups(values [][]byte) (_ specs.Source, ok bool) {
	s, nulls := newSample(values)
	switch {
	case s.all(commaShape) && s.some(twoPoints):
		return specs.Source{DecimalComma: true, Nulls: nulls}, true
	case s.all(groupedShape) && s.some(twoCommas):
		return specs.Source{Thousands: ",", Nulls: nulls}, true
	default:
		return specs.Source{}, false
	}
}

// fractionGuesses takes fractions of one length to be fixed, as for money, and long ones to
// be those of doubles.
func (s sample) fractionGuesses(mark string, source specs.Source) []guess {
	const wholeDigits, spareDigits, longFraction = 18, 2, 10
	var scales []int
	for _, value := range s {
		_, fraction, _ := bytes.Cut(value, []byte(mark))
		scales = append(scales, len(fraction))
	}
	scale := slices.Max(scales)
	switch {
	case scale == 0:
		return nil
	case scale >= longFraction:
		return []guess{{shards.Double, source}, {shards.DecimalOf(wholeDigits+30, 30), source}}
	case slices.Min(scales) < scale:
		scale += spareDigits
	}
	return []guess{{shards.DecimalOf(wholeDigits+scale, scale), source}}
}

var (
	onlyDigits   = regexp.MustCompile(`^\d+$`)
	hasClock     = regexp.MustCompile(`\d:\d\d|\dT\d`)
	hasFraction  = regexp.MustCompile(`:\d\d[.,]\d`)
	clockShape   = regexp.MustCompile(`^-?\d+:\d\d:\d\d`) // 10:30 may be a score, or minutes and seconds
	clockLayouts = []string{"", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p", ", %H:%M:%S", ", %I:%M:%S %p"}
)

func (s sample) timeGuesses() []guess {
	t := shards.Type{Kind: shards.DateTime}
	if s.some(hasFraction) {
		t.Size = 6
	}
	switch {
	case s.some(onlyDigits):
		return nil
	case s.all(clockShape):
		t.Kind = shards.Time
	case !s.some(hasClock):
		t.Kind = shards.Date
	}
	guesses := []guess{{t: t}}
	for _, orders := range [][2]string{{"%d/%m/%Y", "%m/%d/%Y"}, {"%d-%m-%Y", "%m-%d-%Y"}} {
		for _, clock := range clockLayouts {
			dayFirst, monthFirst := guess{t, specs.Source{Layout: orders[0] + clock}}, guess{t, specs.Source{Layout: orders[1] + clock}}
			if s.suits(dayFirst) != s.suits(monthFirst) {
				guesses = append(guesses, dayFirst, monthFirst)
			}
		}
	}
	return guesses
}

// textTypeFor returns a type that holds text of twice the length of the longest value.
func textTypeFor(values [][]byte) shards.Type {
	longest := 0
	for _, value := range values {
		longest = max(longest, len(appendUTF8(nil, value)))
	}
	switch {
	case 2*longest <= 255:
		return shards.VarCharOf(255)
	case 2*int64(longest) <= shards.PlainText.MaxBytes():
		return shards.PlainText
	default:
		return shards.MediumText
	}
}
